// Package programs builds the real programs that the sandbox runs, from the modules pinned in the folders beside it.
// Each is built once, into the user's cache.
package programs

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Program is a main package in one of the pinned modules.
type Program struct {
	Name, module, pkg string
	// minutes is about how long a first build takes on two cores.
	minutes int
}

// The programs.
var (
	ArgoCD             = Program{"argocd", "argocd", "./argocd", 6}
	Redis              = Program{"redis", "argocd", "./redis", 1}
	Etcd               = Program{"etcd", "argocd", "go.etcd.io/etcd/server/v3", 1}
	APIServer          = Program{"kube-apiserver", "argocd", "k8s.io/kubernetes/cmd/kube-apiserver", 2}
	ControllerManager  = Program{"kube-controller-manager", "argocd", "k8s.io/kubernetes/cmd/kube-controller-manager", 2}
	Kubectl            = Program{"kubectl", "argocd", "k8s.io/kubernetes/cmd/kubectl", 1}
	Propagator         = Program{"governance-policy-propagator", "policy", "open-cluster-management.io/governance-policy-propagator", 2}
	PolicyFramework    = Program{"governance-policy-framework-addon", "policy", "open-cluster-management.io/governance-policy-framework-addon", 1}
	ConfigPolicy       = Program{"config-policy-controller", "policy", "open-cluster-management.io/config-policy-controller", 1}
	Clusteradm         = Program{"clusteradm", "policy", "./clusteradm", 1}
	Helm               = Program{"helm", "argocd", "helm.sh/helm/v3/cmd/helm", 1}
	Kustomize          = Program{"kustomize", "argocd", "sigs.k8s.io/kustomize/kustomize/v5", 1}
	Subscription       = Program{"subscription", "subscription", ".", 3}
	SnapshotController = Program{"snapshot-controller", "snapshotter", "github.com/kubernetes-csi/external-snapshotter/v8/cmd/snapshot-controller", 1}
	ControllerGen      = Program{"controller-gen", "tools", "sigs.k8s.io/controller-tools/cmd/controller-gen", 1}
)

// Core is what every sandbox runs, in the order that shares most of the compiling.
var Core = []Program{ArgoCD, Redis, Etcd, APIServer, ControllerManager, Kubectl, Clusteradm, ControllerGen}

// Optional programs are built when a scenario first starts them, or by `make programs`.
var Optional = []Program{Helm, Kustomize, Propagator, PolicyFramework, ConfigPolicy, Subscription, SnapshotController}

// Build builds those of the programs that are not in the cache yet.
func Build(ctx context.Context, programs ...Program) error {
	for _, program := range programs {
		if _, err := program.Path(ctx); err != nil {
			return err
		}
	}
	return nil
}

// PromQL evaluates a query on Prometheus's engine. Only the test of the alerts needs it, so it is in neither list.
var PromQL = Program{"promql", "prometheus", ".", 1}

// buildFlags are the Makefile's GOFLAGS. A package that is compiled with other flags is compiled again.
const buildFlags = "-trimpath -buildvcs=false -gcflags=all=-dwarf=false"

// Without a version, Kubernetes programs report one that clients cannot parse. This is the one that argocd/go.mod pins.
const linkFlags = "-s -X k8s.io/component-base/version.gitVersion=v1.33.1 -X k8s.io/component-base/version.gitMajor=1 " +
	"-X k8s.io/component-base/version.gitMinor=33"

// Root gives the top of the checkout.
func Root() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "test", "programs", "programs.go")); err == nil {
			return dir
		}
	}
	panic("the sandbox must be run inside its checkout")
}

// Path gives the program's file, and builds it first if need be.
func (p Program) Path(ctx context.Context) (string, error) {
	if assets := os.Getenv("KUBEBUILDER_ASSETS"); assets != "" && (p == Etcd || strings.HasPrefix(p.Name, "kube")) {
		if ready, err := exec.LookPath(filepath.Join(assets, p.Name)); err == nil {
			return filepath.Abs(ready)
		}
	}
	return Cached(p.module, p.Name, func(target string) error {
		fmt.Fprintf(os.Stderr, "Building %s, once, into %s: up to %d min on two cores… ", p.Name, filepath.Dir(target), p.minutes)
		began := time.Now()
		_, err := Go(ctx, moduleDir(p.module), "build", "-ldflags="+linkFlags, "-o", target, p.pkg)
		fmt.Fprintf(os.Stderr, "%s\n", time.Since(began).Round(time.Second))
		return err
	})
}

func moduleDir(module string) string { return filepath.Join(Root(), "test", "programs", module) }

// Cached gives a file or folder in the user's cache that is keyed by a pinned module's content, and has create make it once.
func Cached(module, name string, create func(target string) error) (string, error) {
	hash := sha256.New()
	files := os.DirFS(moduleDir(module))
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != "go.sum" {
			var data []byte
			data, err = fs.ReadFile(files, path)
			hash.Write(data)
		}
		return err
	})
	cache, cacheErr := os.UserCacheDir()
	dir := filepath.Join(cache, "failover-cleanup", fmt.Sprintf("%s-%x", module, hash.Sum(nil)[:6]))
	if err := errors.Join(err, cacheErr, os.MkdirAll(dir, 0o750)); err != nil {
		return "", err
	}
	target := filepath.Join(dir, name)
	lock, err := os.Create(target + ".lock")
	if err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if _, err := os.Stat(target); err == nil {
		return target, nil
	}
	if err := create(target + ".new"); err != nil {
		return "", fmt.Errorf("making %s: %w", name, err)
	}
	return target, os.Rename(target+".new", target)
}

// Go runs the go command, with no C compiler.
func Go(ctx context.Context, dir string, args ...string) (string, error) {
	return goCommand(ctx, dir, "CGO_ENABLED=0", args...)
}

func goCommand(ctx context.Context, dir, cgo string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "go", args...)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	cmd.Env = append(os.Environ(), cgo, "GOFLAGS="+buildFlags, "GOWORK=off", "GOGC=400")
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, stderr.String())
	}
	return strings.TrimSpace(string(out)), nil
}

// Source gives the folder of a dependency of a pinned module, or with "" of the product.
func Source(ctx context.Context, module, dependency string) (string, error) {
	dir := Root()
	if module != "" {
		dir = moduleDir(module)
	}
	if _, err := Go(ctx, dir, "mod", "download", dependency); err != nil {
		return "", err
	}
	return Go(ctx, dir, "list", "-m", "-f", "{{.Dir}}", dependency)
}

// ProductWithRaceDetector is Product for a build that reports data races in its log. It needs a C compiler.
func ProductWithRaceDetector(ctx context.Context, dir string) (string, error) {
	target := filepath.Join(dir, "failover-cleanup")
	_, err := goCommand(ctx, Root(), "CGO_ENABLED=1", "build", "-race", "-o", target, "./cmd/failover-cleanup")
	return target, err
}

// Product builds failover-cleanup into a folder, and gives the file.
func Product(ctx context.Context, dir string) (string, error) {
	target := filepath.Join(dir, "failover-cleanup")
	_, err := Go(ctx, Root(), "build", "-ldflags=-s", "-o", target, "./cmd/failover-cleanup")
	return target, err
}
