package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/install"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/snapshot"
)

func installCommand(kube connection) *cobra.Command {
	var options install.Options
	cmd := &cobra.Command{
		Use:   "install --image IMAGE [--apply]",
		Short: "Print the hub's manifests, or apply them",
		Long: `Print the hub's manifests, or apply them. Run it again to upgrade or to change a flag.
The manager runs in namespace failover-cleanup, unless -n names another that exists.`,
		Example: `  failover-cleanup install --image registry.example.com/failover-cleanup:v1 --apply
  failover-cleanup install --image registry.example.com/failover-cleanup:v1 --argocd-namespace argocd > hub.yaml`,
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Image, "image", "", "the image of the manager and the agent, by tag or digest")
	flags.StringSliceVar(&options.PullSecrets, "image-pull-secret", nil, "a pull Secret in the manager's namespace")
	flags.StringSliceVar(&options.ArgoCDNamespaces, "argocd-namespace", []string{install.DefaultArgoCDNamespace}, "a namespace that holds ApplicationSets; repeat it")
	mode := choice(cmd, "mode", "", "the manager's mode", modes...)
	apply := flags.Bool("apply", false, "apply the manifests to the hub")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Image == "" && *apply {
			return errors.New("--apply needs --image: no image is published, so push one with `make image IMAGE=…`")
		}
		options.Image, options.Mode = cmp.Or(options.Image, install.DefaultImage), mode.value
		options.Namespace = cmp.Or(*kube.flags.Namespace, install.DefaultNamespace)
		objects, err := install.Objects(options)
		if err != nil {
			return err
		}
		if !*apply {
			return install.Print(cmd.OutOrStdout(), objects)
		}
		hub, _, err := kube.client()
		if err != nil {
			return err
		}
		return install.Apply(cmd.Context(), hub, objects, printProgress(cmd))
	}
	return cmd
}

func uninstallCommand(kube connection) *cobra.Command {
	return &cobra.Command{
		Use:   "uninstall",
		Short: "End all clean-ups safely, and remove the add-on from the hub and its clusters",
		Long: `Stop the manager, undo each clean-up without starting a deletion, disable the add-on on every cluster,
and remove what install made. The FailoverCleanups go too, so save any that you want as a record.`,
		Example: "  failover-cleanup uninstall --context hub",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hub, config, err := kube.client()
			if err != nil {
				return err
			}
			return install.Uninstall(cmd.Context(), hub, snapshot.Live{Config: config}, printProgress(cmd))
		},
	}
}

func printProgress(cmd *cobra.Command) install.Progress {
	return func(object, outcome string) { _, _ = fmt.Fprintln(cmd.OutOrStdout(), phrase.Plain(object), outcome) }
}
