package scan

import (
	"os"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

func TestWhatTheProjectHidesFromArgoCDIsNotListed(t *testing.T) {
	data, err := os.ReadFile("../../../../test/cases/bystander/hub.yaml")
	if err != nil {
		t.Fatal(err)
	}
	hub := strings.NewReader(strings.Replace(string(data), "namespace: '*'", "namespace: shop", 1))
	result, err := Run(t.Context(), snapshot.Stream{In: hub}, map[string]snapshot.Source{"east": snapshot.Path("../../../../test/cases/bystander/east.yaml")})
	if err != nil || len(result.Workloads) != 1 || result.Workloads[0].Verdict != "Ready" || len(result.Workloads[0].Resources) != 2 {
		t.Errorf("got %+v, %v", result, err)
	}
}
