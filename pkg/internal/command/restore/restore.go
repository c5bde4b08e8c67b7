// Package restore brings back what an agent has kept of an old copy. It needs only that cluster, and no hub.
package restore

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/csi"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// Plan is the objects that bring something back, and what to know before creating them.
type Plan struct {
	Objects []*unstructured.Unstructured
	Notes   []string
}

func (p *Plan) note(format string, arguments ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, arguments...))
}

// isNamed goes by the object's own name, its record's or its DRPC's.
func isNamed(o metav1.Object, name string) bool {
	drpc := o.GetAnnotations()[kept.DRPCAnnotation]
	isRecords := o.GetAnnotations()[kept.RecordAnnotation] == path.Base(name)
	return kept.IsOurs(o) && (isRecords || slices.Contains([]string{o.GetName(), drpc, path.Base(drpc)}, name))
}

// named gives what was kept under a name, the latest first. It is an error if that is nothing, or of several workloads.
func named[T metav1.Object](all []T, name, what string) ([]T, error) {
	found, drpcs := kube.Filter(kube.ByKey(all), func(o T) bool { return isNamed(o, name) }), sets.New[string]()
	for _, o := range found {
		drpcs.Insert(o.GetAnnotations()[kept.DRPCAnnotation])
	}
	if len(drpcs) > 1 {
		return nil, fmt.Errorf("%q could be %s; name one of them", name, strings.Join(sets.List(drpcs), ", "))
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("this cluster keeps no %s of %q; they are on the cluster that had the old copy, so give that one's --context, "+
			"and `failover-cleanup history` says whether they have expired", what, name)
	}
	slices.SortStableFunc(found, func(a, b T) int { return b.GetCreationTimestamp().Compare(a.GetCreationTimestamp().Time) })
	return found, nil
}

// Volumes plans a new PVC for each snapshot, in one namespace or with "" in all.
func Volumes(ctx context.Context, cluster client.Reader, namespace, name string) (plan Plan, err error) {
	all, err := listSnapshots(ctx, cluster, namespace)
	if err != nil {
		return plan, err
	}
	snapshots, err := named(all, name, "snapshots")
	if err != nil {
		return plan, err
	}
	var vrgs ramenv1.VolumeReplicationGroupList
	if err := cluster.List(ctx, &vrgs); err != nil && !meta.IsNoMatchError(err) {
		plan.note("Whether a VRG would select the new PVCs is not known: %v.", err)
	}
	for _, snapshot := range snapshots {
		if !snapshot.Ready() || snapshot.DeletionTimestamp != nil {
			plan.note("VolumeSnapshot %s is left out, since it is not ready or is being deleted.", kube.Key(snapshot))
		} else if err := plan.addPVC(snapshot, vrgs.Items); err != nil {
			return plan, err
		}
	}
	return plan, nil
}

func listSnapshots(ctx context.Context, cluster client.Reader, namespace string) (snapshots []*csi.Snapshot, err error) {
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(csi.SnapshotKind)
	if err := cluster.List(ctx, &list, client.InNamespace(namespace), client.HasLabels{v1alpha1.KeptLabel}); err != nil && !meta.IsNoMatchError(err) {
		return nil, fmt.Errorf("listing the VolumeSnapshots: %w", err)
	}
	for _, item := range list.Items {
		snapshot := &csi.Snapshot{}
		snapshots, err = append(snapshots, snapshot), errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, snapshot))
	}
	return snapshots, err
}

// addPVC gives the PVC a new name and no label of the workload's, so that nothing mounts, tracks or replicates it unasked.
func (p *Plan) addPVC(snapshot *csi.Snapshot, vrgs []ramen.VRG) error {
	source, err := kept.SourceOf(snapshot)
	if err != nil {
		return err
	}
	old := snapshot.Spec.Source.PVC
	pvc := &corev1.PersistentVolumeClaim{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kube.PVC.Kind},
		ObjectMeta: metav1.ObjectMeta{
			// The name ends in a letter, or a StatefulSet could take it for one of its own.
			Namespace: snapshot.Namespace, Name: strings.TrimRight(old[:min(len(old), 230)], "-.") + "-" + phrase.Digest(6, snapshot.Name) + "-restored",
			Labels: map[string]string{v1alpha1.RestoredFromLabel: snapshot.Name},
		},
		Spec: source.Spec,
	}
	pvc.Spec.DataSource = &corev1.TypedLocalObjectReference{APIGroup: ptr.To(csi.GroupVersion.Group), Kind: csi.SnapshotKind.Kind, Name: snapshot.Name}
	if size := snapshot.Status.RestoreSize; size != nil && size.Cmp(*pvc.Spec.Resources.Requests.Storage()) > 0 {
		pvc.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *size}
	}
	p.note("PVC %s gets the data that %s had at %s.", kube.Key(pvc), old, snapshot.CreationTimestamp.UTC().Format(time.RFC3339))
	for _, vrg := range vrgs {
		if slices.Contains(ramen.Namespaces(&vrg), pvc.Namespace) && wouldSelect(&vrg, pvc.Labels) {
			p.note("Warning: VolumeReplicationGroup %s would select PVC %s. Ramen may then replicate it, or wait for it to be deleted before the next move. "+
				"Copy the data out, and delete it.", kube.Key(&vrg), pvc.Name)
		}
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(pvc)
	delete(fields, "status")
	p.Objects = append(p.Objects, &unstructured.Unstructured{Object: fields})
	return err
}

// wouldSelect says yes under a recipe, whose own selector is not known here.
func wouldSelect(vrg *ramen.VRG, pvc labels.Set) bool {
	selector, _ := ramen.Selectors(&vrg.Spec.PVCSelector, vrg.Spec.KubeObjectProtection)
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	return selector == nil || err == nil && compiled.Matches(pvc)
}

// Manifests plans the objects of the latest saved copy, and what earlier clean-ups of the same move deleted.
func Manifests(ctx context.Context, cluster client.Reader, name string) (plan Plan, err error) {
	var list v1alpha1.SavedCopyList
	if err := cluster.List(ctx, &list); err != nil && !meta.IsNoMatchError(err) {
		return plan, fmt.Errorf("listing the SavedCopies: %w", err)
	}
	all := make([]*v1alpha1.SavedCopy, len(list.Items))
	for i := range all {
		all[i] = &list.Items[i]
	}
	copies, err := named(all, name, "saved manifests")
	if err != nil {
		return plan, err
	}
	for _, saved := range copies {
		if saved.Labels[v1alpha1.KeptLabel] != copies[0].Labels[v1alpha1.KeptLabel] {
			plan.note("SavedCopy %s, of an earlier move, is left out. Name it to restore that one.", saved.Name)
		} else if err := plan.addSaved(saved); err != nil {
			return plan, fmt.Errorf("reading SavedCopy %s: %w", saved.Name, err)
		}
	}
	return plan, nil
}

func (p *Plan) addSaved(saved *v1alpha1.SavedCopy) error {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(saved.Manifests)); ; {
		o := &unstructured.Unstructured{}
		if err := decoder.Decode(o); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if o.GetName() == "" || slices.ContainsFunc(p.Objects, func(other *unstructured.Unstructured) bool { return Describe(other) == Describe(o) }) {
			continue
		}
		if p.Objects = append(p.Objects, o); o.GroupVersionKind().GroupKind() == kube.PVC {
			p.note("Where PVC %s does not exist, this makes an empty one, which also keeps Ramen from moving the workload there.", kube.Key(o))
		}
	}
}

// Describe names an object as messages do.
func Describe(o *unstructured.Unstructured) string {
	return kube.Ref{Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}.String()
}

// Apply creates the objects, and never changes one that exists. One that is refused does not keep the others back.
func (p *Plan) Apply(ctx context.Context, cluster client.Writer, progress func(object, outcome string, changes ...string)) (problems error) {
	for _, o := range p.Objects {
		switch err := cluster.Create(ctx, o.DeepCopy()); {
		case err == nil:
			progress(Describe(o), "created")
		case apierrors.IsAlreadyExists(err):
			progress(Describe(o), "exists, and is left as it is")
		default:
			problems = errors.Join(problems, fmt.Errorf("creating %s: %w", Describe(o), err))
		}
	}
	return problems
}
