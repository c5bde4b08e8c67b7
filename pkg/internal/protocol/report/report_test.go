package report

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/validation"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func orphans(count int, r Report) Cluster {
	var c Cluster
	for i := range count {
		r.State = Orphaned
		c.Workloads = append(c.Workloads, Workload{ID: fmt.Sprintf("%016x", i), Application: fmt.Sprint("shop-", i), Report: r})
	}
	return c
}

func TestAReportSurvivesTheTripToTheHub(t *testing.T) {
	kept := kube.Ref{Kind: "Namespace", Name: "shop"}
	sent := Report{Obstacles: map[string]string{Terminating: "", PullModel: ""}, Message: "m", Kept: []string{Mark(kept)}, Annotated: true}
	conditions, _ := Merge(nil, orphans(1, sent), noon)
	got := Of(conditions, "0000000000000000")
	if got.Reason() != "PullModel,Terminating" || !slices.Contains(got.Kept, Mark(kept)) || got.MoreKept || !AnnotatedIDs(conditions)["0000000000000000"] {
		t.Errorf("got %+v", got)
	}
	if other := Of(conditions, "0000000000000001"); other.State != Unreported {
		t.Errorf("an absent condition reads as %+v", other)
	}
}

func TestMergeTouchesNoOneElsesConditionAndWritesNothingTwice(t *testing.T) {
	available := metav1.Condition{Type: "Available", Status: metav1.ConditionTrue}
	first, changed := Merge([]metav1.Condition{available, {Type: orphanPrefix + "old"}}, orphans(2, Report{}), noon)
	if _, again := Merge(first, orphans(2, Report{}), noon.Add(time.Minute)); !changed || again || first[0] != available || len(first) != 5 {
		t.Errorf("changed %t, then %t: %+v", changed, again, first)
	}
	if later, _ := Merge(first, orphans(2, Report{}), noon.Add(5*time.Minute)); !meta.IsStatusConditionTrue(later, Degraded) || meta.IsStatusConditionTrue(first, Degraded) {
		t.Errorf("Degraded should turn true after five minutes: %+v", later)
	}
}

func TestABlindAgentVouchesForNothing(t *testing.T) {
	seeing, _ := Merge(nil, orphans(1, Report{}), noon)
	blind, _ := Merge(seeing, Cluster{Blind: "No.", BlindReason: KindUnreadable}, noon)
	if Of(blind, "0000000000000000").State != Unreported || !meta.IsStatusConditionPresentAndEqual(blind, OrphansFound, metav1.ConditionUnknown) ||
		!meta.IsStatusConditionTrue(blind, Degraded) {
		t.Errorf("got %+v", blind)
	}
}

func TestTwoThousandOrphansFitAndThoseThatCanMoveComeFirst(t *testing.T) {
	obstacle := map[string]string{UnreplicatedVolume: ""}
	marks := slices.Repeat([]string{Mark(kube.Ref{})}, 200)
	for name, c := range map[string]Cluster{
		"short":   orphans(2000, Report{Obstacles: obstacle}),
		"longest": orphans(2000, Report{Obstacles: obstacle, Message: strings.Repeat("é", 5000), Kept: marks}),
	} {
		c.Workloads[1997].Obstacles = nil
		c.Workloads[1998].Pinned = true
		c.Workloads[1999].State = Gone
		conditions, _ := Merge(nil, c, noon)
		data, _ := json.Marshal(conditions)
		if errs := validation.ValidateConditions(conditions, nil); len(errs) > 0 || len(data) > 400<<10 || len(OrphanedIDs(conditions)) > 500 {
			t.Errorf("%s: %d bytes, %d workloads, %v", name, len(data), len(OrphanedIDs(conditions)), errs)
		}
		for _, w := range c.Workloads[1997:] {
			if Of(conditions, w.ID).State != w.State {
				t.Errorf("%s: %s was left out", name, w.Application)
			}
		}
		if total := meta.FindStatusCondition(conditions, OrphansFound).Message; !strings.HasPrefix(total, "1999 orphaned") {
			t.Errorf("%s: OrphansFound says %q", name, total)
		}
	}
}
