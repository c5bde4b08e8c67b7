// Package csi holds what we know of CSI snapshots: the parts of their kinds that we read and write, and which class serves a volume.
package csi

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// The kinds and their resources.
var (
	GroupVersion = schema.GroupVersion{Group: "snapshot.storage.k8s.io", Version: "v1"}
	SnapshotKind = GroupVersion.WithKind("VolumeSnapshot")
	ClassKind    = GroupVersion.WithKind("VolumeSnapshotClass")
	Snapshots    = GroupVersion.WithResource("volumesnapshots")
	Classes      = GroupVersion.WithResource("volumesnapshotclasses")
)

const (
	// DefaultClassAnnotation marks a driver's default class.
	DefaultClassAnnotation = "snapshot.storage.kubernetes.io/is-default-class"
	// SnapshotQuota is the name under which a ResourceQuota counts snapshots.
	SnapshotQuota = "count/volumesnapshots.snapshot.storage.k8s.io"
	// NotInstalled is why a cluster without the CRDs keeps nothing.
	NotInstalled = "the cluster has no VolumeSnapshot CRDs; install the CSI snapshot controller"
)

// Snapshot is a VolumeSnapshot.
type Snapshot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              SnapshotSpec   `json:"spec"`
	Status            SnapshotStatus `json:"status,omitzero"`
}

// SnapshotSpec is a VolumeSnapshot's spec.
type SnapshotSpec struct {
	Source struct {
		PVC string `json:"persistentVolumeClaimName"`
	} `json:"source"`
	Class string `json:"volumeSnapshotClassName"`
}

// SnapshotStatus is a VolumeSnapshot's status.
type SnapshotStatus struct {
	ReadyToUse   *bool              `json:"readyToUse,omitempty"`
	CreationTime *metav1.Time       `json:"creationTime,omitempty"`
	RestoreSize  *resource.Quantity `json:"restoreSize,omitempty"`
	Error        *SnapshotError     `json:"error,omitempty"`
}

// SnapshotError is the last failure, after which the controllers try again.
type SnapshotError struct {
	Message string `json:"message"`
}

// Ready reports whether a PVC can be restored from the snapshot. Until then it holds its source with a finalizer.
func (s *Snapshot) Ready() bool { return ptr.Deref(s.Status.ReadyToUse, false) }

// Bytes is the size of a PVC that is restored from it, or 0 if the driver does not say.
func (s *Snapshot) Bytes() int64 {
	if s.Status.RestoreSize == nil {
		return 0
	}
	return s.Status.RestoreSize.Value()
}

// Class is a VolumeSnapshotClass.
type Class struct {
	metav1.ObjectMeta `json:"metadata"`
	Driver            string `json:"driver"`
}

// DriverOf is empty for a PV that is nil, or is no CSI volume.
func DriverOf(volume *corev1.PersistentVolume) string {
	if volume == nil || volume.Spec.CSI == nil {
		return ""
	}
	return volume.Spec.CSI.Driver
}

// ClassFor names the class for a volume of a driver: its default, or else its only one, as ODF marks none.
func ClassFor(driver string, classes []Class) (string, error) {
	own := kube.Filter(classes, func(c Class) bool { return c.Driver == driver })
	defaults := kube.Filter(own, func(c Class) bool { return c.Annotations[DefaultClassAnnotation] == "true" })
	switch {
	case driver == "":
		return "", errors.New("its volume has no CSI driver")
	case len(own) == 0:
		return "", fmt.Errorf("driver %s has no VolumeSnapshotClass; create one", driver)
	case len(defaults) == 1:
		return defaults[0].Name, nil
	case len(own) == 1:
		return own[0].Name, nil
	case len(defaults) > 1:
		return "", fmt.Errorf("driver %s has several default VolumeSnapshotClasses (%s); leave the annotation %s on one", driver, names(defaults), DefaultClassAnnotation)
	}
	return "", fmt.Errorf("driver %s has several VolumeSnapshotClasses (%s) and no default; set the annotation %s on one", driver, names(own), DefaultClassAnnotation)
}

func names(classes []Class) string {
	all := make([]string, len(classes))
	for i, class := range classes {
		all[i] = class.Name
	}
	slices.Sort(all)
	return phrase.List(all)
}
