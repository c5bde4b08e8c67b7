package keeper

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent/cache"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// maxManifestBytes leaves room, under etcd's limit on one object, for the escapes of JSON.
const maxManifestBytes = 1 << 20

// saveManifests saves them once for each list of objects. An error is worth another try.
func (s *stock) saveManifests(ctx context.Context, request *v1alpha1.KeepRequest) (*v1alpha1.KeptManifests, error) {
	parts := []string{request.Spec.Episode, request.Spec.Record}
	for _, o := range request.Spec.Objects {
		parts = append(parts, string(o.UID))
	}
	name := kept.Name(parts...)
	copies, err := s.copies()
	for _, saved := range copies {
		if saved.Name == name {
			return &v1alpha1.KeptManifests{Name: name, Until: kept.Expiry(&saved)}, nil
		}
	}
	saved := &v1alpha1.SavedCopy{ObjectMeta: kept.Meta(&request.Spec, "", name, s.now)}
	saved.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("SavedCopy"))
	if err == nil {
		saved.Manifests, err = s.manifestsOf(ctx, request.Spec.Objects)
	}
	if err == nil {
		err = s.create(ctx, kept.SavedCopies, saved)
	}
	if errors.As(err, &miss{}) || isRefusal(err) || apierrors.IsNotFound(err) {
		s.wakeIn(retryInterval)
		return &v1alpha1.KeptManifests{Why: phrase.Clip(phrase.Plain(cache.StableMessage(err)), 1000)}, nil
	}
	return &v1alpha1.KeptManifests{Name: name, Until: kept.Expiry(saved)}, err
}

// manifestsOf lists each kind once in each namespace. An object that has gone meanwhile needs no saving.
func (s *stock) manifestsOf(ctx context.Context, objects []v1alpha1.Target) (string, error) {
	type place struct {
		kind      schema.GroupKind
		namespace string
	}
	var stream strings.Builder
	wanted, read := sets.New[types.UID](), sets.New[place]()
	for _, o := range objects {
		wanted.Insert(o.UID)
	}
	for _, o := range objects {
		at := place{kind: kube.KindOf(o.Resource), namespace: o.Namespace}
		if read.Has(at) {
			continue
		}
		resource, served := s.watched.ResourceOf(at.kind)
		if read.Insert(at); !served {
			return "", errNotYet
		}
		found, err := s.cluster.Resource(resource).Namespace(at.namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return "", err
		}
		for i := range found.Items {
			if item := &found.Items[i]; wanted.Has(item.GetUID()) {
				kept.MakePortable(item)
				manifest, err := yaml.Marshal(item.Object)
				if err != nil {
					return "", err
				}
				stream.WriteString("---\n" + string(manifest))
			}
		}
		if stream.Len() > maxManifestBytes {
			return "", miss{why: fmt.Sprintf("they take more than the %d MiB that one object holds; save them with kubectl", maxManifestBytes>>20)}
		}
	}
	return stream.String(), nil
}
