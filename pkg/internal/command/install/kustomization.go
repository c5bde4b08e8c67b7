package install

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/manifests"
)

// readKustomization understands just what our own kustomization uses. A test compares the result with kubectl's.
func readKustomization() ([]*unstructured.Unstructured, error) {
	var kustomization struct {
		Resources []string
		Labels    []struct{ Pairs map[string]string }
	}
	data, err := manifests.Files.ReadFile("kustomization.yaml")
	if err = errors.Join(err, yaml.Unmarshal(data, &kustomization)); err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, path := range kustomization.Resources {
		if objects, err = appendFile(objects, path); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	for _, o := range objects {
		labels := maps.Clone(kustomization.Labels[0].Pairs)
		maps.Copy(labels, o.GetLabels())
		o.SetLabels(labels)
	}
	return objects, nil
}

func appendFile(objects []*unstructured.Unstructured, path string) ([]*unstructured.Unstructured, error) {
	data, err := manifests.Files.ReadFile(path)
	for documents := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(data))); err == nil; {
		var document []byte
		if document, err = documents.Read(); errors.Is(err, io.EOF) {
			return objects, nil
		}
		o := &unstructured.Unstructured{}
		err = errors.Join(err, utilyaml.Unmarshal(document, o))
		objects = append(objects, o)
	}
	return nil, err
}
