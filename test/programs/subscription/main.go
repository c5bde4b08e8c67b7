// Command subscription runs the real Subscription controllers: the hub's, or with a cluster's name and a hub kubeconfig
// that cluster's agent. Their own main listens on every address, and reads a kubeconfig from a fixed path in /var/run.
package main

import (
	"errors"
	"log"
	"os"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	workv1 "open-cluster-management.io/api/work/v1"
	"open-cluster-management.io/multicloud-operators-subscription/pkg/apis"
	ansible "open-cluster-management.io/multicloud-operators-subscription/pkg/apis/apps/ansible/v1alpha1"
	"open-cluster-management.io/multicloud-operators-subscription/pkg/controller/mcmhub"
	"open-cluster-management.io/multicloud-operators-subscription/pkg/controller/subscription"
	"open-cluster-management.io/multicloud-operators-subscription/pkg/helmrelease/controller/helmrelease"
	placementrule "open-cluster-management.io/multicloud-operators-subscription/pkg/placementrule/controller"
	"open-cluster-management.io/multicloud-operators-subscription/pkg/subscriber"
	"open-cluster-management.io/multicloud-operators-subscription/pkg/synchronizer"
	ctrl "sigs.k8s.io/controller-runtime"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// syncSeconds is the default of --sync-interval.
const syncSeconds = 60

func main() {
	ctrl.SetLogger(klog.Background())
	config := ctrl.GetConfigOrDie()
	config.QPS, config.Burst = 100, 200
	mgr, err := ctrl.NewManager(config, ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	must(err)
	scheme := mgr.GetScheme()
	must(errors.Join(apis.AddToScheme(scheme), ansible.AddToScheme(scheme), clusterv1.Install(scheme), workv1.Install(scheme), addonv1alpha1.Install(scheme)))
	switch len(os.Args) {
	case 1:
		must(errors.Join(mcmhub.Add(mgr), placementrule.AddToManager(mgr)))
	case 3:
		addAgent(mgr, os.Args[1], os.Args[2])
	default:
		log.Fatal("usage: subscription [CLUSTER HUB-KUBECONFIG]")
	}
	must(mgr.Start(ctrl.SetupSignalHandler()))
}

func addAgent(mgr ctrl.Manager, cluster, hubKubeconfig string) {
	hub, err := clientcmd.BuildConfigFromFlags("", hubKubeconfig)
	must(err)
	id := &types.NamespacedName{Namespace: cluster, Name: cluster}
	must(synchronizer.AddToManager(mgr, hub, id, syncSeconds, false, false))
	must(subscriber.AddToManager(mgr, hub, id, syncSeconds, false, false))
	must(errors.Join(helmrelease.Add(configCopier{mgr}), subscription.Add(mgr, hub, id, false)))
}

// configCopier gives each Helm release a client configuration of its own. Helm writes the API path into the one that it
// gets, so of two installs at once, one can ask for a core kind under /apis, fail, and uninstall what it has made.
type configCopier struct{ ctrl.Manager }

func (c configCopier) GetConfig() *rest.Config { return rest.CopyConfig(c.Manager.GetConfig()) }

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
