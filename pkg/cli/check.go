package cli

import (
	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/check"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

func checkCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check --hub SRC --cluster NAME=SRC...",
		Short: "Before a disaster: say which clean-ups would need a person; needs nothing installed",
		Long: `Give, for each DRPlacementControl, the verdict that its live copy would get as an orphan, by the manager's
rules less those about the disaster itself. Warn of what would keep the add-on from working. It changes nothing.

SRC is as for scan. Give every cluster that is a workload's home.

It exits with 0 if all would be Ready, 1 if not, and 2 for an error or incomplete input.`,
		Example: "  failover-cleanup check --hub context:hub --cluster east=context:east --cluster west=context:west",
		Args:    cobra.NoArgs,
	}
	sources, out := sourceFlags(cmd, kube), outputFlag(cmd)
	all := cmd.Flags().Bool("all", false, "also print what each clean-up would delete, and what would stay")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, clusters, err := sources.open(cmd)
		if err != nil {
			return err
		}
		result, err := check.Run(cmd.Context(), hub, clusters)
		if sources.progress.clear(); err != nil {
			return err
		}
		for _, note := range sources.notes {
			cmd.PrintErrln("note: " + phrase.Plain(note))
		}
		page := kube.page(cmd)
		switch err := out.write(result, page, func() { page.Check(result, *all) }); {
		case err != nil:
			return err
		case len(result.Incomplete) > 0:
			return exitCode(exitError)
		case !result.AllReady():
			return exitCode(exitFindings)
		}
		return nil
	}
	return cmd
}
