// Package manager is the hub's server: it starts the controllers that the hub's kinds allow.
package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/failover-cleanup/failover-cleanup/addon"
	"github.com/failover-cleanup/failover-cleanup/pkg/apis/cleanup/v1alpha1"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/health"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/hub/index"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/appsetrefresh"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/cleanup"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/enablelabel"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/grant"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/hasten"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/metrics"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/moverecords"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/policyguard"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager/roster"
)

// Options are the manager's flags.
type Options struct {
	Cleanup            cleanup.Options
	RefreshSets, Guard bool
	// Hasten ends the polls that moves wait on. HastenInManualMode is set when a person asked for that by name.
	Hasten, HastenInManualMode    bool
	AgentImage                    string
	LeaderElect                   bool
	Namespace                     string
	HealthAddress, MetricsAddress string
	ProfileAddress                string
}

const (
	leaseName         = v1alpha1.AddOnName + "-manager"
	discoveryInterval = 5 * time.Second
)

var errKindsChanged = errors.New("the hub serves other kinds now")

// Run serves until ctx ends. When a CRD comes or goes it starts its controllers anew, which is safe at any moment.
func Run(ctx context.Context, hubConfig *rest.Config, options Options) error {
	logger := log.FromContext(ctx)
	// A manager that waits for CRDs or for the lead is doing its job, so it is ready whenever it answers.
	stop, err := health.Serve(options.HealthAddress, func() error { return nil })
	if err != nil {
		return err
	}
	defer stop()
	hubConfig = rest.CopyConfig(hubConfig)
	hubConfig.QPS = -1 // The API server's own fairness limits us.
	server, err := discovery.NewDiscoveryClientForConfig(hubConfig)
	if err != nil {
		return err
	}
	for ctx.Err() == nil {
		has, missing, err := hub.Discover(server)
		if err != nil {
			return err
		}
		session, end := context.WithCancelCause(ctx)
		if len(missing) > 0 {
			logger.Info("The hub lacks these kinds; what needs them starts when they come", "kinds", missing)
		}
		go func() { end(awaitKinds(session, server, has)) }()
		if has.Has(index.Base) {
			err = serve(session, hubConfig, has, options)
		} else {
			<-session.Done()
		}
		restart := errors.Is(context.Cause(session), errKindsChanged)
		end(nil)
		if !restart {
			return err
		}
	}
	return nil
}

func awaitKinds(ctx context.Context, server discovery.DiscoveryInterface, had index.Feature) error {
	return cmp.Or(wait.PollUntilContextCancel(ctx, discoveryInterval, false, func(context.Context) (bool, error) {
		has, _, err := hub.Discover(server)
		return err == nil && has != had, nil
	}), errKindsChanged)
}

func serve(ctx context.Context, hubConfig *rest.Config, has index.Feature, options Options) error {
	cacheOptions, err := hub.CacheOptions(has)
	if err != nil {
		return err
	}
	mgr, err := manager.New(hubConfig, manager.Options{
		Scheme: hub.Scheme(), Cache: cacheOptions,
		Metrics: metricsserver.Options{BindAddress: options.MetricsAddress}, PprofBindAddress: options.ProfileAddress,
		LeaderElection: options.LeaderElect, LeaderElectionID: leaseName, LeaderElectionNamespace: options.Namespace,
		LeaderElectionReleaseOnCancel: true,
		Controller:                    config.Controller{SkipNameValidation: ptr.To(true), CacheSyncTimeout: 10 * time.Minute},
	})
	if err != nil {
		return fmt.Errorf("setting up the manager: %w", err)
	}
	cache, err := hub.NewCache(ctx, mgr, has)
	if err != nil {
		return err
	}
	learnt := roster.NewLearnt(cache)
	err = errors.Join(
		mgr.Add(manager.RunnableFunc(func(ctx context.Context) error { return addon.RunLearning(ctx, hubConfig, options.AgentImage, learnt) })),
		grant.Add(mgr, cache),
		enablelabel.Add(mgr, cache), roster.Add(mgr, cache, options.Cleanup.LearnKinds), cleanup.Add(mgr, cache, options.Cleanup), mgr.Add(metrics.Fleet{Cache: cache}),
	)
	if options.RefreshSets && has.Has(index.ArgoCD) {
		err = errors.Join(err, appsetrefresh.Add(mgr, cache, options.Cleanup.ReportOnly))
	}
	if has.Has(index.Ramen) {
		err = errors.Join(err, addMoves(mgr, cache, options))
	}
	if options.Guard && has.Has(index.ArgoCD|index.Governance) {
		err = errors.Join(err, policyguard.Add(mgr, cache, options.Cleanup.ReportOnly))
	}
	if err != nil {
		return fmt.Errorf("setting up the controllers: %w", err)
	}
	return mgr.Start(ctx)
}

func addMoves(mgr manager.Manager, cache *hub.Cache, options Options) error {
	cleanups := options.Cleanup
	err := moverecords.Add(mgr, cache, moverecords.Options{
		Expiry: cleanups.RecordExpiry, KeepData: cleanups.KeepData, SnapshotTimeout: cleanups.Deadlines.Snapshot, ReportOnly: cleanups.ReportOnly,
	})
	if err != nil || !options.hastens(cache.Has) {
		return err
	}
	return hasten.Add(mgr, cache, hasten.Options{
		Refresh: options.RefreshSets, Manual: cleanups.Manual, Insist: options.HastenInManualMode, KeepData: cleanups.KeepData,
	})
}

// hastens asks for the views too. Without them an early refresh would only stop the old copy sooner, and lengthen the downtime.
func (o Options) hastens(installed index.Feature) bool {
	return o.Hasten && !o.Cleanup.ReportOnly && installed.Has(index.Views)
}
