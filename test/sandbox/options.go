package sandbox

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
)

// Options are what a run of the sandbox can choose. With none, every program has its own intervals.
type Options struct {
	// Renderers builds helm and kustomize, for Argo CD to use.
	Renderers bool
	// RaceDetector builds the add-on with it.
	RaceDetector bool
	// ArgoCDResync is how often Argo CD looks again at an Application that nothing has woken, in place of three minutes.
	ArgoCDResync time.Duration
	// ManagerFlags are added to those of the installed managers.
	ManagerFlags []string
	// OneManager saves the CPU time of the standby, and of keeping the heap small.
	OneManager bool
	// Served are the parts whose CRDs are there from the start. A late CRD has the manager start its controllers anew, and
	// Argo CD read the whole OpenAPI schema again and see nothing else meanwhile.
	Served []*Part
}

// ManagerDeployment names the installed manager.
func ManagerDeployment() *appsv1.Deployment {
	return kube.Named(&appsv1.Deployment{}, "failover-cleanup", "failover-cleanup-manager")
}

// TuneManagers applies the options to the installed managers.
func (s *Sandbox) TuneManagers(ctx context.Context) error {
	if s.options.OneManager {
		const patch = `{"spec": {"replicas": 1, "template": {"spec": {"containers": [{"name": "manager", "env": [{"name": "GOGC", "value": "200"}]}]}}}}`
		if err := s.Hub.Patch(ctx, ManagerDeployment(), client.RawPatch(types.StrategicMergePatchType, []byte(patch))); err != nil {
			return err
		}
	}
	return s.UseManagerFlags(ctx, true)
}

// UseManagerFlags gives the installed managers the ManagerFlags, or takes those away.
func (s *Sandbox) UseManagerFlags(ctx context.Context, use bool) error {
	deployment := ManagerDeployment()
	if err := s.Hub.Get(ctx, client.ObjectKeyFromObject(deployment), deployment); err != nil {
		return err
	}
	args := slices.DeleteFunc(deployment.Spec.Template.Spec.Containers[0].Args, func(arg string) bool { return slices.Contains(s.options.ManagerFlags, arg) })
	if use {
		args = append(args, s.options.ManagerFlags...)
	}
	return s.SetManagerArgs(ctx, args)
}

// SetManagerArgs edits the installed managers' Deployment, as an administrator would.
func (s *Sandbox) SetManagerArgs(ctx context.Context, args []string) error {
	value, err := json.Marshal(args)
	if err != nil {
		return err
	}
	patch := `[{"op": "replace", "path": "/spec/template/spec/containers/0/args", "value": ` + string(value) + `}]`
	return s.Hub.Patch(ctx, ManagerDeployment(), client.RawPatch(types.JSONPatchType, []byte(patch)))
}
