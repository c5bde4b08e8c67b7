package sandbox

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/failover-cleanup/failover-cleanup/test/audit"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/process"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const (
	startTimeout = 90 * time.Second
	pollInterval = 100 * time.Millisecond
)

// Cluster is a real kube-apiserver and kube-controller-manager, with stand-ins for its nodes.
type Cluster struct {
	*kube.API
	Name string
	// Dir holds its logs.
	Dir        string
	Kubeconfig string
	Kubelet    *standin.Kubelet

	sandbox   *Sandbox
	port      string
	admin     *rest.Config
	authority *authority
	// life ends when the cluster is stopped, and link when it loses its hub too.
	life, link  context.Context
	end, unlink context.CancelFunc
	// stopKlusterlet is set while the real one runs, which outlives its hub.
	stopKlusterlet func()
	supervisors    sync.WaitGroup
	mutex          sync.Mutex
	processes      map[string]*process.Process
}

// newCluster prepares a cluster whose data stands in etcd under its own id.
func (s *Sandbox) newCluster(name, id string) (*Cluster, error) {
	c := &Cluster{
		Name: name, Dir: filepath.Join(s.Dir, id), Kubeconfig: filepath.Join(s.Dir, name+".kubeconfig"), sandbox: s, port: process.FreePort(),
		processes: map[string]*process.Process{}, end: func() {}, unlink: func() {},
	}
	var err error
	if c.authority, err = newAuthority(c.Dir); err != nil {
		return nil, err
	}
	c.admin = c.configFor(audit.Administrator)
	return c, kube.WriteKubeconfig(c.Kubeconfig, name, c.admin, "")
}

// Process gives one of the cluster's real programs, by the name of its log.
func (c *Cluster) Process(name string) *process.Process {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.processes[name]
}

// run starts a program that lives as long as the cluster, in place of any earlier one of that name.
func (c *Cluster) run(ctx context.Context, name string, program programs.Program, env []string, args ...string) error {
	path, err := program.Path(ctx)
	if err != nil {
		return err
	}
	return c.Replace(name, process.Spec{Path: path, Args: args, Env: append(env, "HOME="+c.Dir), Log: filepath.Join(c.Dir, name+".log")})
}

// Replace runs a program in place of the one of that name.
func (c *Cluster) Replace(name string, spec process.Spec) error {
	if earlier := c.Process(name); earlier != nil {
		earlier.Kill()
	}
	started, err := process.Start(spec)
	if err != nil {
		return fmt.Errorf("starting %s: %w", name, err)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.processes[name] = started
	return nil
}

func (c *Cluster) isHub() bool { return c.Name == audit.Hub }

func (c *Cluster) file(name string) string { return filepath.Join(c.Dir, name) }

// startAPIServer enforces the rules on owner references that OpenShift does.
func (c *Cluster) startAPIServer(ctx context.Context, flags ...string) error {
	c.life, c.end = context.WithCancel(c.sandbox.life)
	err := c.run(ctx, "kube-apiserver", programs.APIServer, []string{"GOGC=200"}, append(flags,
		"--etcd-servers="+c.sandbox.etcdURL, "--etcd-prefix=/"+filepath.Base(c.Dir), "--bind-address=127.0.0.1", "--secure-port="+c.port,
		"--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.96.0.0/16",
		"--tls-cert-file="+c.file("tls.crt"), "--tls-private-key-file="+c.file("tls.key"), "--client-ca-file="+c.file("ca.crt"),
		"--service-account-issuer=https://sandbox.invalid", "--service-account-key-file="+c.file("tls.key"),
		"--service-account-signing-key-file="+c.file("tls.key"), "--authorization-mode=RBAC",
		"--enable-admission-plugins=OwnerReferencesPermissionEnforcement", "--profiling=false", "--enable-priority-and-fairness=false")...)
	if err != nil {
		return err
	}
	server, err := discovery.NewDiscoveryClientForConfig(c.admin)
	if err != nil {
		return err
	}
	err = c.await(ctx, "kube-apiserver", func(ctx context.Context) error { return server.RESTClient().Get().AbsPath("/readyz").Do(ctx).Error() })
	if err != nil {
		return err
	}
	c.API, err = kube.Connect(c.life, c.admin)
	return err
}

// startAuditedAPIServer is startAPIServer for a cluster of the fleet.
func (c *Cluster) startAuditedAPIServer(ctx context.Context) error {
	flags, err := c.startAudit()
	if err != nil {
		return err
	}
	if err := c.startAPIServer(ctx, flags...); err != nil {
		return err
	}
	return c.ApplyYAML(ctx, audit.Admission)
}

// await fails early, with its log, if the program ends.
func (c *Cluster) await(ctx context.Context, program string, ready func(context.Context) error) error {
	var last error
	err := wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(ctx context.Context) (bool, error) {
		if p := c.Process(program); p.Exited() {
			return false, fmt.Errorf("it ended:\n%s", p.Tail())
		}
		last = ready(ctx)
		return last == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for %s on %s (%w): %w", program, c.Name, last, err)
	}
	return nil
}

// startControllers comes after the CRDs, which the garbage collector would otherwise not know for 30 s.
func (c *Cluster) startControllers(ctx context.Context) error {
	c.Kubelet = &standin.Kubelet{API: c.As("kubelet"), Binary: c.sandbox.Binary, Dir: c.Dir}
	c.Kubelet.Start(c.life)
	return c.run(ctx, "kube-controller-manager", programs.ControllerManager, []string{"GOGC=200"},
		"--kubeconfig="+c.Kubeconfig, "--use-service-account-credentials", "--leader-elect=false", "--secure-port=0", "--kube-api-qps=500", "--kube-api-burst=1000",
		"--controllers=garbagecollector,namespace,serviceaccount,deployment,replicaset,statefulset,job,csrsigning,clusterrole-aggregation,"+
			"pvc-protection,pv-protection,persistentvolume-binder",
		"--cluster-signing-cert-file="+c.file("ca.crt"), "--cluster-signing-key-file="+c.file("ca.key"))
}

// Lose kills everything at once, as a disaster does. The cluster's data stays in etcd.
func (c *Cluster) Lose() {
	c.unlink()
	c.end()
	c.supervisors.Wait()
	c.stopKlusterlet = nil
	var all []*process.Process
	if c.Kubelet != nil {
		for _, container := range c.Kubelet.Containers() {
			all = append(all, container.Process)
		}
	}
	c.mutex.Lock()
	all = slices.AppendSeq(all, maps.Values(c.processes))
	clear(c.processes)
	c.mutex.Unlock()
	for _, p := range all {
		p.Kill()
	}
}

// Start starts a managed cluster, or starts it again with all that it held.
func (c *Cluster) Start(ctx context.Context) error {
	if err := c.startAuditedAPIServer(ctx); err != nil {
		return err
	}
	err := errors.Join(c.InstallCRDs(ctx, PolicyCRD, configPolicyCRD), c.sandbox.ocm.installKlusterlet(ctx, c),
		c.ApplyYAML(ctx, Namespace("open-cluster-management-agent-addon")))
	if err != nil {
		return err
	}
	if err := c.startRamen(ctx); err != nil {
		return err
	}
	if err := c.startParts(ctx); err != nil {
		return err
	}
	return c.startControllers(ctx)
}

// Run runs kubectl or clusteradm against the cluster, and gives its output.
func (c *Cluster) Run(ctx context.Context, program programs.Program, args ...string) (string, error) {
	path, err := program.Path(ctx)
	if err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, path, args...)
	var stderr strings.Builder
	cmd.Env, cmd.Stderr = []string{"KUBECONFIG=" + c.Kubeconfig, "HOME=" + c.Dir}, &stderr
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", program.Name, strings.Join(args, " "), err, stderr.String())
	}
	return string(out), err
}
