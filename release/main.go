// Command release builds what users get: the image, the packages and the command reference. The Makefile calls it.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const name = "failover-cleanup"

type release struct{ version, out string }

func main() {
	var r release
	flag.StringVar(&r.version, "version", "unknown", "the version to stamp")
	flag.StringVar(&r.out, "out", "dist", "the folder to write to")
	push := flag.String("push", "", "where to push the image, in place of writing an archive")
	platforms := flag.String("platforms", "", "what to pack for, as os/arch,… (default: this machine)")
	flag.Parse()

	err := errors.New("usage: release [flags] image|dist|reference")
	switch ctx := context.Background(); flag.Arg(0) {
	case "image":
		err = r.image(ctx, *push)
	case "dist":
		list := strings.Split(cmp.Or(*platforms, runtime.GOOS+"/"+runtime.GOARCH), ",")
		slices.Sort(list)
		err = r.dist(ctx, slices.Compact(list))
	case "reference":
		_, err = os.Stdout.WriteString(reference())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// compile gives the static binary for a platform.
func (r release) compile(ctx context.Context, system, architecture string) ([]byte, error) {
	dir, err := os.MkdirTemp("", name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	fmt.Fprintf(os.Stderr, "Compiling for %s/%s; the first time takes minutes.\n", system, architecture)
	target := filepath.Join(dir, name)
	cmd := exec.CommandContext(ctx, "go", "build", "-trimpath", "-buildvcs=false", "-o", target,
		"-ldflags=-s -X github.com/failover-cleanup/failover-cleanup/pkg/cli.version="+r.version, "./cmd/"+name)
	cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+architecture), os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("compiling for %s/%s: %w", system, architecture, err)
	}
	return os.ReadFile(target)
}

func (r release) write(file string, data []byte) error {
	path := filepath.Join(r.out, file)
	fmt.Println(path)
	return errors.Join(os.MkdirAll(r.out, 0o750), os.WriteFile(path, data, 0o644)) //nolint:gosec // It is made to be handed out.
}
