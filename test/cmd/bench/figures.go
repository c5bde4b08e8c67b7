package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// figure prints a row. A baseline of nil is left blank.
func figure(what string, ours, baseline any, goal string, met bool) {
	show := func(value any) string {
		switch value := value.(type) {
		case nil:
			return ""
		case time.Duration:
			if value < 100*time.Millisecond {
				return value.Round(10 * time.Microsecond).String()
			}
			return value.Round(time.Millisecond).String()
		}
		return fmt.Sprint(value)
	}
	switch {
	case goal == "":
	case met:
		goal += ": met"
	default:
		goal += ": MISSED"
	}
	fmt.Printf("%-62s %-14s %-14s %s\n", what, show(ours), show(baseline), goal)
}

func percentile[T cmp.Ordered](samples []T, percent int) T {
	sorted := slices.Sorted(slices.Values(samples))
	return sorted[(len(sorted)*percent+99)/100-1]
}

func median[T cmp.Ordered](samples []T) T { return percentile(samples, 50) }

// rounds holds ours and the baseline as they took turns, since a machine's speed drifts.
type rounds struct{ ours, baseline []time.Duration }

func (r *rounds) add(ours, baseline time.Duration) {
	r.ours, r.baseline = append(r.ours, ours), append(r.baseline, baseline)
}

// show prints the medians, and the median of the rounds' ratios. A goal of 0 is none.
func (r *rounds) show(what string, goal float64) {
	ratios := make([]float64, len(r.ours))
	for i := range ratios {
		ratios[i] = r.ours[i].Seconds() / r.baseline[i].Seconds()
	}
	figure(fmt.Sprintf("%s (median of %d)", what, len(ratios)), median(r.ours), median(r.baseline), "", true)
	wanted := ""
	if goal > 0 {
		wanted = fmt.Sprintf("at most %v times", goal)
	}
	figure(fmt.Sprintf("  the ratio; its rounds went from %.2f to %.2f", slices.Min(ratios), slices.Max(ratios)), fmt.Sprintf("%.2f", median(ratios)), nil, wanted, median(ratios) <= goal)
}
