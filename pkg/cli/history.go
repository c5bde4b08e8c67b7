package cli

import (
	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
)

func historyCommand(kube connection) *cobra.Command {
	var filter history.Filter
	cmd := &cobra.Command{
		Use:   "history",
		Short: "List what was deleted, when, why and on whose word",
		Long: `List the deletions that this hub's FailoverCleanups record, the oldest first. CSV has a row for each object.

A TIME is a date (midnight UTC), a time as in RFC 3339, or an age such as 36h or 7d.`,
		Example: "  failover-cleanup history --cluster east --since 7d\n  failover-cleanup history --since 2026-03-01 --until 2026-04-01 -o csv > march.csv",
		Args:    cobra.NoArgs,
	}
	namespace, out := kube.namespaceFlag(cmd), outputFlag(cmd, "csv")
	filterFlags(cmd, &filter, "deletions")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		filter.Namespace = namespace()
		cleanups, err := readRecords[*v1alpha1.FailoverCleanup](cmd.Context(), kube, index.Cleanups, filter)
		if err != nil {
			return err
		}
		past, page := history.Of(cleanups, filter), kube.page(cmd)
		if out.format.value == "csv" {
			return past.WriteCSV(cmd.OutOrStdout())
		}
		return out.write(past, page, func() { page.History(past) })
	}
	return cmd
}
