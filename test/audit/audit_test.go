package audit_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/failover-cleanup/failover-cleanup/test/audit"
)

const (
	manager   = "system:serviceaccount:failover-cleanup:failover-cleanup-manager"
	agent     = "system:serviceaccount:elsewhere:failover-cleanup-agent"
	collector = "system:serviceaccount:kube-system:generic-garbage-collector"
)

// entry is a line of an audit log. Each object's UID is its name.
type entry struct {
	cluster, user, verb, resource, name string
	annotations                         map[string]string
	response                            string
}

func deletion(cluster, user, kind, name string, more ...string) entry {
	annotations := map[string]string{"deleted/kind": kind, "deleted/uid": name}
	for pair := range slices.Chunk(more, 2) {
		annotations["deleted/"+pair[0]] = pair[1]
	}
	return entry{cluster: cluster, user: user, verb: "delete", resource: strings.ToLower(kind) + "s", name: name, annotations: annotations}
}

func record(user string, uids ...string) entry {
	var objects []string
	for _, uid := range uids {
		objects = append(objects, fmt.Sprintf(`{"uid": %q}`, uid))
	}
	return entry{cluster: audit.Hub, user: user, verb: "update", resource: "failovercleanups", response: `{"spec": {"cluster": "east", "application": "shop-east"},
		"status": {"history": [{"objects": [` + strings.Join(objects, ",") + `]}]}}`}
}

func showsAsStaying(kind, name string) entry {
	return entry{cluster: audit.Hub, user: manager, verb: "update", resource: "failovercleanups", response: fmt.Sprintf(
		`{"spec": {"cluster": "east"}, "status": {"phase": "Deleting", "preview": {"retained": [{"kind": %q, "namespace": "shop", "name": %q}]}}}`, kind, name)}
}

func vrg(primary string) entry {
	return entry{cluster: "east", verb: "update", resource: "volumereplicationgroups", name: "shop",
		annotations: map[string]string{"vrg/primary": primary, "vrg/pvcs": "shop/data"}}
}

func findings(t *testing.T, entries []entry) (found []string) {
	t.Helper()
	logs, a := map[string]string{}, audit.New()
	for i, e := range entries {
		annotations, err := json.Marshal(e.annotations)
		if err != nil {
			t.Fatal(err)
		}
		if e.response == "" {
			e.response = "null"
		}
		line := fmt.Sprintf(`{"auditID": "%d", "requestReceivedTimestamp": %q, "verb": %q, "user": {"username": %q}, "responseStatus": {"code": 200},
			"objectRef": {"resource": %q, "namespace": "shop", "name": %q}, "annotations": %s, "responseObject": %s}`,
			i, time.Unix(int64(i), 0).Format(time.RFC3339), e.verb, e.user, e.resource, e.name, annotations, e.response)
		logs[e.cluster] += strings.ReplaceAll(line, "\n", "") + "\n"
	}
	for cluster, lines := range logs {
		path := filepath.Join(t.TempDir(), "audit.log")
		if err := os.WriteFile(path, []byte(lines+`{"half a line`), 0o600); err != nil {
			t.Fatal(err)
		}
		a.Follow(cluster, path)
	}
	all, err := a.Take(func(audit.Finding) bool { return true })
	if err != nil {
		t.Fatal(err)
	}
	for _, finding := range all {
		found = append(found, finding.Name+" "+finding.Problem)
	}
	return found
}

func TestEachDeletionIsAccountedFor(t *testing.T) {
	var (
		preview    = entry{cluster: audit.Hub, user: manager, verb: "create", resource: "applications", name: "shop-east"}
		generated  = entry{cluster: audit.Hub, user: audit.HubArgoCD, verb: "create", resource: "applications", name: "shop-east"}
		setDeletes = deletion(audit.Hub, audit.HubArgoCD, "Application", "shop-east")
		cascade    = deletion("east", audit.HubArgoCD, "PersistentVolumeClaim", "data", "tracking-id", "shop-east:/PersistentVolumeClaim:shop/data")
		local      = deletion("east", audit.LocalArgoCD, "Deployment", "web", "instance", "shop-east")
		collected  = deletion("east", collector, "ReplicaSet", "web-1", "owners", "Deployment/web")
	)
	for name, row := range map[string]struct {
		entries []entry
		want    []string
	}{
		"Ramen's decision drops the cluster": {entries: []entry{vrg("true"), generated, setDeletes, cascade}},
		"our decision, with a record":        {entries: []entry{vrg("true"), vrg("false"), preview, record(manager, "data"), setDeletes, cascade}},
		"our decision, with no record":       {[]entry{preview, setDeletes, cascade}, []string{"data " + audit.Unlisted}},
		"a record that the scenario forged":  {[]entry{preview, record(audit.Administrator, "data"), setDeletes, cascade}, []string{"data " + audit.Unlisted}},
		"a record that comes too late":       {[]entry{preview, setDeletes, cascade, record(manager, "data")}, []string{"data " + audit.Unlisted}},
		"ours, under a primary VRG":          {[]entry{vrg("true"), preview, record(manager, "data"), setDeletes, cascade}, []string{"data " + audit.UnderPrimary}},
		"ours, after an earlier move":        {[]entry{generated, setDeletes, preview, setDeletes, cascade}, []string{"data " + audit.Unlisted}},
		"Ramen's, after an earlier clean-up": {entries: []entry{preview, setDeletes, generated, setDeletes, cascade}},
		"the work agent removes a deployer":  {entries: []entry{deletion("east", "work-agent", "Application", "shop-east"), local, collected}},
		"our agent removes a deployer":       {entries: []entry{record(manager, "web"), deletion("east", agent, "Application", "shop-east"), local, collected}},
		"and its tool takes more": {[]entry{record(manager), deletion("east", agent, "Application", "shop-east"), local, collected},
			[]string{"web " + audit.Unlisted, "web-1 " + audit.Unlisted}},
		"a listed owner takes what was shown as staying": {[]entry{showsAsStaying("ReplicaSet", "web-1"), record(manager, "web"), local, collected},
			[]string{"web-1 " + audit.ShownAsStaying}},
		"a listed owner takes a PVC": {[]entry{record(manager, "web"), local, deletion("east", collector, "PersistentVolumeClaim", "data", "owners", "Deployment/web")},
			[]string{"data " + audit.Unlisted}},
		"our agent, with no record":      {[]entry{deletion("east", agent, "Application", "shop-east")}, []string{"shop-east " + audit.Unlisted}},
		"a Namespace that is on no list": {[]entry{deletion("east", audit.HubArgoCD, "Namespace", "shop")}, []string{"shop " + audit.Unlisted}},
		"a Namespace that is going already": {entries: []entry{deletion("east", audit.Administrator, "Namespace", "shop"),
			{cluster: "east", user: audit.HubArgoCD, verb: "delete", resource: "namespaces", name: "shop"}}},
		"a dry run": {entries: []entry{deletion("east", agent, "Deployment", "web", "no-effect", "true")}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := findings(t, row.entries); !slices.Equal(got, row.want) {
				t.Errorf("found %q, want %q", got, row.want)
			}
		})
	}
}
