package cleanup

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// applications makes all of one clean-up's writes to its Application. Each holds only for the version that was
// read, since Argo CD's controllers write to it too.
type applications struct {
	writer client.Writer
	reader client.Reader
	// key is the Application's, and cleanup the FailoverCleanup's name.
	key     client.ObjectKey
	cleanup string
	owner   metav1.OwnerReference
}

func ownerOf(cleanup *v1alpha1.FailoverCleanup) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: "FailoverCleanup", Name: cleanup.Name, UID: cleanup.UID, Controller: ptr.To(true),
	}
}

func (p *pass) applications() applications {
	return applications{
		writer: p.client, reader: p.cache.Live, cleanup: p.cleanup.Name, owner: ownerOf(p.cleanup),
		key: client.ObjectKey{Namespace: p.cleanup.Namespace, Name: p.facts.Old.Application.Name},
	}
}

// edit is one operation of a JSON patch, which unlike a merge replaces a field whole.
type edit struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

func set(path string, value any) edit { return edit{Op: "add", Path: path, Value: value} }

func (a applications) patch(ctx context.Context, app *argocd.Application, edits ...edit) (*argocd.Application, error) {
	data, err := json.Marshal(append(edits, set("/metadata/resourceVersion", app.ResourceVersion)))
	if err != nil {
		return nil, err
	}
	patched := &argocd.Application{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}
	if err := a.writer.Patch(ctx, patched, client.RawPatch(types.JSONPatchType, data)); err != nil {
		return nil, fmt.Errorf("patching Application %s: %w", app.Name, err)
	}
	return patched, nil
}

func (a applications) edit(ctx context.Context, app *argocd.Application, edits ...edit) error {
	_, err := a.patch(ctx, app, edits...)
	return err
}

// take makes the Application ours and harmless: no finalizer, no sync, nothing to render. It creates it if app is nil.
func (a applications) take(ctx context.Context, app *argocd.Application, spec argocd.ApplicationSpec, annotations map[string]string) error {
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	meta := metav1.ObjectMeta{
		Namespace: a.key.Namespace, Name: a.key.Name, Annotations: annotations, OwnerReferences: []metav1.OwnerReference{},
		Labels: map[string]string{v1alpha1.CleanupLabel: a.cleanup, ocm.NoBackupLabel: "true"},
	}
	if a.owner.UID != "" {
		meta.OwnerReferences = append(meta.OwnerReferences, a.owner)
	}
	if app == nil {
		return a.writer.Create(ctx, &argocd.Application{ObjectMeta: meta, Spec: spec})
	}
	edits := []edit{
		set("/spec", spec), set("/metadata/finalizers", []string{}), set("/metadata/ownerReferences", meta.OwnerReferences),
		set("/metadata/labels", meta.Labels), set("/metadata/annotations", meta.Annotations),
	}
	if app.Operation != nil {
		edits = append(edits, edit{Op: "remove", Path: "/operation"})
	}
	return a.edit(ctx, app, edits...)
}

// compare gives the preview the live Application's spec. That is read again whole, as the cache holds only a part.
func (a applications) compare(ctx context.Context, app, live *argocd.Application, destination argocd.Destination) error {
	whole := &unstructured.Unstructured{}
	whole.SetGroupVersionKind(argocd.ApplicationKind)
	if err := a.reader.Get(ctx, client.ObjectKeyFromObject(live), whole); err != nil {
		return fmt.Errorf("reading Application %s: %w", live.Name, err)
	}
	spec, err := json.Marshal(whole.Object["spec"])
	if err == nil {
		spec, err = argocd.ComparisonSpec(spec, destination)
	}
	if err != nil {
		return fmt.Errorf("copying the spec of Application %s: %w", live.Name, err)
	}
	return a.edit(ctx, app, set("/spec", json.RawMessage(spec)))
}

// release lets the ApplicationSet adopt the preview. Our reference stays, so that we know it afterwards.
func (a applications) release(ctx context.Context, app *argocd.Application) error {
	if controller := metav1.GetControllerOfNoCopy(app); controller == nil || !kube.IsCleanup(*controller) {
		return nil
	}
	owner := a.owner
	owner.Controller = ptr.To(false)
	return a.edit(ctx, app, set("/metadata/ownerReferences", []metav1.OwnerReference{owner}))
}

// disown leaves the Application to the ApplicationSet that wants it.
func (a applications) disown(ctx context.Context, app *argocd.Application) error {
	return a.edit(ctx, app, set("/metadata/ownerReferences", slices.DeleteFunc(slices.Clone(app.OwnerReferences), kube.IsCleanup)))
}

// cascade deletes an empty preview with all that it tracks.
func (a applications) cascade(ctx context.Context, app *argocd.Application) (err error) {
	if armed := []string{argocd.CascadeFinalizer}; !slices.Equal(app.Finalizers, armed) {
		if app, err = a.patch(ctx, app, set("/metadata/finalizers", armed)); err != nil {
			return err
		}
	}
	return a.remove(ctx, app)
}

func (a applications) remove(ctx context.Context, app *argocd.Application) error {
	err := a.writer.Delete(ctx, app, client.Preconditions{UID: &app.UID, ResourceVersion: &app.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Application %s: %w", app.Name, err)
	}
	return nil
}

// stop ends a cascade. It takes no lock, because it must not lose a race.
func (a applications) stop(ctx context.Context, app *argocd.Application) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null}}`, app.UID)
	if err := a.writer.Patch(ctx, app.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("stopping the deletion of Application %s: %w", app.Name, err)
	}
	return nil
}

// confirm releases the objects marked Delete=confirm.
func (a applications) confirm(ctx context.Context, app *argocd.Application) error {
	at := app.DeletionTimestamp.UTC().Format(time.RFC3339)
	if app.Annotations[argocd.DeletionApprovedAnnotation] == at {
		return nil
	}
	annotations := map[string]string{}
	maps.Copy(annotations, app.Annotations)
	annotations[argocd.DeletionApprovedAnnotation] = at
	return client.IgnoreNotFound(a.edit(ctx, app, set("/metadata/annotations", annotations)))
}

// prune empties an Application that is being deleted, and has Argo CD delete these objects through it.
func (a applications) prune(ctx context.Context, app *argocd.Application, destination argocd.Destination, refs []kube.Ref) error {
	operation, err := argocd.PruneOperation(refs)
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(a.edit(ctx, app, set("/spec", argocd.EmptySpec(app.Spec.Project, destination, app)), set("/operation", operation)))
}
