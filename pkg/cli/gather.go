package cli

import (
	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/gather"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

func gatherCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "gather DIR [--hub SRC] [--cluster NAME=SRC]...",
		Short: "Save what scan and check need from a hub and its clusters",
		Long: `Save all that scan and check read, as DIR/hub and DIR/NAME, so that they say of the files what they would
have said live. Nothing of a Secret is saved but its metadata. It needs nothing installed and changes nothing.

SRC is context:NAME from the kubeconfig. It exits with 2 if something could not be read.`,
		Example: "  failover-cleanup gather saved --hub context:hub --cluster east=context:east --cluster west=context:west",
		Args:    cobra.ExactArgs(1),
	}
	sources := sourceFlags(cmd, kube)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hub, clusters, err := sources.open(cmd)
		if err != nil {
			return err
		}
		folders, err := gather.Run(cmd.Context(), args[0], hub, clusters)
		if sources.progress.clear(); err != nil {
			return err
		}
		return reportGathered(kube, cmd, folders)
	}
	return cmd
}

func reportGathered(kube connection, cmd *cobra.Command, folders []*gather.Folder) (exit error) {
	page := kube.page(cmd)
	scan := page.Program + " scan --hub " + phrase.Shell(folders[0].Path)
	for i, folder := range folders {
		page.Line("Saved %s in %s.", phrase.Count(folder.Objects, "object"), folder.Path)
		for _, problem := range folder.Problems {
			page.Line("  Incomplete: %s", problem)
			exit = exitCode(exitError)
		}
		if i > 0 {
			scan += " --cluster " + phrase.Shell(folder.Name+"="+folder.Path)
		}
	}
	if len(folders) == 1 {
		page.Line("No managed cluster was saved, and orphans are only seen there: add --cluster NAME=context:NAME for each.")
	}
	page.Line("To read it:")
	page.Line("  %s", scan)
	if err := page.Flush(); err != nil {
		return err
	}
	return exit
}
