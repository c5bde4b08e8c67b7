package argocd

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const (
	// SettingsName names the ConfigMap with an Argo CD's settings.
	SettingsName = "argocd-cm"
	// DefaultLabelKey is the tracking label unless the settings name another.
	DefaultLabelKey = "app.kubernetes.io/instance"
	// TrackingAnnotation ties an object to an Application under annotation tracking.
	TrackingAnnotation = "argocd.argoproj.io/tracking-id"
	// KeepMark is the annotation, as kubectl takes it, that makes a cascade leave an object.
	KeepMark = syncOptionsAnnotation + "=" + keepOption

	installationAnnotation = "argocd.argoproj.io/installation-id"
	syncOptionsAnnotation  = "argocd.argoproj.io/sync-options"
	helmPolicyAnnotation   = "helm.sh/resource-policy"
	keepOption             = "Delete=false"
	confirmOption          = "Delete=confirm"
)

// Ignores reports the kinds that carry their parent's labels with no owner reference, and that Argo CD never
// takes for objects of their own.
func Ignores(kind schema.GroupKind) bool {
	return kind.Kind == "Event" || kind.Group == "" && kind.Kind == "Endpoints" ||
		slices.Contains([]string{"discovery.k8s.io", "metrics.k8s.io", "project.openshift.io", "authorization.openshift.io"}, kind.Group)
}

// Tracking is how one Argo CD marks its objects. An empty method means label in Argo CD 2 and annotation in 3,
// and nothing that we may read tells the two apart.
type Tracking v1alpha1.Tracking

// TrackingOf reads the data of an Argo CD's settings, which may be nil.
func TrackingOf(settings map[string]string) Tracking {
	return Tracking{
		Method:         settings["application.resourceTrackingMethod"],
		LabelKey:       cmp.Or(settings["application.instanceLabelKey"], DefaultLabelKey),
		InstallationID: settings["installationID"],
	}
}

// ByLabel reports whether Argo CD is known to read only the label.
func (t Tracking) ByLabel() bool { return t.Method == "label" }

// ByAnnotation reports whether Argo CD is known to read only the annotation.
func (t Tracking) ByAnnotation() bool { return t.Method != "" && !t.ByLabel() }

// Marks is what an object's annotations tell Argo CD.
type Marks struct {
	// Application is the name in the tracking annotation.
	Application  string
	Installation string
	// Annotated is set for any tracking annotation, even one that cannot be parsed.
	Annotated bool
	// NamesItself is false for an annotation that was copied from another object. A cascade does not check.
	NamesItself bool
	// Keep is set when a cascade leaves the object.
	Keep bool
	// Confirm is set when a cascade waits for consent.
	Confirm bool
}

// MarksOf reads an object's annotations.
func MarksOf(ref kube.Ref, annotations map[string]string) Marks {
	id := annotations[TrackingAnnotation]
	marks := Marks{
		Annotated:    id != "",
		Installation: annotations[installationAnnotation],
		Keep:         kube.KindOf(ref) == kube.CRD || hasOption(annotations[syncOptionsAnnotation], keepOption) || hasOption(annotations[helmPolicyAnnotation], "keep"),
		Confirm:      hasOption(annotations[syncOptionsAnnotation], confirmOption),
	}
	// The form is <application>:<group>/<kind>:<namespace>/<name>.
	parts := strings.SplitN(id, ":", 3)
	if len(parts) != 3 || strings.Count(parts[1], "/") != 1 || strings.Count(parts[2], "/") != 1 {
		return marks
	}
	namespace, name, _ := strings.Cut(parts[2], "/")
	marks.Application = parts[0]
	// A cluster-scoped object carries the Application's destination namespace.
	marks.NamesItself = parts[1] == ref.Group+"/"+ref.Kind && name == ref.Name && (ref.Namespace == "" || namespace == ref.Namespace)
	return marks
}

// IsHook reports whether Argo CD runs the object during a sync, rather than keeping it in place.
func IsHook(annotations map[string]string) bool {
	return annotations["argocd.argoproj.io/hook"] != "" || annotations["helm.sh/hook"] != ""
}

func hasOption(list, option string) bool {
	return list != "" && slices.ContainsFunc(strings.Split(list, ","), func(item string) bool { return strings.TrimSpace(item) == option })
}
