package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const ramenNamespace = "ramen-system"

// By default Ramen's health and metrics listen on every address, and the hub's operator installs the others through OLM.
const ramenConfig = `
apiVersion: ramendr.openshift.io/v1alpha1
kind: RamenConfig
ramenControllerType: %s
health: {healthProbeBindAddress: '%s'}
metrics: {bindAddress: '0'}
leaderElection: {leaderElect: false}
maxConcurrentReconciles: 8
drClusterOperator: {deploymentAutomationEnabled: false, s3SecretDistributionEnabled: false}
ramenOpsNamespace: ` + OpsNamespace + `
multiNamespace: {FeatureEnabled: true, volsyncSupported: true}
kubeObjectProtection: {veleroNamespaceName: velero}
volSync: {destinationCopyMethod: Direct}
s3StoreProfiles:
- {s3ProfileName: s3, s3Bucket: ramen, s3Region: sandbox, s3CompatibleEndpoint: 'http://%s', s3SecretRef: {name: s3}}
`

const ramenSettings = `
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {ramen_manager_config.yaml: %q}}
---
{apiVersion: v1, kind: Secret, metadata: {name: s3}, stringData: {AWS_ACCESS_KEY_ID: sandbox, AWS_SECRET_ACCESS_KEY: sandbox}}
`

const drCluster = `
---
{apiVersion: ramendr.openshift.io/v1alpha1, kind: DRCluster, metadata: {name: %[1]s}, spec: {region: %[1]s, s3ProfileName: s3}}
`

const ramenStorage = `
apiVersion: replication.storage.openshift.io/v1alpha1
kind: VolumeReplicationClass
metadata:
  name: rbd-5m
  labels: {ramendr.openshift.io/storageid: rbd-%[1]s, ramendr.openshift.io/replicationid: east-west}
spec: {provisioner: ` + standin.Provisioner + `, parameters: {schedulingInterval: 5m}}
---
{apiVersion: cluster.open-cluster-management.io/v1alpha1, kind: ClusterClaim, metadata: {name: id.k8s.io}, spec: {value: id-%[1]s}}
`

// startHub gives every hub the DRClusters, which a restore would bring.
func (r *realRamen) startHub(ctx context.Context, hub *Cluster) error {
	if err := hub.ApplyYAML(ctx, fmt.Sprintf(drCluster, "east")+fmt.Sprintf(drCluster, "west")); err != nil {
		return err
	}
	return r.start(ctx, hub, r.hub)
}

func (r *realRamen) startCluster(ctx context.Context, c *Cluster, store *standin.S3) error {
	if err := c.ApplyCRDs(ctx, r.cluster.crds); err != nil {
		return err
	}
	if err := c.ApplyYAML(ctx, fmt.Sprintf(ramenStorage, c.Name)+Namespace("velero")); err != nil {
		return err
	}
	if err := r.start(ctx, c, r.cluster); err != nil {
		return err
	}
	c.driver("storage").StartMirroring(c.life)
	standin.Velero{Cluster: c.As("velero"), Store: store}.Start(c.life)
	return nil
}

// start runs the operator as its own service account. Older Ramen reads its role from a file, newer from the environment.
func (r *realRamen) start(ctx context.Context, c *Cluster, operator ramenOperator) error {
	health, configFile, kubeconfig := process.FreeAddress(), c.file("ramen.yaml"), c.file("ramen.kubeconfig")
	config := fmt.Sprintf(ramenConfig, operator.controllerType, health, r.s3)
	if err := operator.install(ctx, c, config); err != nil {
		return err
	}
	account, err := standin.AsServiceAccount(ctx, c.API, ramenNamespace, operator.name)
	if err != nil {
		return err
	}
	if err := errors.Join(kube.WriteKubeconfig(kubeconfig, c.Name, account, ramenNamespace), os.WriteFile(configFile, []byte(config), 0o600)); err != nil {
		return err
	}
	spec := process.Spec{
		Path: r.program, Log: c.file("ramen.log"), Args: []string{"--kubeconfig=" + kubeconfig, "--config=" + configFile, "--zap-log-level=info"},
		Env: []string{"HOME=" + c.Dir, "POD_NAMESPACE=" + ramenNamespace, "RAMEN_CONTROLLER_TYPE=" + operator.controllerType, "AWS_EC2_METADATA_DISABLED=true"},
	}
	if err := c.Replace("ramen", spec); err != nil {
		return err
	}
	if err := c.await(ctx, "ramen", listening(health)); err != nil {
		return err
	}
	// Older Ramen's workers share a map without a lock, so it can crash while it reconciles many VRGs.
	c.supervise("ramen", spec, kubeconfig)
	return nil
}

// install names the account and the namespace as Ramen's kustomization does, and leaves the rules as they are.
func (o ramenOperator) install(ctx context.Context, c *Cluster, config string) error {
	rbac := strings.NewReplacer("namespace: system", "namespace: "+ramenNamespace, "name: operator\n", "name: "+o.name+"\n").Replace(o.rbac)
	objects, err := kube.Parse(Namespace(ramenNamespace) + rbac + fmt.Sprintf(ramenSettings, o.name+"-config", config))
	if err != nil {
		return err
	}
	for _, object := range objects {
		if namespaced, _ := c.IsObjectNamespaced(object); namespaced && object.GetNamespace() == "" {
			object.SetNamespace(ramenNamespace)
		}
	}
	return c.ApplyAll(ctx, objects...)
}
