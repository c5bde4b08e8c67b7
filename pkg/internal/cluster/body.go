package cluster

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/argocd"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/subscription"
)

// Volumes is the Body of a PVC, a pod, or what has a pod template.
type Volumes struct {
	// Volume is a PVC's PersistentVolume.
	Volume string
	// PVCs are the names of those that it mounts, and Templates of a StatefulSet's PVC templates.
	PVCs, Templates []string
	// Finished is set on a Pod or Job that has ended.
	Finished bool
	// ReadySince is when a pod became ready, as a Unix time, and 0 while it is not.
	ReadySince int64
}

// BodyOf gives the object's Body, or an empty one if it has none of that type.
func BodyOf[T any](o *Object) *T {
	if body, ok := o.Body.(*T); ok {
		return body
	}
	return new(T)
}

var bodies = map[schema.GroupKind]func(decode func(any) error) (any, error){
	kube.PVC: readVolumes, kube.Pod: readVolumes, kube.Job: readVolumes,
	ramen.VRGKind.GroupKind():          reader(ramen.TrimVRG),
	argocd.ApplicationKind.GroupKind(): reader(trimApplication),
	subscription.Kind: reader(func(s *subscription.Subscription) *subscription.Subscription {
		return &subscription.Subscription{Status: s.Status}
	}),
	subscription.ReleaseKind: readRelease,
	subscription.StatusKind:  reader(func(s *subscription.Status) *subscription.Status { return s }),
	ocm.AppliedWorkKind:      reader(func(w *ocm.AppliedWork) *ocm.AppliedWork { return w }),
}

// NeedsBody reports whether more than the metadata of a kind is read. ReplicaSets are many, and few lack an owner.
func NeedsBody(kind schema.GroupKind, interest Interest) bool {
	hasPodTemplate := kube.OwnsPods(kube.Ref{Group: kind.Group, Kind: kind.Kind})
	return bodies[kind] != nil || hasPodTemplate && (interest.Untracked || kind != kube.ReplicaSet)
}

func readBody(kind schema.GroupKind, decode func(any) error) (any, error) {
	if read := bodies[kind]; read != nil {
		return read(decode)
	}
	body, err := readVolumes(decode)
	// A StatefulSet with no Body is one whose templates are not known.
	if volumes, ok := body.(*Volumes); ok && len(volumes.PVCs) == 0 && kind != kube.StatefulSet {
		return nil, nil
	}
	return body, err
}

func readRelease(decode func(any) error) (any, error) {
	var whole subscription.HelmRelease
	err := decode(&whole)
	return subscription.ParseManifest(whole.Status.DeployedRelease.Manifest), err
}

func reader[T any](trim func(*T) *T) func(func(any) error) (any, error) {
	return func(decode func(any) error) (any, error) {
		whole := new(T)
		if err := decode(whole); err != nil {
			return nil, err
		}
		return trim(whole), nil
	}
}

// trimApplication keeps the list only of an Application that deploys to its own cluster.
func trimApplication(app *argocd.Application) *argocd.Application {
	app.ObjectMeta = metav1.ObjectMeta{Namespace: app.Namespace, Name: app.Name, Finalizers: app.Finalizers}
	if !argocd.IsInCluster(app.Target()) {
		app.Status = argocd.ApplicationStatus{ControllerNamespace: app.Status.ControllerNamespace}
	}
	return app
}

// volumeSpec reads a pod's spec, and finds one at any depth of templates. A virtual machine's has the same shape.
type volumeSpec struct {
	VolumeName string `json:"volumeName"`
	Volumes    []struct {
		Name string `json:"name"`
		PVC  struct {
			ClaimName string `json:"claimName"`
		} `json:"persistentVolumeClaim"`
		DataVolume struct {
			Name string `json:"name"`
		} `json:"dataVolume"`
		Ephemeral *struct{} `json:"ephemeral"`
	} `json:"volumes"`
	Template       *volumeHolder  `json:"template"`
	JobTemplate    *volumeHolder  `json:"jobTemplate"`
	ClaimTemplates []volumeHolder `json:"volumeClaimTemplates"`
}

type volumeHolder struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Spec   volumeSpec `json:"spec"`
	Status struct {
		Phase      string      `json:"phase"`
		Active     int32       `json:"active"`
		Succeeded  int32       `json:"succeeded"`
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

type condition struct {
	Type   string      `json:"type"`
	Status string      `json:"status"`
	Since  metav1.Time `json:"lastTransitionTime"`
}

func readVolumes(decode func(any) error) (any, error) {
	var whole volumeHolder
	if err := decode(&whole); err != nil {
		return nil, err
	}
	status := whole.Status
	volumes := &Volumes{Volume: whole.Spec.VolumeName}
	volumes.Finished = status.Phase == "Succeeded" || status.Phase == "Failed" || status.Succeeded > 0 && status.Active == 0 ||
		slices.ContainsFunc(status.Conditions, func(c condition) bool {
			return c.Status == "True" && (c.Type == "Complete" || c.Type == "Failed")
		})
	for _, c := range status.Conditions {
		if status.Phase == "Running" && c.Type == "Ready" && c.Status == "True" && !c.Since.IsZero() {
			volumes.ReadySince = c.Since.Unix()
		}
	}
	for _, template := range whole.Spec.ClaimTemplates {
		volumes.Templates = append(volumes.Templates, template.Metadata.Name)
	}
	for holder := &whole; holder != nil; holder = cmp.Or(holder.Spec.Template, holder.Spec.JobTemplate) {
		for _, volume := range holder.Spec.Volumes {
			if pvc := cmp.Or(volume.PVC.ClaimName, volume.DataVolume.Name); pvc != "" {
				volumes.PVCs = append(volumes.PVCs, pvc)
			} else if volume.Ephemeral != nil && holder == &whole {
				volumes.PVCs = append(volumes.PVCs, whole.Metadata.Name+"-"+volume.Name)
			}
		}
	}
	return volumes, nil
}

// Settings gives the Object for an Argo CD's settings. It has no kind, and so is nothing that could be deleted.
func Settings(namespace string, data map[string]string) *Object {
	return &Object{Ref: kube.Ref{Namespace: namespace}, Body: ptr.To(argocd.TrackingOf(data))}
}
