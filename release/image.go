package main

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	imagename "github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// architectures are Ramen's three, and arm64.
var architectures = []string{"amd64", "arm64", "ppc64le", "s390x"}

// image builds an index of images that hold the binary and its licence, and nothing else.
func (r release) image(ctx context.Context, push string) error {
	var target imagename.Reference
	if push != "" {
		var err error
		if target, err = imagename.ParseReference(push, imagename.StrictValidation); err != nil {
			return fmt.Errorf("IMAGE must be registry/name:tag: %w", err)
		}
	}
	var index v1.ImageIndex = empty.Index
	for _, architecture := range architectures {
		image, err := r.imageFor(ctx, architecture)
		if err != nil {
			return err
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add: image, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: architecture}},
		})
	}
	if target == nil {
		return r.archive(index)
	}
	if err := remote.WriteIndex(target, index, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return fmt.Errorf("pushing %s: %w", target, err)
	}
	digest, err := index.Digest()
	fmt.Println(target.Context().Digest(digest.String()))
	return err
}

func (r release) imageFor(ctx context.Context, architecture string) (v1.Image, error) {
	binary, err := r.compile(ctx, "linux", architecture)
	licence, licenceErr := os.ReadFile("LICENSE")
	if err := errors.Join(err, licenceErr); err != nil {
		return nil, err
	}
	files, err := tarOf([]file{{name: name, mode: 0o755, data: binary}, {name: "LICENSE", mode: 0o644, data: licence}})
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(files)), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err := mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: architecture, RootFS: v1.RootFS{Type: "layers"}, Config: v1.Config{
		// The user is a number, so that a kubelet can tell that it is not root. OpenShift replaces it.
		User: "65532:65532", Entrypoint: []string{"/" + name},
		Labels: map[string]string{"org.opencontainers.image.version": r.version, "org.opencontainers.image.licenses": "Apache-2.0"},
	}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// archive writes an OCI archive, which skopeo and podman read.
func (r release) archive(index v1.ImageIndex) error {
	dir, err := os.MkdirTemp("", name)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	err = errors.Join(path.AppendIndex(index, layout.WithAnnotations(map[string]string{"org.opencontainers.image.ref.name": r.version})),
		archive.AddFS(os.DirFS(dir)), archive.Close())
	if err != nil {
		return err
	}
	return r.write(name+"-image.tar", out.Bytes())
}
