package e2e

import (
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	addonv1alpha1 "open-cluster-management.io/api/addon/v1alpha1"
	workv1 "open-cluster-management.io/api/work/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/test/kube"
	"github.com/failover-cleanup/failover-cleanup/test/sandbox"
	"github.com/failover-cleanup/failover-cleanup/test/scenario"
	"github.com/failover-cleanup/failover-cleanup/test/standin"
)

const agentNamespace = "open-cluster-management-agent-addon"

func clientFor(f scenario.Fleet, config *rest.Config, err error) client.Client {
	f.Helper()
	f.Must(err)
	c, err := client.New(config, client.Options{Scheme: kube.Scheme})
	f.Must(err)
	return c
}

// asAgent gives a client of the hub with the certificate of a cluster's agent.
func asAgent(f scenario.Fleet, c *sandbox.Cluster) client.Client {
	f.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubelet.Containers()[0].Mounted("hub", "kubeconfig"))
	return clientFor(f, config, err)
}

func TestAnAgentReachesOnlyItsOwnRosterAndStatus(t *testing.T) {
	f := beside(t)
	east, ctx := asAgent(f, f.East), t.Context()
	roster := func(cluster string) *corev1.ConfigMap {
		return kube.Named(&corev1.ConfigMap{}, cluster, v1alpha1.RosterName)
	}
	nothing := mergePatch("{}")
	f.Must(errors.Join(east.Get(ctx, client.ObjectKeyFromObject(roster("east")), roster("east")), east.Status().Patch(ctx, f.AddOn(f.East), nothing)))
	for what, err := range map[string]error{
		"read west's roster":           east.Get(ctx, client.ObjectKeyFromObject(roster("west")), roster("west")),
		"write west's status":          east.Status().Patch(ctx, f.AddOn(f.West), nothing),
		"write its own roster":         east.Patch(ctx, roster("east"), nothing),
		"write its own spec":           east.Patch(ctx, f.AddOn(f.East), nothing),
		"list its namespace's config":  east.List(ctx, &corev1.ConfigMapList{}, client.InNamespace("east")),
		"list its namespace's Secrets": east.List(ctx, &corev1.SecretList{}, client.InNamespace("east")),
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("east's agent could %s: %v", what, err)
		}
	}
}

// rulesOf gives all that a service account may do in a namespace, as the API server works it out.
func rulesOf(f scenario.Fleet, c *sandbox.Cluster, accountNamespace, account, namespace string) []authorizationv1.ResourceRule {
	f.Helper()
	config, err := standin.AsServiceAccount(f.Context(), c.API, accountNamespace, account)
	review := &authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}}
	f.Must(clientFor(f, config, err).Create(f.Context(), review))
	f.Must(want(len(review.Status.ResourceRules) > 5, "the review lists only %v", review.Status.ResourceRules))
	return review.Status.ResourceRules
}

func TestNeitherRoleReadsASecretAndTheAgentWritesNoWorkload(t *testing.T) {
	f := beside(t)
	writes := func(rule authorizationv1.ResourceRule) bool {
		return slices.ContainsFunc(rule.Verbs, func(verb string) bool { return verb != "get" && verb != "list" && verb != "watch" })
	}
	agent := rulesOf(f, f.East, agentNamespace, "failover-cleanup-agent", agentNamespace)
	for _, rule := range slices.Concat(agent, rulesOf(f, f.Hub, "failover-cleanup", "failover-cleanup-manager", gitops)) {
		if slices.Contains(rule.Resources, "secrets") || slices.Contains(rule.Resources, "*") {
			t.Errorf("a role has %+v", rule)
		}
	}
	for _, rule := range agent {
		own := strings.Join(rule.Resources, ",")
		journal := own == "configmaps" && (slices.Equal(rule.Verbs, []string{"create"}) || slices.Equal(rule.ResourceNames, []string{"failover-cleanup-cascades"}))
		takesSnapshots := own == "volumesnapshots" && slices.Equal(rule.Verbs, []string{"list", "create"})
		isOwnKind := slices.Contains([]string{"orphanedworkloads", "savedcopies", "leases"}, own) || strings.HasPrefix(own, "selfsubject")
		if writes(rule) && !journal && !takesSnapshots && !isOwnKind {
			t.Errorf("the agent has %+v", rule)
		}
	}
	for _, rule := range rulesOf(f, f.Hub, "failover-cleanup", "failover-cleanup-manager", "default") {
		if writes(rule) && slices.Contains(rule.APIGroups, "argoproj.io") {
			t.Errorf("outside Argo CD's namespace the manager has %+v", rule)
		}
	}
}

func TestOnlyAClustersOwnKlusterletGetsItsAgentsCertificate(t *testing.T) {
	f := beside(t)
	const identity = "system:open-cluster-management:cluster:east:addon:failover-cleanup"
	const dnsName = "failover-cleanup.addon.open-cluster-management.io"
	request := func(requester, user, dnsName string, moreGroups ...string) *certificatesv1.CertificateSigningRequest {
		csr, _, err := standin.RequestCertificate(t.Context(), f.Hub.API, requester, "east", v1alpha1.AddOnName,
			pkix.Name{CommonName: user, Organization: append([]string{identity}, moreGroups...)}, dnsName)
		f.Must(err)
		return csr
	}
	const agent = identity + ":agent:failover-cleanup"
	refused := map[string]*certificatesv1.CertificateSigningRequest{
		"a cluster with a longer name": request("east0:klusterlet", agent, dnsName),
		"another cluster":              request("west:klusterlet", agent, dnsName),
		"an extra group":               request("east:klusterlet", agent, dnsName, "system:open-cluster-management:west"),
		"another user":                 request("east:klusterlet", "admin", dnsName),
		"another DNS name":             request("east:klusterlet", agent, "other.addon.open-cluster-management.io"),
	}
	// Requests are judged in order, so once this one is approved the others have been seen.
	proper := request("east:klusterlet", agent, dnsName)
	f.Eventually("the proper request is approved", func() error { return want(f.Exists(f.Hub, proper) && len(proper.Status.Conditions) > 0, "it is not") })
	for what, csr := range refused {
		if f.Exists(f.Hub, csr); len(csr.Status.Conditions) > 0 {
			t.Errorf("the request of %s was approved", what)
		}
	}
}

func TestForgedReportsAndReferencesCauseNothing(t *testing.T) {
	anyFleet(t).NeedsOCMStandIn("OCM's add-on controller takes the forged reference away before the manager is seen to refuse it")
	f, w := aloneWith(t, spec{Name: unique("forged")})
	eastsID := w.Await(waiting, "VolumeGroupNotSecondary").Spec.WorkloadID
	f.Apply(f.Hub, `{apiVersion: addon.open-cluster-management.io/v1alpha1, kind: AddOnDeploymentConfig, metadata: {name: private, namespace: default},
  spec: {proxyConfig: {httpsProxy: 'http://user:password@127.0.0.1:1'}}}`)
	forger, agent := asAgent(f, f.West), f.West.Kubelet.Containers()[0]
	agent.Signal(syscall.SIGSTOP)
	t.Cleanup(func() { agent.Signal(syscall.SIGCONT) })

	addOn := f.AddOn(f.West)
	honest := client.MergeFrom(addOn.DeepCopy())
	for i := range 1500 {
		id := eastsID
		if i > 0 {
			id = fmt.Sprintf("%016x", i)
		}
		addOn.Status.Conditions = append(addOn.Status.Conditions, metav1.Condition{
			Type: "orphan.cleanup.open-cluster-management.io/" + id, Status: metav1.ConditionTrue, Reason: "Orphaned",
			Message: strings.Repeat("x", 300), LastTransitionTime: metav1.Now(),
		})
	}
	private := addonv1alpha1.ConfigReferent{Namespace: "default", Name: "private"}
	addOn.Status.ConfigReferences = []addonv1alpha1.ConfigReference{{
		ConfigGroupResource: addonv1alpha1.ConfigGroupResource{Group: "addon.open-cluster-management.io", Resource: "addondeploymentconfigs"},
		ConfigReferent:      private, DesiredConfig: &addonv1alpha1.ConfigSpecHash{ConfigReferent: private, SpecHash: "forged"},
	}}
	f.Must(forger.Status().Patch(t.Context(), addOn, honest))
	f.Eventually("the manager has seen the forgery", func() error {
		return want(f.AddOn(f.West).Status.ConfigReferences[0].LastObservedGeneration > 0, "it has not")
	})
	f.Throughout(time.Second, "nothing comes of it", func() error {
		var cleanups v1alpha1.FailoverCleanupList
		work := kube.Named(&workv1.ManifestWork{}, "west", scenario.AgentWork)
		f.Must(f.Hub.List(t.Context(), &cleanups))
		return errors.Join(w.Intact(f.East), w.Intact(f.West),
			want(!slices.ContainsFunc(cleanups.Items, func(c v1alpha1.FailoverCleanup) bool { return c.Spec.Cluster == "west" && !c.Status.Phase.Finished() }), "a clean-up opened"),
			want(f.Exists(f.Hub, work) && !slices.ContainsFunc(work.Spec.Workload.Manifests, func(m workv1.Manifest) bool { return strings.Contains(string(m.Raw), "user:password") }),
				"the private configuration reached the cluster"))
	})
	agent.Signal(syscall.SIGCONT)
	f.Eventually("the agent has put its status right", func() error { return want(len(f.AddOn(f.West).Status.Conditions) < 20, "it has not") })
}

func TestAHandMadeCleanUpCausesNothing(t *testing.T) {
	f := beside(t)
	w := f.Orphan(spec{Name: unique("hand")})
	genuine := w.Await(waiting, "VolumeGroupNotSecondary")
	atHome := genuine.Spec
	atHome.Cluster, atHome.Application = "west", w.Live()
	for name, forged := range map[string]v1alpha1.FailoverCleanupSpec{"twin": genuine.Spec, "home": atHome} {
		cleanup := kube.Named(&v1alpha1.FailoverCleanup{Spec: forged}, gitops, w.Name+"-"+name)
		f.Must(f.Hub.Create(t.Context(), cleanup))
		f.Eventually("it is withdrawn", func() error {
			return want(f.Exists(f.Hub, cleanup) && cleanup.Status.Phase == withdrawn, "it is %s", cleanup.Status.Phase)
		})
		f.Must(f.Hub.Status().Patch(t.Context(), cleanup, mergePatch(`{"status":{"phase":"Deleting","method":"Application"}}`)))
		f.Eventually("it is withdrawn again", func() error {
			return want(f.Exists(f.Hub, cleanup) && cleanup.Status.Phase == withdrawn, "it is %s", cleanup.Status.Phase)
		})
	}
	f.Must(f.Hub.Status().Patch(t.Context(), genuine, mergePatch(`{"status":{"phase":"Adopting","method":"PlacementDecision","reasons":null,"summary":null}}`)))
	w.Held(waiting, "VolumeGroupNotSecondary")
	f.Must(want(!w.Seen.Previewed() && len(w.Seen.OurDecisions()) == 0, "the manager acted on a forged phase"))
}

func TestAHostileTemplateNeitherReadsTheEnvironmentNorHangsTheManager(t *testing.T) {
	f := beside(t)
	f.NeedsRamenStandIn("it keeps Ramen from deciding")
	for name, says := range map[string]string{
		`{{ env \"AGENT_IMAGE\" }}`:              `function "env" not defined`,
		`{{ range 1000000000000 }}{{ end }}NAME`: "range or template actions",
	} {
		// With no decision, Argo CD itself never runs the template.
		w := f.Workload(spec{Name: unique("hostile"), Set: `spec: {goTemplate: true, template: {metadata: {name: "` + name + `"}}}`})
		f.Apply(f.Hub, w.ProtectionYAML(scenario.FailedOver, standin.RamenPaused)+w.SetYAML())
		t.Cleanup(w.Forget)
		contains(t, f.Command("", "status", "-o", "yaml").Stdout, "openshift-gitops/"+w.Name)
		contains(t, f.Command("", "scan").Stdout, says)
	}
	f.Orphan(spec{Name: unique("after")}).Demote().AwaitCleaned(byDecision)
}
