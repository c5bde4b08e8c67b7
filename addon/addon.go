// Package addon is the add-on as addon-framework sees it: the agent's objects, its registration, its permissions
// on the hub, and its health.
package addon

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"open-cluster-management.io/addon-framework/pkg/addonmanager"
	"open-cluster-management.io/addon-framework/pkg/agent"
	"open-cluster-management.io/addon-framework/pkg/utils"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// failoverCleanup implements addon-framework's AgentAddon.
type failoverCleanup struct {
	image    string
	template agentObjects
	configs  configs
	binder   binder
	// learnt gives the resources that a cluster's agent may read besides its own.
	learnt func(cluster string) ([]schema.GroupResource, error)
}

// Learnt knows the kinds that each cluster's workloads are made of.
type Learnt interface {
	// Resources gives those that the cluster's agent may list and watch.
	Resources(ctx context.Context, cluster string) ([]schema.GroupResource, error)
	// Notify has changed called whenever they change.
	Notify(ctx context.Context, changed func(cluster string)) error
}

type nothingLearnt struct{}

func (nothingLearnt) Resources(context.Context, string) ([]schema.GroupResource, error) {
	return nil, nil
}

func (nothingLearnt) Notify(context.Context, func(string)) error { return nil }

func (a *failoverCleanup) GetAgentAddonOptions() agent.AgentAddonOptions {
	return agent.AgentAddonOptions{
		AddonName:           v1alpha1.AddOnName,
		SupportedConfigGVRs: []schema.GroupVersionResource{utils.AddOnDeploymentConfigGVR},
		HealthProber:        &agent.HealthProber{Type: agent.HealthProberTypeLease},
		// AgentInstallNamespace is left out: an AddOnDeploymentConfig's default would overrule `clusteradm -n`.
		Registration: &agent.RegistrationOption{
			CSRConfigurations: agent.KubeClientSignerConfigurations(v1alpha1.AddOnName, v1alpha1.AddOnName),
			CSRApproveCheck:   approve,
			PermissionConfig:  a.binder.bind,
		},
	}
}

// Manifests gives an error for a bad configuration. The framework then shows it in a condition, and leaves the running agent.
func (a *failoverCleanup) Manifests(cluster *clusterv1.ManagedCluster, addOn *addonv1alpha1.ManagedClusterAddOn) ([]runtime.Object, error) {
	config, err := a.configs.of(addOn)
	if err != nil {
		return nil, err
	}
	objects := a.template.forCluster(cluster.Name, addOn, a.image)
	if config != nil {
		if err := objects.configure(config.Spec); err != nil {
			return nil, fmt.Errorf("AddOnDeploymentConfig %s/%s: %w", config.Namespace, config.Name, err)
		}
	}
	learnt, err := a.learnt(cluster.Name)
	if err != nil {
		return nil, err
	}
	for _, resource := range learnt {
		objects.allowReading(resource)
	}
	return objects.list(), nil
}

// Run deploys and registers an agent, of this image, for each ManagedClusterAddOn until ctx ends.
func Run(ctx context.Context, hub *rest.Config, image string) error {
	return RunLearning(ctx, hub, image, nothingLearnt{})
}

// RunLearning is Run with agents that may also read the kinds that are learnt.
func RunLearning(ctx context.Context, hub *rest.Config, image string, learnt Learnt) error {
	template, err := readAgentObjects()
	if err != nil {
		return fmt.Errorf("reading the agent's manifests: %w", err)
	}
	w, err := newWatches(hub)
	if err != nil {
		return err
	}
	a := &failoverCleanup{
		image: image, template: template,
		learnt:  func(cluster string) ([]schema.GroupResource, error) { return learnt.Resources(ctx, cluster) },
		configs: configs{w.addOns.Addon().V1alpha1().ClusterManagementAddOns().Lister(), w.configs.ForResource(utils.AddOnDeploymentConfigGVR).Lister()},
		binder:  binder{ctx, w.kube.RbacV1(), w.bindings.Rbac().V1().RoleBindings().Lister()},
	}
	// The framework waits for its own informers, but not for those that only we read.
	w.bindings.Start(ctx.Done())
	w.configs.Start(ctx.Done())
	w.addOns.Start(ctx.Done())
	w.bindings.WaitForCacheSync(ctx.Done())
	w.configs.WaitForCacheSync(ctx.Done())
	w.addOns.WaitForCacheSync(ctx.Done())

	framework := addonmanager.NewBaseAddonManagerImpl(hub)
	err = errors.Join(framework.AddAgent(a),
		framework.StartWithInformers(ctx, w.work, w.works.Work().V1().ManifestWorks(), w.requests, w.addOns, w.clusters, w.configs))
	if err != nil {
		return fmt.Errorf("starting addon-framework: %w", err)
	}
	if err := learnt.Notify(ctx, func(cluster string) { framework.Trigger(cluster, v1alpha1.AddOnName) }); err != nil {
		return fmt.Errorf("watching the learnt kinds: %w", err)
	}
	w.requests.Start(ctx.Done())
	w.works.Start(ctx.Done())
	w.clusters.Start(ctx.Done())
	<-ctx.Done()
	return nil
}
