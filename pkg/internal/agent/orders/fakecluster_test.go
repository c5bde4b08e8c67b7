package orders

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
)

// request is one call to the API server.
type request struct{ verb, resource, namespace, name string }

// dryRun is the verb of a delete that changes nothing.
const dryRun = "dry run"

// fakeCluster is an API server in memory, with watches and finalizers. No controller runs on it, and it opens no socket.
type fakeCluster struct {
	t *testing.T
	// admit may refuse a request, or change the cluster before it is served.
	admit func(request) error

	mutex    sync.Mutex
	objects  []*unstructured.Unstructured
	version  int
	watchers []*watcher
	// deleted names the object of each delete that was served.
	deleted []string
}

var servedResources = append(slices.Clone(cluster.Watched),
	cluster.Resource{GroupKind: schema.GroupKind{Kind: "ServiceAccount"}, Plural: "serviceaccounts"},
	cluster.Resource{GroupKind: schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}, Plural: "customresourcedefinitions"})

// newFakeCluster has the objects of a case's cluster east.
func newFakeCluster(t *testing.T, caseName string) *fakeCluster {
	c := &fakeCluster{t: t, admit: func(request) error { return nil }}
	text, err := os.ReadFile("../../../../test/cases/" + caseName + "/east.yaml")
	c.must(err)
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		c.add(document)
	}
	c.add("{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: agent, name: failover-cleanup-agent}}")
	return c
}

func (c *fakeCluster) must(err error) {
	if err != nil {
		c.t.Helper()
		c.t.Fatal(err)
	}
}

func (c *fakeCluster) config() *rest.Config {
	return &rest.Config{Host: "http://cluster.invalid", Transport: c, ContentConfig: rest.ContentConfig{ContentType: "application/json"}}
}

func (c *fakeCluster) add(document string) {
	o := &unstructured.Unstructured{}
	c.must(yaml.Unmarshal([]byte(document), o))
	o.SetUID(cmp.Or(o.GetUID(), types.UID(o.GetName())))
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.store(o)
}

// merge applies a merge patch, in YAML, as somebody other than the agent.
func (c *fakeCluster) merge(resource, name, patch string) {
	data, err := yaml.YAMLToJSON([]byte(patch))
	c.must(err)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, o := range c.find(request{resource: resource, name: name}) {
		c.must(c.patch(o, data))
	}
}

// get gives nil for an object that is absent.
func (c *fakeCluster) get(resource, name string) *unstructured.Unstructured {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return cmp.Or(c.find(request{resource: resource, name: name})...)
}

func (c *fakeCluster) deletions() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.deleted)
}

func (r request) matches(o *unstructured.Unstructured) bool {
	return (r.name == "" || r.name == o.GetName()) && (r.namespace == "" || r.namespace == o.GetNamespace()) &&
		slices.Contains(servedResources, cluster.Resource{GroupKind: o.GroupVersionKind().GroupKind(), Plural: r.resource})
}

func (c *fakeCluster) find(r request) []*unstructured.Unstructured {
	return slices.DeleteFunc(slices.Clone(c.objects), func(o *unstructured.Unstructured) bool { return !r.matches(o) })
}

// store never changes an object in place. One that is terminating goes with its last finalizer.
func (c *fakeCluster) store(o *unstructured.Unstructured) {
	c.version++
	o.SetResourceVersion(strconv.Itoa(c.version))
	c.objects = slices.DeleteFunc(c.objects, func(other *unstructured.Unstructured) bool { return other.GetUID() == o.GetUID() })
	event := "DELETED"
	if o.GetDeletionTimestamp() == nil || len(o.GetFinalizers()) > 0 {
		c.objects, event = append(c.objects, o), "MODIFIED"
	}
	for _, w := range c.watchers {
		w.send(event, o)
	}
}

func (c *fakeCluster) patch(o *unstructured.Unstructured, patch []byte) error {
	before, _ := o.MarshalJSON()
	after, err := jsonpatch.MergePatch(before, patch)
	patched := &unstructured.Unstructured{}
	if err = cmp.Or(err, patched.UnmarshalJSON(after)); err != nil || patched.GetUID() != o.GetUID() {
		return apierrors.NewConflict(schema.GroupResource{}, o.GetName(), fmt.Errorf("it is another object, or the patch is bad: %w", err))
	}
	if fmt.Sprint(patched.Object["spec"]) != fmt.Sprint(o.Object["spec"]) {
		patched.SetGeneration(o.GetGeneration() + 1)
	}
	c.store(patched)
	return nil
}

func (c *fakeCluster) delete(o *unstructured.Unstructured, body []byte) error {
	var options metav1.DeleteOptions
	if json.Unmarshal(body, &options) != nil || options.Preconditions == nil || ptr.Deref(options.Preconditions.UID, "") != o.GetUID() {
		return apierrors.NewConflict(schema.GroupResource{}, o.GetName(), fmt.Errorf("the delete does not name the UID %s", o.GetUID()))
	}
	c.deleted, o = append(c.deleted, o.GetName()), o.DeepCopy()
	o.SetDeletionTimestamp(ptr.To(metav1.Now()))
	c.store(o)
	return nil
}

// RoundTrip implements http.RoundTripper.
func (c *fakeCluster) RoundTrip(in *http.Request) (*http.Response, error) {
	if err := in.Context().Err(); err != nil {
		return nil, err
	}
	out := &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {"application/json"}}}
	result, err := c.serve(in)
	if failure, ok := err.(apierrors.APIStatus); ok {
		status := failure.Status()
		status.Kind, status.APIVersion = "Status", "v1"
		out.StatusCode, result = int(status.Code), status
	} else if err != nil {
		return nil, err
	}
	if out.Body, _ = result.(io.ReadCloser); out.Body == nil {
		data, _ := json.Marshal(result)
		out.Body = io.NopCloser(bytes.NewReader(data))
	}
	return out, nil
}

func (c *fakeCluster) serve(in *http.Request) (any, error) {
	r, isDiscovery := parse(in)
	var body []byte
	if in.Body != nil {
		body, _ = io.ReadAll(in.Body)
	}
	if r.verb == "delete" && bytes.Contains(body, []byte(`"dryRun"`)) {
		r.verb = dryRun
	}
	if err := c.admit(r); err != nil || isDiscovery {
		return discoveryAt(in.URL.Path), err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	view, found := viewFor(in), c.find(r)
	switch {
	case r.verb == "watch":
		return c.watch(in, r), nil
	case r.verb == "list":
		return listOf(in, r, found, c.version), nil
	case r.verb == "post":
		o := &unstructured.Unstructured{}
		err := o.UnmarshalJSON(body)
		o.SetNamespace(r.namespace)
		o.SetUID(types.UID(o.GetName()))
		c.store(o)
		return o, err
	case len(found) == 0:
		return nil, apierrors.NewNotFound(schema.GroupResource{Resource: r.resource}, r.name)
	case r.verb == "patch":
		return view(found[0]), c.patch(found[0], body)
	case r.verb == "delete":
		return view(found[0]), c.delete(found[0], body)
	}
	return view(found[0]), nil
}

// watcher is the body of a watch.
type watcher struct {
	request
	view    func(*unstructured.Unstructured) any
	events  chan []byte
	pending bytes.Reader
	muted   bool
	life    context.Context
	end     context.CancelFunc
}

func (c *fakeCluster) watch(in *http.Request, r request) *watcher {
	w := &watcher{request: r, view: viewFor(in), events: make(chan []byte, 1000)}
	w.life, w.end = context.WithCancel(in.Context())
	since, _ := strconv.Atoi(in.URL.Query().Get("resourceVersion"))
	for _, o := range c.objects {
		if version, _ := strconv.Atoi(o.GetResourceVersion()); version > since {
			w.send("MODIFIED", o)
		}
	}
	c.watchers = append(c.watchers, w)
	return w
}

// endWatches breaks the watches on a resource, as a lost right or connection does in the end.
func (c *fakeCluster) endWatches(resource string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, w := range c.watchers {
		if w.resource == resource {
			w.end()
		}
	}
}

func (w *watcher) send(event string, o *unstructured.Unstructured) {
	if w.life.Err() == nil && !w.muted && w.matches(o) {
		data, _ := json.Marshal(map[string]any{"type": event, "object": w.view(o)})
		w.events <- data
	}
}

func (w *watcher) Read(into []byte) (int, error) {
	if w.pending.Len() == 0 {
		select {
		case data := <-w.events:
			w.pending.Reset(data)
		case <-w.life.Done():
			return 0, io.EOF
		}
	}
	return w.pending.Read(into)
}

func (w *watcher) Close() error {
	w.end()
	return nil
}

// muteWatches has the present watches stay open, and tell nothing more.
func (c *fakeCluster) muteWatches() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, w := range c.watchers {
		w.muted = true
	}
}
