package scenario

import (
	"cmp"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
)

// Argo CD's kinds.
var (
	ApplicationKind    = schema.FromAPIVersionAndKind("argoproj.io/v1alpha1", "Application")
	ApplicationSetKind = schema.FromAPIVersionAndKind("argoproj.io/v1alpha1", "ApplicationSet")
)

// Application is what scenarios read of an Argo CD Application.
type Application struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct{ SyncPolicy struct{ Automated *struct{} } }
	Operation         *Operation
	Status            struct {
		Sync           struct{ Status string }
		Health         struct{ Status string }
		Resources      []struct{ Kind, Namespace, Name string }
		OperationState struct {
			Phase, Message string
			Operation      Operation
		}
		Conditions []struct{ Message string }
	}
}

// Operation is a sync that was asked for.
type Operation struct{ InitiatedBy struct{ Username string } }

// Controller gives the kind of the Application's controller.
func (a *Application) Controller() string {
	if owner := metav1.GetControllerOf(a); owner != nil {
		return owner.Kind
	}
	return ""
}

// App names an Application.
func App(name string) *unstructured.Unstructured { return kube.Untyped(ApplicationKind, GitOps, name) }

// Set names an ApplicationSet.
func Set(name string) *unstructured.Unstructured {
	return kube.Untyped(ApplicationSetKind, GitOps, name)
}

// Application gives nil for one that is not there.
func (f Fleet) Application(name string) *Application {
	f.Helper()
	if o := App(name); f.Exists(f.Hub, o) {
		return Convert[Application](f, o)
	}
	return nil
}

// AwaitApplication waits until an Application exists.
func (f Fleet) AwaitApplication(name string) {
	f.Helper()
	f.Eventually("Application "+name+" exists", func() error { return Want(f.Application(name) != nil, "it does not") })
}

// AwaitSynced waits until an Application is Synced and has this health.
func (f Fleet) AwaitSynced(name, health string) {
	f.Helper()
	f.Eventually("Application "+name+" is Synced and "+health, func() error {
		return f.isSynced(f.Hub, App(name), health)
	})
}

func (f Fleet) isSynced(c *sandbox.Cluster, o *unstructured.Unstructured, health string) error {
	f.Helper()
	return f.seenAs(c, o, func() error {
		app := Convert[Application](f, o)
		return Want(app.Operation == nil && app.Status.Sync.Status == "Synced" && app.Status.Health.Status == health, "it is %+v", app.Status)
	})
}

// SetError gives the message of an ApplicationSet's last pass, if that failed.
func (f Fleet) SetError(name string) string {
	f.Helper()
	set := Set(name)
	f.Exists(f.Hub, set)
	for _, c := range Convert[struct {
		Status struct {
			Conditions []struct{ Type, Status, Message string }
		}
	}](f, set).Status.Conditions {
		if c.Type == "ErrorOccurred" && c.Status == "True" {
			return c.Message
		}
	}
	return ""
}

// Refresh has an ApplicationSet run a pass now: to provoke one at the worst moment, or in a benchmark's baseline.
// It is never for getting a move on, which would hide what the add-on leaves undone.
func (f Fleet) Refresh(name string) {
	f.Helper()
	f.Merge(f.Hub, Set(name), fmt.Sprintf(`metadata: {annotations: {argocd.argoproj.io/application-set-refresh: "%d"}}`, time.Now().UnixNano()))
}

// TrackByLabel gives the hub's Argo CD the default of its version 2, until the scenario ends.
func (f Fleet) TrackByLabel() {
	f.Helper()
	f.TrackBy(f.Hub, "label")
	f.Cleanup(func() { f.TrackBy(f.Hub, cmp.Or(f.UsualTracking(), "null")) })
}

// TrackBy sets the tracking method of a cluster's Argo CD.
func (f Fleet) TrackBy(c *sandbox.Cluster, method string) {
	f.Helper()
	f.Merge(c, kube.Named(&corev1.ConfigMap{}, GitOps, "argocd-cm"), "data: {application.resourceTrackingMethod: "+method+"}")
	// Its cache of each cluster holds the old owners until it is built anew.
	f.Must(c.Replace(sandbox.ApplicationController, c.Process(sandbox.ApplicationController).Spec))
}
