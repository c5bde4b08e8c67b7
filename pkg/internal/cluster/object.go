package cluster

import (
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kubevirt"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// Object is the little that the rules need of an object. An agent holds tens of thousands.
type Object struct {
	kube.Ref
	argocd.Marks
	UID    types.UID
	Owners []Owner
	// Instances holds the values of the tracking labels that the object has.
	Instances Labels
	// Labels is kept only where a selector may ask for them.
	Labels Labels
	// Hosting names the Subscription that deployed it, as namespace/name.
	Hosting     string
	CreatedUnix int64
	// Body is what was read beyond the metadata, in the type that BodyOf gives for the kind.
	Body any
	// finalizers is kept only while the object is terminating, or with UnknownFinalizer. As a pointer it lets an Object fit 256 bytes.
	finalizers  *[]string
	Terminating bool
	Hook        bool
	// Replication is set on what Ramen or VolSync made for themselves.
	Replication bool
	// Skip is our own mark, and DoNotDelete the one that a Subscription's agent obeys.
	Skip, DoNotDelete bool
	// Restored is set, with Skip, on a PVC that was restored from a kept snapshot.
	Restored bool
	// MeantToStay is set by any tool's keep mark, even one that the tool would not obey as it is written.
	MeantToStay bool
	FromHelm    bool
	// HeldForMirroring and HeldForFinalSync say which of Ramen's finalizers a PVC has.
	HeldForMirroring, HeldForFinalSync bool
	DeleteProtected, UnknownFinalizer  bool
}

// Owner is an owner reference.
type Owner struct {
	schema.GroupKind
	Name string
	UID  types.UID
}

// Label is one label.
type Label struct{ Key, Value string }

// Labels are labels in a tenth of the room of a map. They implement labels.Labels.
type Labels []Label

// Lookup gives a label's value, and whether it is there.
func (l Labels) Lookup(key string) (string, bool) {
	for _, label := range l {
		if label.Key == key {
			return label.Value, true
		}
	}
	return "", false
}

// Get gives a label's value.
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Has reports whether a label is there.
func (l Labels) Has(key string) bool {
	_, has := l.Lookup(key)
	return has
}

// Match reports whether a selector picks the labels. A nil one picks nothing.
func (l Labels) Match(selector *metav1.LabelSelector) bool {
	compiled, err := metav1.LabelSelectorAsSelector(selector)
	return err == nil && compiled.Matches(l)
}

// Trim gives the Object for what was read, or nil if no rule could look at it. decode reads the whole object into
// a value, and is called only where NeedsBody says so.
func Trim(kind schema.GroupKind, from *metav1.ObjectMeta, decode func(into any) error, interest Interest) (*Object, error) {
	o := &Object{Ref: kube.Ref{Group: kind.Group, Kind: kind.Kind, Namespace: phrase.Shared(from.Namespace), Name: from.Name}, UID: from.UID}
	o.readMarks(from, interest.LabelKeys)
	for _, owner := range from.OwnerReferences {
		group := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group
		next := Owner{GroupKind: schema.GroupKind{Group: phrase.Shared(group), Kind: phrase.Shared(owner.Kind)}, Name: owner.Name, UID: owner.UID}
		if ptr.Deref(owner.Controller, false) {
			o.Owners = slices.Insert(o.Owners, 0, next)
		} else {
			o.Owners = append(o.Owners, next)
		}
	}
	marked := len(o.Owners) == 0 && (o.Annotated || len(o.Instances) > 0) || o.Hosting != "" || o.Skip
	if isLeaf(kind) && !marked && !interest.Untracked {
		return nil, nil
	}
	if NeedsBody(kind, interest) {
		var err error
		if o.Body, err = readBody(kind, decode); err != nil {
			return nil, err
		}
	}
	if kind == kube.Pod && !marked && !interest.AllPods && len(BodyOf[Volumes](o).PVCs) == 0 {
		return nil, nil
	}
	if kind == kube.PVC || interest.Untracked && len(o.Owners) == 0 {
		for _, key := range slices.Sorted(maps.Keys(from.Labels)) {
			o.Labels = append(o.Labels, Label{Key: phrase.Shared(key), Value: phrase.Shared(from.Labels[key])})
		}
	}
	return o, nil
}

func (o *Object) readMarks(from *metav1.ObjectMeta, labelKeys []string) {
	annotations := from.Annotations
	o.Marks = argocd.MarksOf(o.Ref, annotations)
	o.Application, o.Installation = phrase.Shared(o.Application), phrase.Shared(o.Installation)
	for _, key := range labelKeys {
		if value := from.Labels[key]; value != "" {
			o.Instances = append(o.Instances, Label{Key: key, Value: phrase.Shared(value)})
		}
	}
	o.Hosting, o.DoNotDelete = phrase.Shared(annotations[subscription.HostingAnnotation]), annotations[subscription.KeepAnnotation] == "true"
	o.MeantToStay = o.Keep || subscription.HelmKeeps(annotations) || strings.EqualFold(annotations[subscription.KeepAnnotation], "true")
	o.FromHelm, o.DeleteProtected = annotations[subscription.ReleaseAnnotation] != "", kubevirt.IsDeleteProtected(kube.KindOf(o.Ref), from.Labels)
	o.Hook, o.Skip, o.Replication = argocd.IsHook(annotations), kube.OptsOut(annotations), ramen.Made(from.Labels)
	if o.Restored = o.Is(kube.PVC) && from.Labels[v1alpha1.RestoredFromLabel] != ""; o.Restored {
		o.Skip = true
	}
	if !from.CreationTimestamp.IsZero() {
		o.CreatedUnix = from.CreationTimestamp.Unix()
	}
	o.readFinalizers(from)
}

func (o *Object) readFinalizers(from *metav1.ObjectMeta) {
	o.HeldForMirroring, o.HeldForFinalSync = slices.Contains(from.Finalizers, ramen.PVCFinalizer), slices.Contains(from.Finalizers, ramen.VolSyncFinalizer)
	o.UnknownFinalizer = slices.ContainsFunc(from.Finalizers, isUnknownFinalizer) && kube.IsCustom(kube.KindOf(o.Ref))
	if o.Terminating = from.DeletionTimestamp != nil; o.Terminating {
		o.finalizers = ptr.To(slices.Clone(from.Finalizers))
	} else if o.UnknownFinalizer {
		o.finalizers = ptr.To(kube.Filter(from.Finalizers, isUnknownFinalizer))
	}
}

// isUnknownFinalizer reports one of whose controller we do not know what it deletes.
func isUnknownFinalizer(finalizer string) bool {
	return !kube.OwnsFinalizer(finalizer) && !ramen.OwnsFinalizer(finalizer) && !kubevirt.OwnsFinalizer(finalizer) &&
		!argocd.OwnsFinalizer(finalizer) && finalizer != subscription.ReleaseFinalizer
}

// IsDeployer reports an object whose deletion has a tool delete others.
func (o *Object) IsDeployer() bool {
	if app, ok := o.Body.(*argocd.Application); ok {
		return argocd.Cascades(app.Finalizers) || app.HasDeleteHooks()
	}
	return o.Is(subscription.Kind) || o.Is(subscription.ReleaseKind)
}

// Created is nil for an object with no creation time, as in a file that was written by hand.
func (o *Object) Created() *metav1.Time {
	if o.CreatedUnix == 0 {
		return nil
	}
	return ptr.To(metav1.Unix(o.CreatedUnix, 0))
}

// Is reports whether the object is of a kind.
func (o *Object) Is(kind schema.GroupKind) bool { return kube.KindOf(o.Ref) == kind }

// Key gives namespace/name.
func (o *Object) Key() string { return o.Namespace + "/" + o.Name }
