package cli

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/history"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/protocol/kept"
)

// This file is what the commands history and moves share.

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
