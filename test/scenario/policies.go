package scenario

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// DeployWave is the annotation that ZTP reads from the copies of a Policy.
const DeployWave = "ran.openshift.io/ztp-deploy-wave"

// PolicyApp is an Application that keeps one root Policy, base, on the hub, as ZTP does.
type PolicyApp struct {
	Fleet
	// Name names the Application and its project. The root Policy stands in namespace ztp-<Name>.
	Name       string
	repository Repository
}

// NewPolicyApp syncs the root Policy under a project with these destination namespaces. With automated it prunes unasked.
func (f Fleet) NewPolicyApp(name string, automated bool, namespaces ...string) *PolicyApp {
	f.Helper()
	p := &PolicyApp{Fleet: f, Name: name, repository: f.NewRepository(name)}
	p.repository.Commit(map[string]string{"binding.yaml": p.fill(`
apiVersion: policy.open-cluster-management.io/v1
kind: PlacementBinding
metadata: {name: base, namespace: ztp-NAME}
placementRef: {apiGroup: cluster.open-cluster-management.io, kind: Placement, name: base}
subjects: [{apiGroup: policy.open-cluster-management.io, kind: Policy, name: base}]
---
apiVersion: cluster.open-cluster-management.io/v1beta1
kind: Placement
metadata: {name: base, namespace: ztp-NAME, annotations: {cluster.open-cluster-management.io/experimental-scheduling-disable: "true"}}
spec: {}`), "policy.yaml": p.fill(`
apiVersion: policy.open-cluster-management.io/v1
kind: Policy
metadata: {name: base, namespace: ztp-NAME, annotations: {` + DeployWave + `: "1"}}
spec: {disabled: false, remediationAction: inform, policy-templates: []}`)})
	var destinations []string
	for _, namespace := range namespaces {
		destinations = append(destinations, fmt.Sprintf("{server: '*', namespace: %q}", namespace))
	}
	f.Apply(f.Hub, p.fill(sandbox.Namespace("ztp-NAME")+`---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: NAME, namespace: openshift-gitops}
spec: {sourceRepos: ['*'], destinations: [`+strings.Join(destinations, ", ")+`]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: NAME, namespace: openshift-gitops}
spec:
  project: NAME
  source: {repoURL: '`+p.repository.URL()+`', path: ., targetRevision: main}
  destination: {server: 'https://kubernetes.default.svc', namespace: ztp-NAME}`))
	f.Cleanup(func() { f.Delete(f.Hub, App(name)) })
	p.Sync()
	if automated {
		f.Merge(f.Hub, App(name), "spec: {syncPolicy: {automated: {prune: true, selfHeal: true}}}")
	}
	return p
}

func (p *PolicyApp) fill(documents string) string {
	return strings.ReplaceAll(documents, "NAME", p.Name)
}

// Sync runs one sync with prune, to its end.
func (p *PolicyApp) Sync() {
	p.Helper()
	// Argo CD writes the end of one sync back into its cache, and so can lose sight of an operation that comes at once.
	// An automated sync can also take this one's place. So it is known by its author, and asked for again if need be.
	var author string
	var asked time.Time
	p.Eventually("a sync of the scenario's has succeeded", func() error {
		state := p.Application(p.Name).Status.OperationState
		if author != "" && state.Operation.InitiatedBy.Username == author && state.Phase == "Succeeded" {
			return nil
		}
		if state.Phase != "Running" && time.Since(asked) > 2*time.Second {
			author, asked = fmt.Sprint("test-", time.Now().UnixNano()), time.Now()
			p.Merge(p.Hub, App(p.Name), "operation: {initiatedBy: {username: "+author+"}, sync: {prune: true}}")
		}
		return fmt.Errorf("the last is %+v", state)
	})
}

// RemoveRoot takes the root Policy out of Git.
func (p *PolicyApp) RemoveRoot() {
	p.Helper()
	p.repository.Commit(map[string]string{"policy.yaml": ""})
}

// Place registers the clusters, and has the Policy's Placement decide on them.
func (p *PolicyApp) Place(clusters ...string) {
	p.Helper()
	for _, cluster := range clusters {
		p.Apply(p.Hub, sandbox.ManagedCluster(cluster, "https://"+cluster+".invalid"))
	}
	p.DecideIn("ztp-"+p.Name, "base", 1, "", clusters...)
}

// Copy names the Policy's copy for a cluster.
func (p *PolicyApp) Copy(cluster string) *unstructured.Unstructured {
	return Policy(cluster, "ztp-"+p.Name+".base")
}

// AwaitCopy waits for the copy, and if asked for its owner too.
func (p *PolicyApp) AwaitCopy(cluster string, guarded bool) (copied *unstructured.Unstructured) {
	p.Helper()
	p.Eventually("there is a copy for "+cluster, func() error {
		copied = p.Copy(cluster)
		return Want(p.Exists(p.Hub, copied) && (!guarded || len(copied.GetOwnerReferences()) > 0), "it is %v", copied)
	})
	return copied
}

// Survives checks that so many syncs with prune leave the guarded copy as it is, and the Application Synced.
func (p *PolicyApp) Survives(cluster string, count int) {
	p.Helper()
	var uid types.UID
	// A sync that begins before Argo CD's cache has seen the owner still takes the copy.
	p.Eventually("Argo CD has seen the copy's owner", func() error {
		uid = p.AwaitCopy(cluster, true).GetUID()
		p.Sync()
		return Want(p.AwaitCopy(cluster, true).GetUID() == uid, "each sync replaces the copy")
	})
	for range count {
		p.Sync()
	}
	copied := p.AwaitCopy(cluster, true)
	p.Must(errors.Join(Want(copied.GetUID() == uid, "the copy was replaced"), Want(copied.GetAnnotations()[DeployWave] == "1", "the copy lost its deploy wave")))
	p.Eventually("the Application is Synced", func() error {
		return Want(p.Application(p.Name).Status.Sync.Status == "Synced", "it is %+v", p.Application(p.Name).Status)
	})
}

// PolicyAct shows a copy of a Policy outlive the syncs that would prune it. The propagator must be running.
func PolicyAct(f Fleet, name string) {
	f.Helper()
	f.TrackByLabel()
	p := f.NewPolicyApp(name, false, "ztp*")
	p.Place("ztpmultinode")
	f.Logf("Argo CD tracks by label, its project allows ztp*, and ACM copies a Policy into the namespace of cluster ztpmultinode.")
	copied := p.AwaitCopy("ztpmultinode", true)
	f.Logf("The manager gives the copy an owner: %s %s.", copied.GetOwnerReferences()[0].Kind, copied.GetOwnerReferences()[0].Name)
	p.Survives("ztpmultinode", 3)
	f.Logf("After three syncs with prune it has the same UID and its deploy wave, and the Application is Synced.")
}
