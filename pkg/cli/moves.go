package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/moves"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
)

func movesCommand(kube connection) *cobra.Command {
	var filter history.Filter
	cmd := &cobra.Command{
		Use:   "moves [NAME]",
		Short: "Show each failover and relocation as a timeline, with its recovery time",
		Long: `Show the moves that this hub has on record, the oldest first. NAME is a WorkloadMove's or a DRPlacementControl's.
An open move says what it waits for. A time that nobody saw, as on a lost hub, is left out.

A TIME is a date (midnight UTC), a time as in RFC 3339, or an age such as 36h or 7d.`,
		Example: "  failover-cleanup moves shop-drpc\n  failover-cleanup moves --since 90d -o csv > recovery-times.csv",
		Args:    cobra.MaximumNArgs(1),
	}
	namespace, out := kube.namespaceFlag(cmd), outputFlag(cmd, "csv")
	filterFlags(cmd, &filter, "moves")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		filter.Namespace = namespace()
		records, err := readRecords[*v1alpha1.WorkloadMove](cmd.Context(), kube, index.Moves, filter)
		if err != nil {
			return err
		}
		list, page := moves.Of(records, cmp.Or(args...), filter), kube.page(cmd)
		if out.format.value == "csv" {
			return list.WriteCSV(cmd.OutOrStdout())
		}
		return out.write(list, page, func() { page.Moves(list) })
	}
	return cmd
}
