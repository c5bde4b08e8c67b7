package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/agent"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/logging"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/manager"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/removal"
)

const (
	serverGroup  = "servers"
	recordExpiry = 90 * 24 * time.Hour

	hastenUsage   = "end the polls that failovers and relocations wait on; in manual mode, Argo CD's deletion of the old copy is hastened only if you give this flag"
	keepDataUsage = "keep snapshots of each old copy's PVCs for this long, such as 168h or 7d; 0 keeps none"
)

var modes = []string{"automatic", "manual", "report"}

// server gives a command the log flags, and runs it with its log, its cluster and its own namespace.
func server(cmd *cobra.Command, kube connection, run func(ctx context.Context, config *rest.Config, namespace string) error) *cobra.Command {
	level := cmd.Flags().String("log-level", "info", "error, info, debug, or a verbosity from 0 to 9")
	encoder := choice(cmd, "log-encoder", "", "the log's format", "console", "json")
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		logger, err := logging.New(cmd.ErrOrStderr(), *level, encoder.value)
		if err != nil {
			return err
		}
		log.SetLogger(logger)
		klog.SetLogger(logger)
		config, err := kube.config()
		if err != nil {
			return err
		}
		namespace := os.Getenv("POD_NAMESPACE")
		if namespace == "" || *kube.flags.Namespace != "" {
			if namespace, _, err = kube.flags.ToRawKubeConfigLoader().Namespace(); err != nil {
				return err
			}
		}
		logger.Info("Starting", "command", cmd.Name(), "version", buildVersion())
		return run(log.IntoContext(cmd.Context(), logger), config, namespace)
	}
	return cmd
}

func managerCommand(kube connection) *cobra.Command {
	var options manager.Options
	cmd := &cobra.Command{
		Use:     "manager",
		Short:   "Run the hub's controllers",
		Example: "  failover-cleanup manager --mode=manual --agent-image=registry.example.com/failover-cleanup:v1",
	}
	mode := choice(cmd, "mode", "", "whether clean-ups go ahead, wait for approval, or are only reported", modes...)
	method := choice(cmd, "method", "", "\"application\" never adds a PlacementDecision", "auto", "application")
	flags := cmd.Flags()
	flags.DurationVar(&options.Cleanup.Expiry, "expire-after", 7*24*time.Hour, "how long a finished FailoverCleanup is kept; unless this is given, one that deleted something, and a WorkloadMove, is kept for 90 days")
	flags.BoolVar(&options.Cleanup.LearnKinds, "learn-kinds", true, "let agents list the custom kinds that protected workloads are made of")
	flags.BoolVar(&options.RefreshSets, "prompt-applicationsets", true, "refresh an ApplicationSet that lacks an Application for a decided cluster, or whose workload has moved")
	flags.BoolVar(&options.Hasten, "hasten-moves", true, hastenUsage)
	flags.Var((*dayDuration)(&options.Cleanup.KeepData), "keep-data", keepDataUsage)
	flags.BoolVar(&options.Guard, "guard-policies", true, "keep Argo CD from pruning ACM's copies of Policies")
	flags.StringVar(&options.AgentImage, "agent-image", "", "the agent's image (default $AGENT_IMAGE)")
	flags.BoolVar(&options.LeaderElect, "leader-elect", true, "act only while holding the Lease; turn it off only for a lone manager")
	flags.StringVar(&options.HealthAddress, "health-address", ":8081", "where /healthz and /readyz are served, or 0")
	flags.StringVar(&options.MetricsAddress, "metrics-address", ":8080", "where /metrics is served, or 0")
	flags.StringVar(&options.ProfileAddress, "profile-address", "0", "where /debug/pprof is served, or 0")
	deadlineFlags(cmd, &options.Cleanup.Deadlines)
	return server(cmd, kube, func(ctx context.Context, config *rest.Config, namespace string) error {
		if options.AgentImage == "" {
			if options.AgentImage = os.Getenv("AGENT_IMAGE"); options.AgentImage == "" {
				return errors.New("the manager must know the agent's image: give --agent-image or set AGENT_IMAGE")
			}
		}
		if options.Cleanup.Expiry <= 0 {
			return fmt.Errorf("--expire-after is %s: it must be more than zero", options.Cleanup.Expiry)
		}
		if options.Cleanup.RecordExpiry = recordExpiry; flags.Changed("expire-after") {
			options.Cleanup.RecordExpiry = options.Cleanup.Expiry
		}
		options.Namespace, options.HastenInManualMode = namespace, options.Hasten && flags.Changed("hasten-moves")
		options.Cleanup.Manual, options.Cleanup.ReportOnly = mode.value == "manual", mode.value == "report"
		options.Cleanup.AlwaysApplication = method.value == "application"
		return manager.Run(ctx, config, options)
	})
}

func deadlineFlags(cmd *cobra.Command, deadlines *removal.Deadlines) {
	*deadlines = removal.DefaultDeadlines()
	add := func(deadline *time.Duration, name, usage string) {
		cmd.Flags().Var((*positiveDuration)(deadline), name, usage)
	}
	add(&deadlines.Step, "step-timeout", "how long a read or write on the hub may hang or keep failing")
	add(&deadlines.FirstAnswer, "first-answer-timeout", "how long a new clean-up waits for the agents before it says ClusterUnavailable")
	add(&deadlines.Preview, "preview-timeout", "how long Argo CD and the agent have to list an old copy")
	add(&deadlines.Comparison, "comparison-timeout", "how long Argo CD has to compare an old copy with its source")
	add(&deadlines.ApplicationSet, "applicationset-timeout", "how long an ApplicationSet has to adopt an old copy, and later to delete it")
	add(&deadlines.Abort, "abort-timeout", "how long an abort keeps our PlacementDecision for an ApplicationSet controller that is silent")
	add(&deadlines.Stalled, "stalled-after", "how long a deletion may take before it gets the note DeletionStalled")
	add(&deadlines.Snapshot, "snapshot-timeout", "how long a snapshot has to become ready")
	add(&deadlines.Confirmation, "confirmation-timeout", "how long the agent has to confirm that a deleted copy is gone")
}

func agentCommand(kube connection) *cobra.Command {
	options := agent.Options{ProxyCA: os.Getenv("PROXY_CA_BUNDLE")}
	cmd := &cobra.Command{
		Use:     "agent",
		Short:   "Run a managed cluster's agent; the manager deploys it",
		Example: "  failover-cleanup agent --cluster-name=east --hub-kubeconfig=/var/run/hub/kubeconfig",
	}
	flags := cmd.Flags()
	flags.StringVar(&options.ClusterName, "cluster-name", "", "this cluster's name on the hub")
	flags.StringVar(&options.HubKubeconfig, "hub-kubeconfig", "", "the kubeconfig for the hub; it is read again when it changes")
	flags.StringVar(&options.HealthAddress, "health-address", ":8081", "where /healthz and /readyz are served, or 0")
	extraKinds := flags.StringSlice("extra-kinds", nil, "more resources to look in, such as kafkas.kafka.strimzi.io")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("cluster-name"), cmd.MarkFlagRequired("hub-kubeconfig")))
	return server(cmd, kube, func(ctx context.Context, config *rest.Config, namespace string) error {
		for _, name := range *extraKinds {
			if name == "secrets" {
				return errors.New("--extra-kinds may not name secrets: the agent never reads them")
			}
			options.ExtraKinds = append(options.ExtraKinds, schema.ParseGroupResource(name))
		}
		options.Namespace = namespace
		return agent.Run(ctx, config, options)
	})
}
