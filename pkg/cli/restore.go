package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/install"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/restore"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

func restoreCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore NAME --context CLUSTER [--manifests] [--apply]",
		Short: "Bring back the data or the manifests that were kept of an old copy",
		Long: `Print a new PVC for each snapshot that was kept of a workload, or with --manifests the objects that a clean-up
deleted of a discovered application. Run it against the cluster that had the old copy; it needs no hub.

NAME is the DRPlacementControl's, or that of one VolumeSnapshot or SavedCopy, or of the FailoverCleanup or
WorkloadMove that made it. With --apply the objects are created, with your rights. Nothing is ever overwritten.`,
		Example: `  failover-cleanup restore shop-drpc --context east --apply
  failover-cleanup restore ledger --context east --manifests --apply --to-context west`,
		Args: cobra.ExactArgs(1),
	}
	manifests := cmd.Flags().Bool("manifests", false, "restore the saved manifests, and not the snapshots")
	apply := cmd.Flags().Bool("apply", false, "create the objects, and do not print them")
	to := cmd.Flags().String("to-context", "", "with --manifests and --apply, create the objects on this other cluster")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("to-context", kube.completeContexts))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flag("to-context").Changed && (*to == "" || !*manifests || !*apply) {
			return errors.New("--to-context needs a name, --manifests and --apply: a snapshot can be restored only on its own cluster")
		}
		cluster, _, err := kube.client()
		if err != nil {
			return err
		}
		var plan restore.Plan
		if *manifests {
			plan, err = restore.Manifests(cmd.Context(), cluster, args[0])
		} else {
			plan, err = restore.Volumes(cmd.Context(), cluster, *kube.flags.Namespace, args[0])
		}
		for _, note := range plan.Notes {
			cmd.PrintErrln("note: " + phrase.Plain(note))
		}
		if err == nil && *to != "" {
			cluster, _, err = kube.clientFor(*to)
		}
		switch {
		case err != nil:
			return err
		case len(plan.Objects) == 0:
			return errors.New("nothing of it can be restored")
		case *apply:
			return plan.Apply(cmd.Context(), cluster, printProgress(cmd))
		}
		return install.Print(cmd.OutOrStdout(), plan.Objects)
	}
	return cmd
}
