package argocd

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const (
	emptyRef = "failover-cleanup-preview"
	// Argo CD takes forty hexadecimal digits as a commit without asking the repository.
	emptyRevision = "0000000000000000000000000000000000000000"
	pruneUser     = "failover-cleanup"
)

// EmptySpec is a spec that renders nothing, so that Argo CD lists just what it tracks at the destination.
// Each source is a reference to a commit that is never fetched, so it works alike for Git, Helm and OCI
// repositories, and while they are down. It borrows the address of like only to pass the project's list of sources.
func EmptySpec(project string, destination Destination, like *Application) ApplicationSpec {
	address := like.Spec.repository()
	// Argo CD pulls an oci:// source even as a reference. It tests that prefix by case, and the project's list not.
	if rest, ok := strings.CutPrefix(address, "oci://"); ok {
		address = "OCI://" + rest
	}
	return ApplicationSpec{
		Project:     project,
		Destination: destination,
		// Argo CD 3.4 panics on a reference that is the only source.
		Sources: []Source{
			{RepoURL: address, TargetRevision: emptyRevision, Ref: emptyRef},
			{RepoURL: address, TargetRevision: emptyRevision, Ref: emptyRef + "-2"},
		},
	}
}

func (s ApplicationSpec) repository() string {
	switch {
	case len(s.Sources) > 0:
		return s.Sources[0].RepoURL
	case s.Source != nil:
		return s.Source.RepoURL
	case s.SourceHydrator != nil:
		return s.SourceHydrator.DrySource.RepoURL
	}
	return ""
}

// ComparisonSpec is the whole spec of a live Application, sent to another destination and with no automated sync.
func ComparisonSpec(live json.RawMessage, destination Destination) (json.RawMessage, error) {
	var spec map[string]json.RawMessage
	if err := json.Unmarshal(live, &spec); err != nil {
		return nil, fmt.Errorf("reading the spec: %w", err)
	}
	var err error
	if spec["destination"], err = json.Marshal(destination); err != nil {
		return nil, err
	}
	if raw, ok := spec["syncPolicy"]; ok {
		var policy map[string]json.RawMessage
		if err := json.Unmarshal(raw, &policy); err != nil {
			return nil, fmt.Errorf("reading the sync policy: %w", err)
		}
		delete(policy, "automated")
		if spec["syncPolicy"], err = json.Marshal(policy); err != nil {
			return nil, err
		}
		// Argo CD would spend a write on removing an empty policy.
		if len(policy) == 0 {
			delete(spec, "syncPolicy")
		}
	}
	return json.Marshal(spec)
}

// isEmpty also knows the first release's spec, which has one source.
func isEmpty(sources []Source) bool {
	return len(sources) > 0 && !slices.ContainsFunc(sources, func(s Source) bool { return !strings.HasPrefix(s.Ref, emptyRef) })
}

// IsEmpty reports whether the Application has an EmptySpec.
func (a *Application) IsEmpty() bool {
	return isEmpty(a.Spec.Sources) && a.Spec.Source == nil && a.Spec.SourceHydrator == nil && !a.Automated()
}

// Compared reports whether the status is about the present kind of spec, empty or real.
func (a *Application) Compared() bool {
	return a.Status.Sync.Status != "" && a.IsEmpty() == isEmpty(a.Status.Sync.ComparedTo.Sources)
}

// sourceComplaint matches what Argo CD says of a source that it cannot load, or whose commit is not signed as the project demands.
var sourceComplaint = regexp.MustCompile(`^(Failed to load target state|Target revision \S* in Git is not signed|` +
	`Found (good )?signature made with |Could not verify commit signature on revision )`)

// Nowhere is a destination that Argo CD does not know. It lets an Application that points there go, and deletes nothing.
var Nowhere = Destination{Name: "failover-cleanup-nowhere"}

// NameIsAmbiguous reports whether Argo CD refuses the destination because two of its Secrets have that cluster's name.
func (a *Application) NameIsAmbiguous() bool {
	return a.InvalidSpec() && strings.Contains(a.ListingError(), "clusters with the same name")
}

// ListingError says why the list of an Application with an EmptySpec cannot be trusted, or nothing when it can.
// Complaints about the source do not touch the list.
func (a *Application) ListingError() string {
	return strings.Join(kube.Filter(a.Errors(), func(message string) bool {
		return !sourceComplaint.MatchString(message)
	}), "; ")
}

// InvalidSpec reports whether Argo CD refuses to compare the Application at all.
func (a *Application) InvalidSpec() bool {
	for _, condition := range a.Status.Conditions {
		if condition.Type == "InvalidSpecError" {
			return true
		}
	}
	return false
}

// PruneOperation asks Argo CD to delete just these objects through an Application with an EmptySpec, even one that
// is being deleted. Strategy apply runs no hook. A prune ignores Delete=false, so the caller must leave those out.
func PruneOperation(refs []kube.Ref) (json.RawMessage, error) {
	type strategy struct {
		Apply struct{} `json:"apply"`
	}
	type sync struct {
		Prune     bool       `json:"prune"`
		Strategy  strategy   `json:"syncStrategy"`
		Resources []kube.Ref `json:"resources"`
	}
	return json.Marshal(struct {
		Operation
		Sync sync `json:"sync"`
	}{Operation{InitiatedBy: Initiator{Username: pruneUser}}, sync{Prune: true, Resources: refs}})
}

// Pruned reports whether a PruneOperation is asked for, running or done.
func (a *Application) Pruned() bool {
	state := a.Status.OperationState
	return a.Operation != nil && a.Operation.InitiatedBy.Username == pruneUser ||
		state != nil && state.Operation.InitiatedBy.Username == pruneUser
}
