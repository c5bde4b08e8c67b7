// Package cli is the root command of failover-cleanup.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/failover-cleanup/failover-cleanup/pkg/internal/phrase"
)

const (
	exitFindings = 1
	exitDeclined = 1
	exitTimedOut = 1
	exitError    = 2
)

// exitCode ends a command that has already said all it has to.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit status %d", int(c)) }

// Main runs the command that os.Args names, and gives its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	err := NewCommand().ExecuteContext(ctx)
	var code exitCode
	switch {
	case err == nil:
		return 0
	case errors.As(err, &code):
		return int(code)
	}
	for line := range strings.SplitSeq(strings.TrimSpace(err.Error()), "\n") {
		fmt.Fprintln(os.Stderr, "error: "+phrase.Plain(strings.TrimSpace(line)))
	}
	return exitError
}

// NewCommand gives the root command.
func NewCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "failover-cleanup",
		Short: "Finish disaster-recovery failovers and relocations quickly, and keep what they would lose",
		Long: `Finish the failovers and relocations of Ramen and ODF: remove the old copy that a move leaves behind,
end the polls that it waits on, and keep snapshots of the writes that it would lose.

Start with "check" before a disaster, or "scan" after one: they need nothing installed and change
nothing. With the add-on installed, "status" says whether you can fail over again, and what to do.`,
		SilenceUsage: true, SilenceErrors: true,
		PersistentPreRun: func(cmd *cobra.Command, _ []string) {
			if cmd.GroupID != serverGroup {
				log.SetLogger(logr.Discard())
			}
		},
	}
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl failover-cleanup"}
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	kube := &genericclioptions.ConfigFlags{KubeConfig: new(string), Context: new(string), Namespace: new(string), Timeout: new(string), Impersonate: new(string)}
	kube.AddFlags(root.PersistentFlags())
	hub := connection{kube}
	cobra.CheckErr(root.RegisterFlagCompletionFunc("context", hub.completeContexts))

	add := func(id, title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: id, Title: title})
		for _, command := range commands {
			command.GroupID = id
			root.AddCommand(command)
		}
	}
	add("prepare", "At any time:", checkCommand(hub), gatherCommand(hub))
	add("diagnose", "During and after a move:", scanCommand(hub), statusCommand(hub), explainCommand(hub), approveCommand(hub),
		movesCommand(hub), historyCommand(hub), restoreCommand(hub))
	add("install", "On the hub:", installCommand(hub), uninstallCommand(hub))
	add(serverGroup, "Servers:", managerCommand(hub), agentCommand(hub))
	root.AddCommand(versionCommand())
	return root
}
