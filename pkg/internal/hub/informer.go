package hub

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
)

const pageSize = 250

// newInformer lists in pages, and trims each as it comes. A usual informer is sent the whole list at once, and holds
// it untrimmed, which on a large hub takes more memory than all else.
func newInformer(source toolscache.ListerWatcher, kind runtime.Object, resync time.Duration, indexers toolscache.Indexers) toolscache.SharedIndexInformer {
	server := toolscache.ToListerWatcherWithContext(source)
	return toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		WatchFuncWithContext: server.WatchWithContext,
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			// With a version, the API server may ignore the limit.
			options.ResourceVersion, options.Limit = "", pageSize
			page, err := server.ListWithContext(ctx, options)
			if err != nil {
				return nil, err
			}
			return page, meta.EachListItem(page, func(o runtime.Object) error {
				_, err := trim(o)
				return err
			})
		},
	}, kind, resync, indexers)
}

func trim(in any) (any, error) {
	if o, ok := in.(metav1.Object); ok {
		index.Trim(o)
	}
	return in, nil
}
