package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/print"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/status"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/upstream/kube"
)

const fleetParts = index.Workloads | index.AddOns | index.Cleanups

const (
	defaultWait  = 30 * time.Minute
	waitInterval = 2 * time.Second
)

func statusCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status [--wait[=DURATION]]",
		Short: "Say whether you can fail over again, and if not, what to do",
		Long: `Show the open clean-ups by cluster and reason, what else keeps a workload from failing over, and what
the add-on does not cover. The answer is Yes only when every peer is Available, every DRPlacementControl is
PeerReady and none has Protected false, no clean-up is open, and no agent reports an orphan.
A tenant, whose rights are for the one namespace that -n names, is told what that namespace shows.

It exits with 0 whatever the answer, and with 2 if this is no hub or part of it could not be read.
With --wait it prints progress on standard error, and exits with 0 at Yes and 1 if the time runs out.`,
		Example: "  failover-cleanup status\n  failover-cleanup status --wait=10m\n  failover-cleanup status --context hub -o json",
		Args:    cobra.NoArgs,
	}
	namespace, out := kube.namespaceFlag(cmd), outputFlag(cmd)
	patience := cmd.Flags().Duration("wait", 0, "follow progress until the answer is Yes, for at most this long")
	cmd.Flag("wait").NoOptDefVal = defaultWait.String()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *patience < 0 {
			return fmt.Errorf("--wait is %s: it cannot be negative", *patience)
		}
		look := func(ctx context.Context) (status.Status, error) {
			hub, err := kube.snapshot(ctx, fleetParts, namespace())
			if err != nil {
				return status.Status{}, err
			}
			if hub.isTenants {
				return status.ForTenant(hub.View(), hub.Problems), nil
			}
			return status.Of(hub.View(), hub.Problems, namespace()), nil
		}
		fleet, err := look(cmd.Context())
		if err == nil && *patience > 0 && len(fleet.Incomplete) == 0 {
			fleet, err = follow(cmd, fleet, *patience, look)
		}
		page := kube.page(cmd)
		if err == nil {
			err = out.write(fleet, page, func() { page.Status(fleet) })
		}
		switch {
		case err != nil:
			return err
		case len(fleet.Incomplete) > 0:
			return exitCode(exitError)
		case cmd.Flag("wait").Changed && !fleet.IsClear():
			return exitCode(exitTimedOut)
		}
		return nil
	}
	return cmd
}

// follow gives the last status that it saw. It outlasts a hub that does not answer for a while.
func follow(cmd *cobra.Command, fleet status.Status, patience time.Duration, look func(context.Context) (status.Status, error)) (status.Status, error) {
	var shown string
	tell := func(line string) {
		if line != shown {
			shown = line
			cmd.PrintErrln(time.Now().Format(time.TimeOnly), line)
		}
	}
	if fleet.IsClear() {
		return fleet, nil
	}
	tell(print.Progress(fleet))
	var failure error
	_ = wait.PollUntilContextTimeout(cmd.Context(), waitInterval, patience, false, func(ctx context.Context) (bool, error) {
		next, err := look(ctx)
		switch {
		case ctx.Err() != nil:
		case err != nil:
			failure = err
			tell(phrase.Plain(err.Error()))
		default:
			fleet, failure = next, nil
			tell(print.Progress(fleet))
		}
		return fleet.IsClear(), ctx.Err()
	})
	return fleet, cmp.Or(cmd.Context().Err(), failure)
}

func explainCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain NAME",
		Short: "Say what holds one workload, what to run next, and what will go",
		Long: `Show one clean-up. NAME is the FailoverCleanup's, the old copy's, or the DRPlacementControl's.
Of a DRPlacementControl with no open clean-up, it says whether that can fail over, and what was cleaned up.`,
		Example:           "  failover-cleanup explain shop-east-5f3a9c\n  failover-cleanup explain shop-drpc --all\n  failover-cleanup explain shop-east -o yaml",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: kube.completeCleanups,
	}
	namespace, out := kube.namespaceFlag(cmd), outputFlag(cmd)
	all := cmd.Flags().Bool("all", false, "list the checks that passed, too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hub, err := kube.wholeSnapshot(cmd.Context(), fleetParts|index.Works|index.KeepRequests, namespace())
		if err != nil {
			return err
		}
		cleanup, drpc, err := status.Named(hub.View(), namespace(), args[0])
		if err != nil {
			return err
		}
		page, explain, explainDRPC := kube.page(cmd), status.Explain, status.ExplainDRPC
		if hub.isTenants {
			explain, explainDRPC = status.ExplainForTenant, status.ExplainDRPCForTenant
		}
		if drpc != nil {
			protection := explainDRPC(hub.View(), drpc)
			return out.write(protection, page, func() { page.Protection(protection) })
		}
		explanation := explain(hub.View(), cleanup)
		return out.write(explanation, page, func() { page.Explanation(explanation, *all) })
	}
	return cmd
}

func (c connection) completeCleanups(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if hub, err := c.snapshot(cmd.Context(), index.Cleanups, *c.flags.Namespace); err == nil {
		for _, cleanup := range kube.ByKey(index.All[*v1alpha1.FailoverCleanup](hub)) {
			if !slices.Contains(args, cleanup.Name) {
				names = append(names, cleanup.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
