package e2e

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/test/scenario"
)

func eventsOn(f scenario.Fleet, namespace, name string) []corev1.Event {
	f.Helper()
	var events corev1.EventList
	f.Must(f.Hub.List(f.Context(), &events, client.InNamespace(namespace), client.MatchingFields{"involvedObject.name": name, "source": "failover-cleanup"}))
	return events.Items
}

func hasEvents(f scenario.Fleet, namespace, name string, reasons ...string) (err error) {
	f.Helper()
	events := eventsOn(f, namespace, name)
	for _, reason := range reasons {
		err = errors.Join(err, want(slices.ContainsFunc(events, func(e corev1.Event) bool { return e.Reason == reason }), "%s has no Event %s", name, reason))
	}
	return err
}

func logLines(t *testing.T, log string, parts ...string) []string {
	t.Helper()
	data, err := os.ReadFile(log)
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
}

func auditLines(t *testing.T, log, application string) []string {
	t.Helper()
	return logLines(t, log, "audit", `"`+application+`"`)
}
