package ocm

import (
	"cmp"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// DefaultEviction is how long a work agent leaves what a lost hub delivered, counted from reaching a new hub.
const DefaultEviction = time.Hour

// Where that period is set: on an ACM hub for all its clusters, and on each cluster for itself.
var (
	KlusterletConfigKind = schema.GroupVersionKind{Group: "config.open-cluster-management.io", Version: "v1alpha1", Kind: "KlusterletConfig"}
	KlusterletKind       = schema.GroupKind{Group: "operator.open-cluster-management.io", Kind: "Klusterlet"}
)

// GlobalKlusterletConfig names the KlusterletConfig that applies to every cluster.
const GlobalKlusterletConfig = "global"

// EvictionSettings reads that period from either kind.
type EvictionSettings struct {
	Spec struct {
		evictionPeriod
		Work evictionPeriod `json:"workConfiguration"`
	} `json:"spec"`
}

type evictionPeriod struct {
	Period string `json:"appliedManifestWorkEvictionGracePeriod"`
}

// Lengthened reports whether the period is longer than the default.
func (s EvictionSettings) Lengthened() bool {
	text := cmp.Or(s.Spec.Period, s.Spec.Work.Period)
	period, _ := time.ParseDuration(text)
	return text == "INFINITE" || period > DefaultEviction
}
