package addon

import (
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	certificatesinformers "k8s.io/client-go/informers/certificates/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// requestInformer hands out copies of the certificate requests. The framework approves the object that it is given,
// in place: if that write then failed, the cache would say Approved, and nothing would try again.
type requestInformer struct{ cache.SharedIndexInformer }

func newRequestInformer(client kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
	return requestInformer{certificatesinformers.NewFilteredCertificateSigningRequestInformer(client, resync, nil, labelled)}
}

func (i requestInformer) GetIndexer() cache.Indexer {
	return copyingIndexer{i.SharedIndexInformer.GetIndexer()}
}

type copyingIndexer struct{ cache.Indexer }

func (i copyingIndexer) GetByKey(key string) (item any, exists bool, err error) {
	if item, exists, err = i.Indexer.GetByKey(key); exists {
		item = item.(runtime.Object).DeepCopyObject()
	}
	return item, exists, err
}
