package e2e

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/programs"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

const pinnedImage = "mirror.example.com/dr/failover-cleanup@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

func byName(f scenario.Fleet, documents string) map[string]*unstructured.Unstructured {
	f.Helper()
	objects, err := kube.Parse(documents)
	f.Must(err)
	named := map[string]*unstructured.Unstructured{}
	for _, o := range objects {
		named[o.GetKind()+" "+o.GetNamespace()+"/"+o.GetName()] = o
	}
	return named
}

func TestInstallPrintsWhatKustomizeBuilds(t *testing.T) {
	f, overlay := beside(t), t.TempDir()
	manifests, err := filepath.Rel(overlay, filepath.Join(programs.Root(), "manifests"))
	name, digest, _ := strings.Cut(pinnedImage, "@")
	f.Must(errors.Join(err, os.WriteFile(filepath.Join(overlay, "kustomization.yaml"),
		fmt.Appendf(nil, "{resources: [%q], images: [{name: failover-cleanup, newName: %s, digest: %q}]}", manifests, name, digest), 0o600)))
	built, printed := byName(f, f.Run(f.Hub, programs.Kubectl, "kustomize", overlay)), byName(f, f.Command("", "install", "--image", pinnedImage).Stdout)
	if diff := cmp.Diff(built, printed); diff != "" || len(printed) < 10 {
		t.Errorf("kustomize and install differ:\n%s", diff)
	}
	for name, o := range byName(f, f.Run(f.Hub, programs.Kubectl, "kustomize", filepath.Join(programs.Root(), "manifests", "monitoring"))) {
		printed[name] = o
	}
	for name, o := range printed {
		f.Must(want(o.GetLabels()["velero.io/exclude-from-backup"] == "true", "%s would be backed up", name))
	}
}

func TestBothPodsPassTheRestrictedProfile(t *testing.T) {
	f, namespace := beside(t), unique("restricted")
	f.Apply(f.Hub, "{apiVersion: v1, kind: Namespace, metadata: {name: "+namespace+", labels: {pod-security.kubernetes.io/enforce: restricted}}}")
	for _, container := range slices.Concat(f.Hub.Kubelet.Containers()[:1], f.East.Kubelet.Containers()) {
		pod := kube.Named(&corev1.Pod{Spec: *container.Pod.Spec.DeepCopy()}, namespace, "probe")
		pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
		f.Eventually("the pod is admitted", func() error { return f.Hub.Create(t.Context(), pod, client.DryRunAll) })
		resources := pod.Spec.Containers[0].Resources
		f.Must(want(pod.Spec.SecurityContext.RunAsUser == nil && len(resources.Requests) == 2 && len(resources.Limits) == 2,
			"%s has a fixed user, or lacks requests or limits", container.Pod.Name))
	}
}

func TestAnUpgradeKeepsWhatItDoesNotName(t *testing.T) {
	f, w := aloneWith(t, spec{Name: unique("upgrade")})
	manager := sandbox.ManagerDeployment()
	install := func(args ...string) string {
		t.Helper()
		result := f.Command("", append([]string{"install"}, args...)...)
		f.Must(want(result.Code == 0, "install %v: %s", args, result.Stderr))
		return result.Stdout
	}
	container := func() corev1.Container {
		manager = sandbox.ManagerDeployment()
		f.Exists(f.Hub, manager)
		return manager.Spec.Template.Spec.Containers[0]
	}
	setArgs := func(args []string) { f.Must(f.SetManagerArgs(context.WithoutCancel(t.Context()), args)) }
	shipped := container()
	// The managers stay stopped through the upgrade, as if someone had stopped them in an emergency.
	f.StopManagers()
	t.Cleanup(func() { install("--image", shipped.Image, "--apply"); setArgs(shipped.Args) })

	contains(t, install("--mode", "manual", "--apply"), "args: removed --mode=automatic", "args: added --mode=manual")
	byHand := slices.Concat(container().Args, []string{"--guard-policies=false", "--expire-after", "48h"})
	setArgs(byHand)

	const upgraded = "failover-cleanup:upgraded"
	change := "containers[manager].image: " + shipped.Image + " -> " + upgraded
	rehearsed := install("--image", upgraded, "--dry-run")
	contains(t, rehearsed, "manager configured (dry run)", change)
	f.Must(want(container().Image == shipped.Image, "a dry run changed the image"))
	applied := install("--image", upgraded, "--apply")
	f.Must(want(applied == strings.ReplaceAll(rehearsed, " (dry run)", "") && strings.Count(applied, "\n  ") == 2,
		"the dry run said:\n%s\nand the upgrade:\n%s", rehearsed, applied))
	if got := container(); got.Image != upgraded || !slices.Equal(got.Args, byHand) || *manager.Spec.Replicas != 0 {
		t.Fatalf("after the upgrade %d managers run %s with %q", *manager.Spec.Replicas, got.Image, got.Args)
	}

	f.RunManager(nil, "--agent-image="+shipped.Image)
	w.Demote()
	w.Await(needsApproval, "ManualMode")
	f.Must(w.Intact(f.East))
	contains(t, f.Command("", "install", "-n", "default", "--apply").Stderr, "the manager runs in namespace failover-cleanup")
}

func run(f scenario.Fleet, dir string, env []string, command ...string) string {
	f.Helper()
	cmd := exec.CommandContext(f.Context(), command[0], command[1:]...)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		f.Fatalf("%v: %v\n%s", command, err, out)
	}
	return string(out)
}

// The package is made from a clone of the last commit, outside the checkout.
func TestThePackageUninstallsSafelyAndInstallsItself(t *testing.T) {
	f, w := aloneWith(t, spec{Name: unique("uninstall")})
	dir := t.TempDir()
	run(f, dir, nil, "git", "clone", "--quiet", "--depth=1", "file://"+programs.Root(), ".")
	run(f, dir, nil, "make", "dist", "VERSION=v0.0.0-test")
	dir = filepath.Join(dir, "dist")
	archive := fmt.Sprintf("failover-cleanup_v0.0.0-test_%s_%s.tar.gz", runtime.GOOS, runtime.GOARCH)
	packed, err := os.ReadFile(filepath.Join(dir, archive))
	checksums, checksumsErr := os.ReadFile(filepath.Join(dir, "checksums.txt"))
	kubectl, kubectlErr := programs.Kubectl.Path(t.Context())
	f.Must(errors.Join(err, checksumsErr, kubectlErr))
	contains(t, string(checksums), fmt.Sprintf("%x  %s", sha256.Sum256(packed), archive))
	run(f, dir, nil, "tar", "-xzf", archive)
	plugin := func(args ...string) string {
		return run(f, dir, []string{"PATH=" + dir, "KUBECONFIG=" + f.Hub.Kubeconfig}, append([]string{kubectl, "failover-cleanup"}, args...)...)
	}
	contains(t, plugin("version"), "v0.0.0-test")
	contains(t, run(f, dir, nil, kubectl, "kustomize", "policies"), "failover-cleanup-no-orphans")
	contains(t, run(f, dir, nil, kubectl, "kustomize", "manifests/monitoring"), "FailoverCleanupNeedsApproval")
	if runtime.GOOS == "linux" {
		binary, err := elf.Open(filepath.Join(dir, "failover-cleanup"))
		f.Must(err)
		f.Must(errors.Join(want(binary.Section(".interp") == nil, "the binary is not static, and the image holds no libraries"), binary.Close()))
	}

	// The worst moment for an uninstall: our decision exists, and the ApplicationSet owns the old copy.
	t.Run("with a clean-up half done", func(t *testing.T) {
		f := fleetAsItIs(t)
		f.StopManagers()
		proxy := f.NewProxy()
		crashed := at(proxy, w, beforeDeleting, f.RunManager(proxy.Config).Kill)
		w.Demote()
		await(f, "the manager has stopped", crashed)
		f.Must(want(len(w.Decisions()) == 2, "our decision does not exist"))

		plugin("uninstall")
		f.Must(errors.Join(w.NothingOfOurs(), w.Intact(f.East), want(!w.Seen.Cascaded(), "a cascade began")))
		f.AwaitNoAgent(f.East)
		f.AwaitNoAgent(f.West)
		f.Eventually("all that install made is gone", func() (err error) {
			for name, o := range byName(f, plugin("install")) {
				err = errors.Join(err, want(!f.Exists(f.Hub, o), "%s is there", name))
			}
			return err
		})
		plugin("uninstall")

		contains(t, f.Command("", "install", "--apply").Stderr, "--apply needs --image")
		contains(t, plugin("install", "--image", "failover-cleanup:latest", "--dry-run"), "failover-cleanup-manager created (dry run)")
		checkout := f.Binary()
		f.UseBinary(filepath.Join(dir, "failover-cleanup"))
		w.Cleanup(func() { f.UseBinary(checkout) })
		contains(t, plugin("install", "--image", "failover-cleanup:latest", "--apply"), "deployment failover-cleanup/failover-cleanup-manager created")
		f.Leader()
		again := plugin("install", "--image", "failover-cleanup:latest", "--apply")
		f.Must(want(strings.Count(again, "\n") == strings.Count(again, " unchanged\n"), "applying twice changed something:\n%s", again))
	})
	f.Enable(f.East, f.West)
	w.AwaitCleaned(byDecision)
	contains(t, fmt.Sprint(logLines(t, f.Leader().Log, "Starting", "version")), "v0.0.0-test")
	t.Cleanup(func() { f.Must(f.TuneManagers(context.WithoutCancel(t.Context()))) })
	moved := f.Workload(spec{Name: unique("packed"), Version: f.NewestRamen(), Set: neverPolls}).Deploy()
	t.Cleanup(moved.Forget)
	moved.Relocate(f.West)
	moved.AwaitMoveFinished(ramenv1.ActionRelocate)
	contains(t, plugin("moves", moved.Name), "Relocate from east to west, Finished")
	if !soak {
		return
	}

	f.Use(sandbox.PullModel, sandbox.Subscriptions)
	for kind, s := range map[string]spec{"the pull model": {Pull: true}, "a Subscription": {Subscribed: &subscribed{}}, "a discovered application": approvedDiscovered} {
		t.Run("and cleans up after "+kind, func(t *testing.T) {
			s.Name = unique("packed")
			t.Parallel()
			f.In(t).Stranded(s).Release().AwaitCleanedByAgent()
		})
	}
}
