package ramen

import (
	ramenv1 "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"
)

// Unprotected reports that Ramen says the workload is not being replicated. Older versions do not say.
func Unprotected(drpc *DRPC) bool {
	return meta.IsStatusConditionFalse(drpc.Status.Conditions, ramenv1.ConditionProtected)
}
