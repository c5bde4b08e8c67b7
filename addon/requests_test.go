package addon

import (
	"testing"

	certificatesv1 "k8s.io/api/certificates/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

func TestApprovingACertificateRequestLeavesTheCacheAsItWas(t *testing.T) {
	w, err := newWatches(&rest.Config{Host: "https://hub.invalid"})
	if err != nil {
		t.Fatal(err)
	}
	requests := w.requests.Certificates().V1().CertificateSigningRequests()
	cached := &certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: "addon-east"}}
	if err := requests.Informer().GetStore().Add(cached); err != nil {
		t.Fatal(err)
	}
	given, err := requests.Lister().Get(cached.Name)
	if err != nil {
		t.Fatal(err)
	}
	given.Status.Conditions = []certificatesv1.CertificateSigningRequestCondition{{Type: certificatesv1.CertificateApproved}}
	if len(cached.Status.Conditions) > 0 {
		t.Error("the cache says Approved before the API server does")
	}
}
