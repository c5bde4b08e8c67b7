// Package kept is the format of what an agent keeps on its cluster: how its VolumeSnapshots and SavedCopies are named and
// marked. They outlive every hub, so all that is needed to find, restore and expire one is on it.
package kept

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/csi"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ocm"
)

const (
	// DRPCAnnotation holds the workload's DRPC as namespace/name.
	DRPCAnnotation = v1alpha1.GroupName + "/drplacementcontrol"
	// RecordAnnotation names the clean-up or move that asked.
	RecordAnnotation = v1alpha1.GroupName + "/record"
	// sourceAnnotation on a snapshot holds a Source, as JSON.
	sourceAnnotation = v1alpha1.GroupName + "/source"

	// ManifestsFor is how long manifests are kept while no snapshots are.
	ManifestsFor = 7 * day
	day          = 24 * time.Hour

	namePrefix = v1alpha1.AddOnName + "-"
	nameDigits = 16
)

// SavedCopies is the resource of SavedCopy.
var SavedCopies = v1alpha1.GroupVersion.WithResource("savedcopies")

// ParseDuration reads 168h or 7d.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	duration, err := time.ParseDuration(text)
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		var count int64
		count, err = strconv.ParseInt(days, 10, 16)
		duration = time.Duration(count) * day
	}
	if err != nil || duration < 0 {
		return 0, errors.New("write a duration such as 168h or 7d, or 0")
	}
	return duration, nil
}

// Duration says how long a DRPC's data is kept, given its annotations and the manager's setting. 0 keeps no snapshots.
func Duration(annotations map[string]string, byDefault time.Duration) (time.Duration, error) {
	text, set := annotations[v1alpha1.KeepDataAnnotation]
	if !set {
		return byDefault, nil
	}
	duration, err := ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("the annotation %s is %.40q; %w", v1alpha1.KeepDataAnnotation, text, err)
	}
	return duration, nil
}

// InWords gives "7 days" or "1h30m0s".
func InWords(duration time.Duration) string {
	if duration%day == 0 {
		return phrase.Count(int(duration/day), "day")
	}
	return duration.String()
}

// Name gives the same name for the same parts, so that a second try at creating an object fails.
func Name(parts ...string) string { return namePrefix + phrase.Digest(nameDigits, parts...) }

var ourName = regexp.MustCompile(fmt.Sprintf(`^%s[0-9a-f]{%d}$`, namePrefix, nameDigits))

// IsOurName reports whether Name could have given it. The right to delete a snapshot is lent for no other.
func IsOurName(name string) bool { return ourName.MatchString(name) }

// IsOurs reports whether an agent made the object. A copy of its labels on another is not enough.
func IsOurs(o metav1.Object) bool {
	return IsOurName(o.GetName()) && o.GetLabels()[v1alpha1.KeptLabel] != ""
}

// Meta gives the metadata of an object that is kept for a request. It has no owner and no tool's mark.
func Meta(request *v1alpha1.KeepRequestSpec, namespace, name string, now time.Time) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		// Without the second label, Ramen's capture of the namespace would carry a snapshot to the other cluster.
		Labels: map[string]string{v1alpha1.KeptLabel: request.Episode, ocm.NoBackupLabel: "true"},
		Annotations: map[string]string{
			v1alpha1.ExpiresAnnotation: now.Add(request.For.Duration).UTC().Format(time.RFC3339),
			DRPCAnnotation:             request.DRPlacementControl, RecordAnnotation: request.Record,
		},
	}
}

// Expiry is nil for an object whose annotation was removed, or cannot be read. That one is kept until a person deletes it.
func Expiry(o metav1.Object) *metav1.Time {
	at, err := time.Parse(time.RFC3339, o.GetAnnotations()[v1alpha1.ExpiresAnnotation])
	if err != nil {
		return nil
	}
	return &metav1.Time{Time: at}
}

// Source is what a restore needs to know of the PVC that a snapshot was taken of.
type Source struct {
	UID  types.UID                        `json:"uid"`
	Spec corev1.PersistentVolumeClaimSpec `json:"spec"`
}

// NewSnapshot gives the snapshot of a PVC for a request.
func NewSnapshot(request *v1alpha1.KeepRequestSpec, name string, pvc *corev1.PersistentVolumeClaim, class string, now time.Time) (*csi.Snapshot, error) {
	source, err := json.Marshal(Source{UID: pvc.UID, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: pvc.Spec.AccessModes, Resources: pvc.Spec.Resources, StorageClassName: pvc.Spec.StorageClassName, VolumeMode: pvc.Spec.VolumeMode,
	}})
	snapshot := &csi.Snapshot{ObjectMeta: Meta(request, pvc.Namespace, name, now)}
	snapshot.SetGroupVersionKind(csi.SnapshotKind)
	snapshot.Annotations[sourceAnnotation], snapshot.Spec.Source.PVC, snapshot.Spec.Class = string(source), pvc.Name, class
	return snapshot, err
}

// SourceOf reads a snapshot's Source.
func SourceOf(snapshot *csi.Snapshot) (source Source, err error) {
	if err := json.Unmarshal([]byte(snapshot.Annotations[sourceAnnotation]), &source); err != nil {
		return source, fmt.Errorf("the annotation %s of VolumeSnapshot %s/%s cannot be read: %w", sourceAnnotation, snapshot.Namespace, snapshot.Name, err)
	}
	return source, nil
}
