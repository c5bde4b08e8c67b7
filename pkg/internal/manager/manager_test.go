package manager

import (
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
)

func TestMovesAreHastenedOnlyWithTheSwitchOnAndViewsOnTheHub(t *testing.T) {
	on, reporting := Options{Hasten: true}, Options{Hasten: true}
	reporting.Cleanup.ReportOnly = true
	if !on.hastens(index.Views) || on.hastens(index.Ramen|index.ArgoCD) || (Options{}).hastens(index.Views) || reporting.hastens(index.Views) {
		t.Error("moves are hastened when they should not be, or the reverse")
	}
}
