package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// kubectl finds a plugin by this name, and its completion by the other.
const (
	plugin           = "kubectl-failover_cleanup"
	pluginCompletion = "#!/bin/sh\nexec kubectl failover-cleanup __complete \"$@\"\n"
)

type file struct {
	name string
	mode int64
	data []byte
	// link makes it a hard link to that file.
	link string
}

// tarOf gives the same bytes for the same files, since it records no time and no owner.
func tarOf(files []file) ([]byte, error) {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, f := range files {
		header := &tar.Header{Name: f.name, Mode: f.mode, Size: int64(len(f.data)), Linkname: f.link}
		if f.link != "" {
			header.Typeflag = tar.TypeLink
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

func (r release) dist(ctx context.Context, platforms []string) error {
	var checksums strings.Builder
	for _, platform := range platforms {
		system, architecture, ok := strings.Cut(platform, "/")
		if !ok {
			return fmt.Errorf("the platform %q is not os/arch", platform)
		}
		packed, err := r.pack(ctx, system, architecture)
		if err != nil {
			return err
		}
		archive := fmt.Sprintf("%s_%s_%s_%s.tar.gz", name, r.version, system, architecture)
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(packed), archive)
		if err := r.write(archive, packed); err != nil {
			return err
		}
	}
	return r.write("checksums.txt", []byte(checksums.String()))
}

func (r release) pack(ctx context.Context, system, architecture string) ([]byte, error) {
	binary, err := r.compile(ctx, system, architecture)
	licence, licenceErr := os.ReadFile("LICENSE")
	optional, optionalErr := optionalManifests()
	if err := errors.Join(err, licenceErr, optionalErr); err != nil {
		return nil, err
	}
	suffix := map[string]string{"windows": ".exe"}[system]
	files, err := tarOf(append([]file{
		{name: name + suffix, mode: 0o755, data: binary},
		{name: plugin + suffix, mode: 0o755, link: name + suffix},
		{name: "kubectl_complete-failover_cleanup", mode: 0o755, data: []byte(pluginCompletion)},
		{name: "LICENSE", mode: 0o644, data: licence},
	}, optional...))
	var packed bytes.Buffer
	compressor := gzip.NewWriter(&packed)
	_, writeErr := compressor.Write(files)
	err = errors.Join(err, writeErr, compressor.Close())
	return packed.Bytes(), err
}

// optionalManifests gives the Policies and the alerts, which the binary does not install.
func optionalManifests() (files []file, err error) {
	for _, folder := range []string{"policies", "manifests/monitoring"} {
		names, _ := fs.Glob(os.DirFS("."), folder+"/*.yaml")
		for _, name := range names {
			data, readErr := os.ReadFile(name)
			files, err = append(files, file{name: name, mode: 0o644, data: data}), errors.Join(err, readErr)
		}
	}
	return files, err
}
