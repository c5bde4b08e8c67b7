package install

import (
	"errors"
	"io/fs"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/failover-cleanup/failover-cleanup/manifests"
)

// The embedded kustomizations.
const (
	baseFolder     = "/"
	approverFolder = "/verify-approver"
)

// shippedObjects builds one of them, in the order of its resources.
func shippedObjects(folder string) ([]*unstructured.Unstructured, error) {
	files := filesys.MakeFsInMemory()
	err := fs.WalkDir(manifests.Files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := manifests.Files.ReadFile(path)
		return errors.Join(err, files.WriteFile("/"+path, data))
	})
	if err != nil {
		return nil, err
	}
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, folder)
	if err != nil {
		return nil, err
	}
	var objects []*unstructured.Unstructured
	for _, resource := range built.Resources() {
		o := &unstructured.Unstructured{}
		data, err := resource.MarshalJSON()
		if err = errors.Join(err, o.UnmarshalJSON(data)); err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
}
