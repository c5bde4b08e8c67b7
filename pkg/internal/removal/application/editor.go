package application

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"gomodules.xyz/jsonpatch/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

// Editor makes all of one clean-up's writes to its Application. Each holds only for the version that was read,
// since Argo CD's controllers write to it too.
type Editor struct {
	removal.Hub
	Job *removal.Job
	// Name is the Application's, Set its ApplicationSet's and Cluster the old cluster's. Each is empty if not known.
	Name, Set, Cluster string
	// Owner is empty when the FailoverCleanup is gone.
	Owner metav1.OwnerReference
}

// Editor gives the editor for a job.
func (m Method) Editor(job *removal.Job) Editor {
	e := Editor{Hub: m.Hub, Job: job}
	if c := job.Cleanup; c != nil && c.Spec.ApplicationSet != "" {
		e.Name, e.Set, e.Cluster = c.Spec.Application, c.Spec.ApplicationSet, c.Spec.Cluster
		e.Owner = metav1.OwnerReference{APIVersion: v1alpha1.GroupVersion.String(), Kind: "FailoverCleanup", Name: c.Name, UID: c.UID, Controller: ptr.To(true)}
	}
	if ours := inPlace(job); len(ours) > 0 {
		e.Name = ours[0].Name
	}
	return e
}

// edit is one operation of a JSON patch, which unlike a merge replaces a field whole.
type edit = jsonpatch.Operation

func set(path string, value any) edit { return jsonpatch.NewOperation("add", path, value) }

func (e Editor) patch(ctx context.Context, app *argocd.Application, edits ...edit) (*argocd.Application, error) {
	data, err := json.Marshal(append(edits, set("/metadata/resourceVersion", app.ResourceVersion)))
	if err != nil {
		return nil, err
	}
	patched := &argocd.Application{ObjectMeta: metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name}}
	if err := e.Client.Patch(ctx, patched, client.RawPatch(types.JSONPatchType, data)); err != nil {
		return nil, fmt.Errorf("patching Application %s: %w", app.Name, err)
	}
	return patched, nil
}

func (e Editor) edit(ctx context.Context, app *argocd.Application, edits ...edit) error {
	_, err := e.patch(ctx, app, edits...)
	return err
}

// Annotate sets one annotation, unless it has that value already.
func (e Editor) Annotate(ctx context.Context, app *argocd.Application, name, value string) error {
	if app.Annotations[name] == value {
		return nil
	}
	return e.edit(ctx, app, set("/metadata/annotations", labels.Merge(app.Annotations, map[string]string{name: value})))
}

// take makes the Application ours and harmless: no finalizer, no sync, nothing to render. It creates it if app is nil.
// It gives the Application as the API server left it, which a webhook may have changed.
func (e Editor) take(ctx context.Context, app *argocd.Application, spec argocd.ApplicationSpec, annotations map[string]string,
	dryRun bool,
) (*argocd.Application, error) {
	if app != nil {
		annotations[WithdrawnAnnotation] = app.Annotations[WithdrawnAnnotation]
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	wanted := &argocd.Application{Spec: spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: e.Job.Key.Namespace, Name: e.Name, Annotations: annotations, OwnerReferences: []metav1.OwnerReference{},
		Labels: map[string]string{v1alpha1.CleanupLabel: e.Job.Key.Name, ocm.NoBackupLabel: "true"},
	}}
	if e.Owner.UID != "" {
		wanted.OwnerReferences = append(wanted.OwnerReferences, e.Owner)
	}
	if dryRun {
		e.Client = client.NewDryRunClient(e.Client)
	}
	if app == nil {
		if err := e.Client.Create(ctx, wanted); err != nil {
			return nil, fmt.Errorf("creating Application %s: %w", e.Name, err)
		}
		return wanted, nil
	}
	edits := []edit{
		set("/spec", spec), set("/metadata/finalizers", []string{}), set("/metadata/ownerReferences", wanted.OwnerReferences),
		set("/metadata/labels", wanted.Labels), set("/metadata/annotations", wanted.Annotations),
	}
	if app.Operation != nil {
		edits = append(edits, jsonpatch.NewOperation("remove", "/operation", nil))
	}
	return e.patch(ctx, app, edits...)
}

// Compare gives the preview the live Application's spec. That is read again whole, as the cache holds only a part.
func (e Editor) Compare(ctx context.Context, app, live *argocd.Application) error {
	whole := &unstructured.Unstructured{}
	whole.SetGroupVersionKind(argocd.ApplicationKind)
	if err := e.Live.Get(ctx, client.ObjectKeyFromObject(live), whole); err != nil {
		return fmt.Errorf("reading Application %s: %w", live.Name, err)
	}
	spec, err := json.Marshal(whole.Object["spec"])
	if err == nil {
		spec, err = argocd.ComparisonSpec(spec, app.Spec.Destination)
	}
	if err != nil {
		return fmt.Errorf("copying the spec of Application %s: %w", live.Name, err)
	}
	return e.edit(ctx, app, set("/spec", json.RawMessage(spec)))
}

// Release lets the ApplicationSet adopt the preview. Our reference stays, so that we know it afterwards.
func (e Editor) Release(ctx context.Context, app *argocd.Application) error {
	if controller := metav1.GetControllerOfNoCopy(app); controller == nil || !kube.IsCleanup(*controller) {
		return nil
	}
	owner := e.Owner
	owner.Controller = ptr.To(false)
	return e.edit(ctx, app, set("/metadata/ownerReferences", []metav1.OwnerReference{owner}))
}

func (e Editor) remove(ctx context.Context, app *argocd.Application) error {
	err := e.Client.Delete(ctx, app, client.Preconditions{UID: &app.UID, ResourceVersion: &app.ResourceVersion})
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting Application %s: %w", app.Name, err)
	}
	return nil
}

// Stop ends a cascade. It takes no lock, because it must not lose a race. Should a webhook put the finalizer back,
// Argo CD finds no destination to delete from.
func (e Editor) Stop(ctx context.Context, app *argocd.Application) error {
	patch := fmt.Appendf(nil, `{"metadata":{"uid":%q,"finalizers":null},"spec":{"destination":{"name":%q,"server":null}}}`, app.UID, argocd.Nowhere.Name)
	if err := e.Client.Patch(ctx, app.DeepCopy(), client.RawPatch(types.MergePatchType, patch)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("stopping the deletion of Application %s: %w", app.Name, err)
	}
	return nil
}
