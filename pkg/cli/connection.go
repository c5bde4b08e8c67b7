package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/print"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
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
	config, err := c.config()
	if err != nil {
		return nil, nil, err
	}
	config.QPS = -1
	hubClient, err := client.New(config, client.Options{Scheme: hub.Scheme()})
	return hubClient, config, err
}

func (c connection) snapshot(ctx context.Context, parts index.Part) (*snapshot.Hub, error) {
	config, err := c.config()
	if err != nil {
		return nil, err
	}
	return snapshot.ReadHub(ctx, snapshot.Live{Config: config}, parts)
}

// wholeSnapshot fails where snapshot would be incomplete.
func (c connection) wholeSnapshot(ctx context.Context, parts index.Part) (*snapshot.Hub, error) {
	state, err := c.snapshot(ctx, parts)
	if err == nil && len(state.Problems) > 0 {
		err = errors.New(phrase.List(state.Problems))
	}
	return state, err
}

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
