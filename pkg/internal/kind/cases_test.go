package kind_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/cluster"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/detect/orphans"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/judge"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/ramen"
)

// edits holds, by a case's file, pairs of an old text and a new one.
type edits map[string][]string

// factsOf gives what scan would judge of a case, with these edits.
func factsOf(t *testing.T, name string, changes edits) *judge.Facts {
	t.Helper()
	source := func(file string) snapshot.Source {
		text, err := os.ReadFile("../../../test/cases/" + name + "/" + file + ".yaml")
		edited := strings.NewReplacer(changes[file]...).Replace(string(text))
		if err != nil || len(changes[file]) > 0 && edited == string(text) {
			t.Fatalf("%s was not read and edited: %v", file, err)
		}
		return snapshot.Stream{In: strings.NewReader(edited)}
	}
	hub, err := snapshot.ReadHub(t.Context(), source("hub"), index.Workloads)
	if err != nil {
		t.Fatal(err)
	}
	workloads, gaps := orphans.Derive(hub.View(), index.All[*ramen.DRPC](hub)[0])
	if len(workloads) == 0 {
		t.Fatal(gaps)
	}
	clusters := map[string]*cluster.Cluster{}
	for _, site := range []string{"east", "west"} {
		if clusters[site], _, err = snapshot.ReadCluster(t.Context(), source(site), orphans.InterestIn(workloads[0].Question)); err != nil {
			t.Fatal(err)
		}
	}
	facts := scan.FactsOf(hub.View(), workloads[0], clusters)
	return &facts
}

// outcome sums a verdict up: its reasons, the names of what goes, and the names of what stays.
func outcome(v judge.Verdict) string {
	var reasons, going, staying []string
	for _, reason := range v.Reasons {
		reasons = append(reasons, reason.Reason)
	}
	for _, o := range v.Plan.Delete {
		going = append(going, o.Name)
	}
	for _, ref := range v.Plan.Stay {
		staying = append(staying, ref.Name)
	}
	return fmt.Sprint(reasons, going, staying)
}

// variant is a case with edits, and its outcome.
type variant struct {
	edits edits
	want  string
}

func checkVariants(t *testing.T, caseName string, variants map[string]variant) {
	for name, v := range variants {
		t.Run(name, func(t *testing.T) {
			if verdict := judge.Workload(*factsOf(t, caseName, v.edits)); outcome(verdict) != v.want {
				t.Errorf("got %s, want %s\n%v", outcome(verdict), v.want, verdict.Reasons)
			}
		})
	}
}

// adding is the edit that adds an object to a file.
func adding(object string) []string {
	const first = "apiVersion: v1\nkind: Namespace\nmetadata: {name: kube-system"
	return []string{first, "---\n" + object + "\n---\n" + first}
}
