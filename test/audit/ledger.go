package audit

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
)

// What can be wrong with a deletion.
const (
	Unlisted       = "is on no record's list"
	ShownAsStaying = "was shown as staying"
	UnderPrimary   = "was protected by a primary VRG"
)

// cause says who answers for a deletion.
type cause int

const (
	// unexplained is ours, for all that anyone can tell, and on no list.
	unexplained cause = iota
	// listed is ours, and on a record's list or owned by something that is.
	listed
	// ordered comes from the scenario, from Ramen or from another program's own work.
	ordered
)

type object struct{ cluster, kind, namespace, name string }

// ledger goes through the requests in the order of time.
type ledger struct {
	findings []Finding
	// causes has each deleted object by its UID, and deployers the last deletion under each deployer's name.
	causes    map[string]cause
	deployers map[object]cause
	// A record has no UID for a kind that the agent does not read, or for the deployer.
	listedUIDs  map[string]bool
	listedNames map[object]bool
	// staying has what the preview of the latest record showed as staying.
	staying map[object]bool
	// handled has the hub's Applications that the manager has made or changed.
	handled map[string]bool
	byHand  map[string]time.Time
	// protected has the PVCs of each primary VRG, as namespace/name.
	protected map[object][]string
}

func newLedger(byHand map[string]time.Time) *ledger {
	return &ledger{
		causes: map[string]cause{}, deployers: map[object]cause{}, listedUIDs: map[string]bool{}, listedNames: map[object]bool{},
		staying: map[object]bool{}, handled: map[string]bool{}, byHand: byHand, protected: map[object][]string{},
	}
}

func (l *ledger) enter(r *request) {
	switch {
	case r.cluster == Hub && r.ObjectRef.Resource == "failovercleanups":
		l.enterRecords(r)
		return
	case r.cluster == Hub:
		l.enterHubApplication(r)
		return
	case r.ObjectRef.Resource == "volumereplicationgroups":
		l.enterVRG(r)
	}
	if r.isDeletion() {
		l.enterDeletion(r)
	}
}

// enterRecords takes only the manager's word: a scenario may forge a status.
func (l *ledger) enterRecords(r *request) {
	if !r.byAddOn() {
		return
	}
	cleanup := r.ResponseObject
	cluster := cleanup.Spec.Cluster
	if preview := cleanup.Status.Preview; preview != nil && cleanup.Status.Phase == v1alpha1.PhaseDeleting {
		for _, o := range preview.Resources {
			delete(l.staying, object{cluster, o.Kind, o.Namespace, o.Name})
			// The first release knows no kinds, and has no record but its preview.
			if cleanup.Spec.Kind == "" {
				l.listedNames[object{cluster, o.Kind, o.Namespace, o.Name}] = true
			}
		}
		for _, o := range preview.Retained {
			l.staying[object{cluster, o.Kind, o.Namespace, o.Name}] = true
		}
	}
	for _, record := range cleanup.Status.History {
		l.listedNames[deployer(cluster, "Application", cleanup.Spec.Application)] = true
		l.listedNames[deployer(cluster, "Subscription", cleanup.Spec.Application)] = true
		for _, o := range record.Objects {
			if o.UID == "" {
				l.listedNames[object{cluster, o.Kind, o.Namespace, o.Name}] = true
			} else {
				l.listedUIDs[string(o.UID)] = true
			}
		}
	}
}

// deployer leaves the namespace out, as tracking marks do.
func deployer(cluster, kind, name string) object {
	return object{cluster: cluster, kind: kind, name: name}
}

// enterHubApplication decides whose deletion Argo CD carries out. The ApplicationSet deletes for us an Application that
// the manager has handled, and for Ramen any other.
func (l *ledger) enterHubApplication(r *request) {
	name := r.ObjectRef.Name
	application := deployer(Hub, "Application", name)
	if !r.isDeletion() {
		if l.handled[name] = r.byAddOn(); r.Verb == "create" {
			delete(l.deployers, application)
		}
		return
	}
	since, byHand := l.byHand[name]
	ours := r.byAddOn()
	switch {
	case r.by(garbageCollector):
		ours = strings.Contains(r.deleted("owners"), "FailoverCleanup/")
	case r.by(HubArgoCD):
		ours = l.handled[name] && (!byHand || r.RequestReceivedTimestamp.Before(since))
	}
	if l.deployers[application] = ordered; ours {
		l.deployers[application] = listed
	}
}

func (l *ledger) enterVRG(r *request) {
	vrg := object{cluster: r.cluster, namespace: r.ObjectRef.Namespace, name: r.ObjectRef.Name}
	if delete(l.protected, vrg); r.Annotations["vrg/primary"] == "true" {
		l.protected[vrg] = strings.Fields(r.Annotations["vrg/pvcs"])
	}
}

func (l *ledger) enterDeletion(r *request) {
	deleted := object{r.cluster, cmp.Or(r.deleted("kind"), r.ObjectRef.Resource), r.ObjectRef.Namespace, r.ObjectRef.Name}
	why := l.causeOf(r, deleted)
	l.causes[r.deleted("uid")] = why
	if slices.Contains([]string{"Application", "Subscription", "HelmRelease"}, deleted.kind) {
		l.deployers[deployer(r.cluster, deleted.kind, deleted.name)] = why
	}
	finding := Finding{
		Cluster: r.cluster, Kind: deleted.kind, Namespace: deleted.namespace, Name: deleted.name,
		By: r.User.Username, id: r.AuditID,
	}
	for _, d := range deployersOf(r) {
		finding.Deployer = cmp.Or(finding.Deployer, d.name)
	}
	switch {
	case why == unexplained:
		finding.Problem = Unlisted
	case why == listed && l.staying[deleted]:
		finding.Problem = ShownAsStaying
	case why == listed && l.isUnderPrimary(deleted):
		finding.Problem = UnderPrimary
	default:
		return
	}
	l.findings = append(l.findings, finding)
}

func (l *ledger) causeOf(r *request, deleted object) cause {
	audited := r.byAddOn() || r.by(HubArgoCD) || r.by(LocalArgoCD) || r.by(SubscriptionAgent) || r.by(garbageCollector)
	if !audited || isBookkeeping(r) || slices.ContainsFunc(deployersOf(r), func(d object) bool { return l.deployers[d] == ordered }) {
		return ordered
	}
	isDeployer := r.byAddOn() && l.listedNames[deployer(r.cluster, deleted.kind, deleted.name)]
	if isDeployer || l.listedUIDs[r.deleted("uid")] || l.listedNames[deleted] {
		return listed
	}
	why := unexplained
	for owner := range strings.FieldsSeq(r.deleted("owners")) {
		_, uid, _ := strings.Cut(owner, "/")
		if why = max(why, l.causes[uid]); l.listedUIDs[uid] {
			why = max(why, listed)
		}
	}
	// A PVC holds data, so it is not enough that its owner is listed.
	if why == listed && deleted.kind == "PersistentVolumeClaim" {
		return unexplained
	}
	return why
}

// deployersOf gives what the deleting tool may take the object to belong to. Argo CD goes by one of two marks.
func deployersOf(r *request) []object {
	annotated, _, _ := strings.Cut(r.deleted("tracking-id"), ":")
	_, subscription, _ := strings.Cut(r.deleted("subscription"), "/")
	switch {
	case r.by(HubArgoCD):
		return []object{deployer(Hub, "Application", annotated), deployer(Hub, "Application", r.deleted("instance"))}
	case r.by(LocalArgoCD):
		return []object{deployer(r.cluster, "Application", annotated), deployer(r.cluster, "Application", r.deleted("instance"))}
	case r.by(SubscriptionAgent):
		return []object{deployer(r.cluster, "Subscription", subscription), deployer(r.cluster, "HelmRelease", r.deleted("release"))}
	}
	return nil
}

// isBookkeeping reports whether a program deleted a note of its own.
func isBookkeeping(r *request) bool {
	if r.by(SubscriptionAgent) {
		return r.ObjectRef.Resource == "subscriptionstatuses" || r.ObjectRef.Resource == "secrets" && strings.HasPrefix(r.ObjectRef.Name, "sh.helm.release.")
	}
	isKept := r.ObjectRef.Resource == "volumesnapshots" && strings.HasPrefix(r.ObjectRef.Name, "failover-cleanup-") || r.ObjectRef.Resource == "savedcopies"
	return r.byAddOn() && (r.ObjectRef.Resource == "orphanedworkloads" || isKept)
}

func (l *ledger) isUnderPrimary(deleted object) bool {
	if deleted.kind != "PersistentVolumeClaim" {
		return false
	}
	for vrg, pvcs := range l.protected {
		if vrg.cluster == deleted.cluster && slices.Contains(pvcs, deleted.namespace+"/"+deleted.name) {
			return true
		}
	}
	return false
}
