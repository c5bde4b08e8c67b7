package cli

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/install"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

func installCommand(kube connection) *cobra.Command {
	var options install.Options
	cmd := &cobra.Command{
		Use:   "install --image IMAGE [--apply | --dry-run]",
		Short: "Print the hub's manifests, or apply them",
		Long: `Print the hub's manifests, or apply them. Run it again with --apply to upgrade or to change a flag:
what a run does not name keeps its installed value, and every change is printed. Printing asks no hub,
so there a flag that is not named has its default.
The manager runs in namespace failover-cleanup, unless -n names another that exists.`,
		Example: `  failover-cleanup install --image registry.example.com/failover-cleanup:v1 --mode manual --apply
  failover-cleanup install --image registry.example.com/failover-cleanup:v2 --dry-run
  failover-cleanup install --image registry.example.com/failover-cleanup:v1 --argocd-namespace argocd > hub.yaml`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Image, "image", "", "the image of the manager and the agent, by tag or digest")
	flags.StringSliceVar(&options.PullSecrets, "image-pull-secret", nil, "a pull Secret in the manager's namespace")
	flags.StringSliceVar(&options.ArgoCDNamespaces, "argocd-namespace", nil,
		"a namespace that holds ApplicationSets; repeat it (default "+install.DefaultArgoCDNamespace+")")
	choice(cmd, "mode", "", "the manager's mode", modes...)
	choice(cmd, "method", "", "\"application\" never adds a PlacementDecision", "auto", "application")
	expiry := flags.Duration("expire-after", 0, "how long a finished FailoverCleanup is kept (default 90 days if it deleted something, else 7)")
	flags.Bool("hasten-moves", true, hastenUsage)
	flags.Var(new(dayDuration), "keep-data", keepDataUsage)
	flags.BoolVar(&options.VerifyApprover, "verify-approver", false, "add an admission policy under which an approval's \"by\" must be the user who writes it")
	apply := flags.Bool("apply", false, "apply the manifests to the hub")
	dryRun := flags.Bool("dry-run", false, "print what --apply would change on the hub, and change nothing")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.Changed("expire-after") && *expiry <= 0 {
			return fmt.Errorf("--expire-after is %s: it must be more than zero", *expiry)
		}
		for _, name := range []string{"mode", "method", "expire-after", "hasten-moves", "keep-data"} {
			if flag := flags.Lookup(name); flag.Changed {
				options.ManagerFlags = append(options.ManagerFlags, install.Flag{Name: name, Value: flag.Value.String()})
			}
		}
		// An unset shell variable must not pass for an upgrade.
		if flags.Changed("image") && options.Image == "" {
			return errors.New("--image is empty: name an image, or leave the flag out to keep the installed one")
		}
		if flags.Changed("verify-approver") && !options.VerifyApprover {
			return errors.New("install removes nothing; to end the check, run `kubectl delete validatingadmissionpolicybinding,validatingadmissionpolicy failover-cleanup-approver`")
		}
		options.Namespace = *kube.flags.Namespace
		if err := options.Validate(); err != nil {
			return err
		}
		if *apply || *dryRun {
			return installOnHub(cmd, kube, options, *dryRun)
		}
		objects, err := install.Objects(options, install.Present{})
		if err != nil {
			return err
		}
		return install.Print(cmd.OutOrStdout(), objects)
	}
	return cmd
}

func installOnHub(cmd *cobra.Command, kube connection, options install.Options, dryRun bool) error {
	hub, _, err := kube.client()
	if err != nil {
		return err
	}
	present, err := install.Find(cmd.Context(), hub)
	if err != nil {
		return err
	}
	if options.Image == "" && !present.HasManager() {
		return errors.New("on a new hub --apply needs --image: no image is published, so push one with `make image IMAGE=…`")
	}
	objects, err := install.Objects(options, present)
	if err != nil {
		return err
	}
	progress := printProgress(cmd)
	if !dryRun {
		return install.Apply(cmd.Context(), hub, objects, progress)
	}
	return install.DryRun(cmd.Context(), hub, objects, func(object, outcome string, changes ...string) {
		progress(object, outcome+" (dry run)", changes...)
	})
}

func uninstallCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "End all clean-ups safely, and remove the add-on from the hub and its clusters",
		Long: `Stop the manager, undo each clean-up without starting a deletion, disable the add-on on every cluster,
and remove what install made. The FailoverCleanups and WorkloadMoves go too, so they are first saved to a file.
Kept snapshots and saved manifests stay on their clusters, and no longer expire.`,
		Example: "  failover-cleanup uninstall --context hub",
		Args:    cobra.NoArgs,
	}
	file := cmd.Flags().String("history-file", "", "a new file for the history, as JSON (default failover-cleanup-history-TIME.json)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, config, err := kube.client()
		if err != nil {
			return err
		}
		path, err := filepath.Abs(cmp.Or(*file, "failover-cleanup-history-"+time.Now().UTC().Format("20060102T150405Z")+".json"))
		if err != nil {
			return err
		}
		return install.Uninstall(cmd.Context(), hub, snapshot.Live{Config: config}, path, printProgress(cmd))
	}
	return cmd
}

func printProgress(cmd *cobra.Command) install.Progress {
	return func(object, outcome string, changes ...string) {
		_, _ = fmt.Fprintln(cmd.OutOrStdout(), phrase.Plain(object), outcome)
		for _, change := range changes {
			_, _ = fmt.Fprintln(cmd.OutOrStdout(), " ", phrase.Plain(change))
		}
	}
}
