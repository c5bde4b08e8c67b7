package cli

import (
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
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
	cmd.Flags().StringVar(&filter.Cluster, "cluster", "", "only deletions on this cluster")
	cmd.Flags().Var(timeValue{&filter.Since}, "since", "only deletions that began at or after this time")
	cmd.Flags().Var(timeValue{&filter.Until}, "until", "only deletions that began before this time")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !filter.Until.IsZero() && !filter.Since.Before(filter.Until) {
			return errors.New("--since is not before --until, so nothing could be listed")
		}
		hub, err := kube.wholeSnapshot(cmd.Context(), index.Cleanups)
		if err != nil {
			return err
		}
		cleanups := index.All[*v1alpha1.FailoverCleanup](hub)
		// An empty list from the wrong context would pass for a clean record.
		if len(cleanups) == 0 {
			if rest, err := kube.wholeSnapshot(cmd.Context(), index.Workloads); err == nil && !scan.IsHub(rest.View()) {
				return errors.New("this cluster was asked, but " + scan.NotAHub + "; check --context")
			}
		}
		filter.Namespace = namespace()
		past, page := history.Of(cleanups, filter), kube.page(cmd)
		if out.format.value == "csv" {
			return past.WriteCSV(cmd.OutOrStdout())
		}
		return out.write(past, page, func() { page.History(past) })
	}
	return cmd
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
	age, err := time.ParseDuration(text)
	if days, inDays := strings.CutSuffix(text, "d"); inDays {
		var count int64
		count, err = strconv.ParseInt(days, 10, 16)
		age = time.Duration(count) * 24 * time.Hour
	}
	if err != nil || age < 0 {
		return errors.New("write 2026-03-01, 2026-03-01T10:00:00Z, or an age such as 36h or 7d")
	}
	*v.at = time.Now().Add(-age)
	return nil
}
