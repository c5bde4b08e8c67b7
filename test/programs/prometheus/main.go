// Command promql evaluates a query with Prometheus's own engine, at each minute of an hour, and prints the result as
// its HTTP API would. promtool would do too, but takes many times as long to build.
//
//	promql QUERY 'series{label="a"} 0+60x60' ...
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/prometheus/prometheus/model/labels"
	"github.com/prometheus/prometheus/promql"
	"github.com/prometheus/prometheus/promql/parser"
	"github.com/prometheus/prometheus/storage"
)

func main() {
	if len(os.Args) < 2 {
		log.Fatal("usage: promql QUERY [SERIES]...")
	}
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, query string, descriptions []string) error {
	var all []promql.Series
	for _, description := range descriptions {
		metric, values, err := parser.ParseSeriesDesc(description)
		if err != nil {
			return fmt.Errorf("%s: %w", description, err)
		}
		series := promql.Series{Metric: metric}
		for minute, value := range values {
			if !value.Omitted {
				series.Floats = append(series.Floats, promql.FPoint{T: int64(minute) * time.Minute.Milliseconds(), F: value.Value})
			}
		}
		all = append(all, series)
	}
	stored := &storage.MockQueryable{MockQuerier: &storage.MockQuerier{
		SelectMockFunction: func(_ bool, _ *storage.SelectHints, matchers ...*labels.Matcher) storage.SeriesSet {
			return matching(all, matchers)
		},
	}}
	engine := promql.NewEngine(promql.EngineOpts{MaxSamples: 1 << 20, Timeout: time.Minute})
	prepared, err := engine.NewRangeQuery(ctx, stored, nil, query, time.Unix(0, 0), time.Unix(0, 0).Add(time.Hour), time.Minute)
	if err != nil {
		return err
	}
	result, err := prepared.Exec(ctx).Matrix()
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(result)
}

func matching(all []promql.Series, matchers labels.Selector) *seriesSet {
	set := &seriesSet{SeriesSet: storage.EmptySeriesSet()}
	for _, series := range all {
		if matchers.Matches(series.Metric) {
			set.left = append(set.left, series)
		}
	}
	return set
}

type seriesSet struct {
	storage.SeriesSet
	left    []promql.Series
	current storage.Series
}

func (s *seriesSet) At() storage.Series { return s.current }

func (s *seriesSet) Next() bool {
	if len(s.left) == 0 {
		return false
	}
	s.current, s.left = promql.NewStorageSeries(s.left[0]), s.left[1:]
	return true
}
