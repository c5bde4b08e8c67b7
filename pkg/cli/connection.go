package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clusterv1 "open-cluster-management.io/api/cluster/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/print"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

// connection is kubectl's flags for reaching a cluster.
type connection struct {
	flags *genericclioptions.ConfigFlags
}

func (c connection) config() (*rest.Config, error) { return c.configFor(*c.flags.Context) }

// configFor loads the kubeconfig itself, because kubectl's loader falls back to localhost:8080 when there is none.
func (c connection) configFor(kubeContext string) (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = *c.flags.KubeConfig
	overrides := &clientcmd.ConfigOverrides{CurrentContext: kubeContext, Timeout: *c.flags.Timeout}
	overrides.AuthInfo.Impersonate = *c.flags.Impersonate
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, overrides).ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: give --kubeconfig or --context, or set KUBECONFIG")
	} else if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent = "failover-cleanup/" + buildVersion()
	return config, nil
}

func (c connection) client() (client.Client, *rest.Config, error) {
	return c.clientFor(*c.flags.Context)
}

func (c connection) clientFor(kubeContext string) (client.Client, *rest.Config, error) {
	config, err := c.configFor(kubeContext)
	if err != nil {
		return nil, nil, err
	}
	config.QPS = -1
	hubClient, err := client.New(config, client.Options{Scheme: hub.Scheme()})
	return hubClient, config, err
}

// tenantParts is what the roles failover-cleanup:viewer and failover-cleanup:approver can read.
const tenantParts = index.Cleanups | index.Moves | index.DRPCs

// hubState is a hub as the user may read it.
type hubState struct {
	*snapshot.Hub
	// isTenants is set when only the clean-ups, the moves and the DRPCs were read.
	isTenants bool
}

// snapshot reads those parts of the hub. For a user who names a namespace, and may not list ManagedClusters, it reads
// what a tenant can of that one.
func (c connection) snapshot(ctx context.Context, parts index.Part, namespace string) (state hubState, err error) {
	hubClient, config, err := c.client()
	if err != nil {
		return state, err
	}
	source := snapshot.Live{Config: config}
	if namespace != "" && apierrors.IsForbidden(hubClient.List(ctx, &clusterv1.ManagedClusterList{}, client.Limit(1))) {
		if parts&index.Workloads != 0 {
			parts |= tenantParts
		}
		source.Namespace, state.isTenants, parts = namespace, true, parts&tenantParts
	}
	state.Hub, err = snapshot.ReadHub(ctx, source, parts)
	if err == nil && namespace == "" && slices.ContainsFunc(state.Problems, isForbidden) {
		state.Problems[len(state.Problems)-1] += "; if your rights are for one namespace, name it with -n"
	}
	return state, err
}

func isForbidden(problem string) bool { return strings.Contains(problem, "is forbidden") }

// wholeSnapshot fails where snapshot would be incomplete. It can do without the KeepRequests, which a role that was
// written for an earlier release lacks.
func (c connection) wholeSnapshot(ctx context.Context, parts index.Part, namespace string) (hubState, error) {
	state, err := c.snapshot(ctx, parts, namespace)
	if err != nil {
		return state, err
	}
	if problems := kube.Filter(state.Problems, func(problem string) bool { return !strings.HasPrefix(problem, "cannot list keeprequests.") }); len(problems) > 0 {
		return state, errors.New(strings.Join(problems[max(len(problems)-maxProblems, 0):], "\n"))
	}
	return state, nil
}

// maxProblems keeps an error short for a user who has no rights at all.
const maxProblems = 4

// namespaceFlag adds -A. These commands look in all namespaces unless -n names one, since FailoverCleanups
// stand beside Argo CD and not in the administrator's own namespace.
func (c connection) namespaceFlag(cmd *cobra.Command) func() string {
	all := cmd.Flags().BoolP("all-namespaces", "A", false, "look in all namespaces, as without -n")
	return func() string {
		if *all {
			return ""
		}
		return *c.flags.Namespace
	}
}

// page gives a page whose suggested commands reach the same hub.
func (c connection) page(cmd *cobra.Command) *print.Page {
	page := print.NewPage(cmd.OutOrStdout())
	page.Program = cmd.Root().DisplayName()
	for _, name := range []string{"kubeconfig", "context", "as"} {
		if flag := cmd.Flag(name); flag.Changed {
			page.Flags = append(page.Flags, "--"+name, flag.Value.String())
		}
	}
	return page
}

func (c connection) completeContexts(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	config, _ := c.flags.ToRawKubeConfigLoader().RawConfig()
	return slices.Sorted(maps.Keys(config.Contexts)), cobra.ShellCompDirectiveNoFileComp
}
