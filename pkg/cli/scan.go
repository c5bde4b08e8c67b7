package cli

import (
	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/command/scan"
	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

func scanCommand(kube connection) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "scan --hub SRC [--cluster NAME=SRC]...",
		Short: "Diagnose a hub and its clusters, live or saved; needs nothing installed",
		Long: `Find orphaned workloads, ApplicationSets that wait for a refresh, and policy copies that Argo CD
would prune. It needs nothing installed and changes nothing.

SRC is context:NAME from the kubeconfig, - for standard input, or a file or folder of YAML or JSON,
as from gather, kubectl get, must-gather or ramenctl. NAME is the cluster's name on the hub.

It exits with 0 for no findings, 1 for some, and 2 for an error or incomplete input.`,
		Example: `  failover-cleanup scan --hub context:hub --cluster east=context:east --cluster west=context:west
  failover-cleanup scan --hub must-gather/hub --cluster east=must-gather/east -o json`,
		Args: cobra.NoArgs,
	}
	sources := sourceFlags(cmd, kube)
	out := outputFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		hub, clusters, err := sources.open(cmd)
		if err != nil {
			return err
		}
		result, err := scan.Run(cmd.Context(), hub, clusters)
		if sources.progress.clear(); err != nil {
			return err
		}
		result.Notes = append(result.Notes, sources.notes...)
		page := kube.page(cmd)
		if err := out.write(result, page, func() { page.Scan(result) }); err != nil {
			return err
		}
		if !out.forPeople() {
			for _, note := range result.Notes {
				cmd.PrintErrln("note: " + phrase.Plain(note))
			}
		}
		return scanExit(result)
	}
	return cmd
}

func scanExit(result *scan.Result) error {
	switch {
	case len(result.Incomplete) > 0:
		return exitCode(exitError)
	case result.HasFindings():
		return exitCode(exitFindings)
	}
	return nil
}
