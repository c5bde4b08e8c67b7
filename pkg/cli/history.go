package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/moves"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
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

func filterFlags(cmd *cobra.Command, filter *history.Filter, what string) {
	cmd.Flags().StringVar(&filter.Cluster, "cluster", "", "only "+what+" on this cluster")
	cmd.Flags().Var(timeValue{&filter.Since}, "since", "only "+what+" that began at or after this time")
	cmd.Flags().Var(timeValue{&filter.Until}, "until", "only "+what+" that began before this time")
}

func readRecords[T metav1.Object](ctx context.Context, kube connection, part index.Part, filter history.Filter) ([]T, error) {
	if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
		return nil, errors.New("--since is not before --until, so nothing could be listed")
	}
	hub, err := kube.wholeSnapshot(ctx, part, filter.Namespace)
	if err != nil {
		return nil, err
	}
	records := index.All[T](hub)
	// An empty list from the wrong context would pass for a clean record.
	if len(records) == 0 && !hub.isTenants {
		if rest, err := kube.wholeSnapshot(ctx, index.Workloads, ""); err == nil && !scan.IsHub(rest.View()) {
			return nil, errors.New("this cluster was asked, but " + scan.NotAHub + "; check --context")
		}
	}
	return records, nil
}

// timeValue is a flag that takes a date, a time or an age.
type timeValue struct{ at *time.Time }

func (timeValue) String() string { return "" }

func (timeValue) Type() string { return "TIME" }

func (v timeValue) Set(text string) error {
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil {
			*v.at = at
			return nil
		}
	}
	age, err := kept.ParseDuration(text)
	if err != nil {
		return errors.New("write 2026-03-01, 2026-03-01T10:00:00Z, or an age such as 36h or 7d")
	}
	*v.at = time.Now().Add(-age)
	return nil
}
