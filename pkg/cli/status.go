package cli

import (
	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/status"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const fleetParts = index.Workloads | index.AddOns | index.Cleanups

func statusCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Say whether you can fail over again, and if not, what to do",
		Long: `Show the open clean-ups by cluster and reason, and what the add-on does not cover: a cluster without
its agent, a workload whose name cannot be told, and Subscription and discovered applications.

It exits with 0 whatever the answer, and with 2 if part of the hub could not be read.`,
		Example: "  failover-cleanup status\n  failover-cleanup status --context hub -o json",
		Args:    cobra.NoArgs,
	}
	namespace, out := kube.namespaceFlag(cmd), outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, err := kube.snapshot(cmd.Context(), fleetParts)
		if err != nil {
			return err
		}
		fleet, page := status.Of(hub.View(), hub.Problems, namespace()), kube.page(cmd)
		if err := out.write(fleet, page, func() { page.Status(fleet) }); err != nil || len(fleet.Incomplete) == 0 {
			return err
		}
		return exitCode(exitError)
	}
	return cmd
}

func explainCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "explain NAME",
		Short:             "Show one clean-up: the evidence, every check, what will go, and what to do",
		Long:              "Show one clean-up. NAME is the FailoverCleanup's, or that of the old copy's Application.",
		Example:           "  failover-cleanup explain shop-east-5f3a9c\n  failover-cleanup explain shop-east -o yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: kube.completeCleanups,
	}
	namespace, out := kube.namespaceFlag(cmd), outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hub, err := kube.wholeSnapshot(cmd.Context(), fleetParts|index.Works)
		if err != nil {
			return err
		}
		cleanup, err := status.Named(hub.View(), namespace(), args[0])
		if err != nil {
			return err
		}
		explanation, page := status.Explain(hub.View(), cleanup), kube.page(cmd)
		return out.write(explanation, page, func() { page.Explanation(explanation) })
	}
	return cmd
}

func (c connection) completeCleanups(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if hub, err := c.snapshot(cmd.Context(), index.Cleanups); err == nil && len(args) == 0 {
		for _, cleanup := range kube.ByKey(index.All[*v1alpha1.FailoverCleanup](hub)) {
			names = append(names, cleanup.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
