package main

import (
	"archive/tar"
	"errors"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	imagename "github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// compilerStandIn writes, as the binary, what it was asked to build for. The real one would take minutes for each.
const compilerStandIn = `#!/bin/sh
while [ "$1" != -o ]; do shift; done
printf '%s' "$GOOS/$GOARCH cgo=$CGO_ENABLED" > "$2"
`

func TestTheImageIsStaticAndNotRootForEachArchitecturePushedOrArchived(t *testing.T) {
	t.Chdir("..")
	tools := t.TempDir()
	if err := os.WriteFile(filepath.Join(tools, "go"), []byte(compilerStandIn), 0o700); err != nil { //nolint:gosec // It is a program.
		t.Fatal(err)
	}
	t.Setenv("PATH", tools+string(filepath.ListSeparator)+os.Getenv("PATH"))
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	r, target := release{version: "v0.0.0-test", out: t.TempDir()}, strings.TrimPrefix(server.URL, "http://")+"/dr/failover-cleanup:test"
	if err := errors.Join(r.image(t.Context(), target), r.image(t.Context(), "")); err != nil {
		t.Fatal(err)
	}
	reference := must(imagename.ParseReference(target))
	for _, architecture := range []string{"amd64", "arm64", "ppc64le", "s390x"} {
		image := must(remote.Image(reference, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: architecture})))
		config, files := must(image.ConfigFile()).Config, tar.NewReader(mutate.Extract(image))
		header := must(files.Next())
		binary := string(must(io.ReadAll(files)))
		if config.User != "65532:65532" || config.Entrypoint[0] != "/"+header.Name || header.Mode != 0o755 || binary != "linux/"+architecture+" cgo=0" {
			t.Errorf("%s: %+v holds %s for %s", architecture, config, header.Name, binary)
		}
	}

	must(exec.CommandContext(t.Context(), "tar", "-C", r.out, "-xf", filepath.Join(r.out, name+"-image.tar")).Output())
	archived := must(must(layout.ImageIndexFromPath(r.out)).IndexManifest()).Manifests[0].Digest
	if pushed := must(remote.Head(reference)).Digest; archived != pushed {
		t.Errorf("the archive holds %s, and the registry %s", archived, pushed)
	}
}
