// Command argocd runs one of the three real Argo CD servers that the sandbox needs, named by the first argument.
package main

import (
	"os"
	"runtime"
	"strings"

	controller "github.com/argoproj/argo-cd/v3/cmd/argocd-application-controller/commands"
	applicationset "github.com/argoproj/argo-cd/v3/cmd/argocd-applicationset-controller/commands"
	reposerver "github.com/argoproj/argo-cd/v3/cmd/argocd-repo-server/commands"
	"github.com/sirupsen/logrus"
	"github.com/spf13/cobra"
)

// noMetricsListener lets the application controller run with --metrics-port=-1. Its metrics listener
// takes every interface and has no address flag, so the only way to keep it off the network is to let it fail.
type noMetricsListener struct{}

func (noMetricsListener) Levels() []logrus.Level { return []logrus.Level{logrus.FatalLevel} }

func (noMetricsListener) Fire(entry *logrus.Entry) error {
	if strings.Contains(entry.Message, "address -1: invalid port") {
		runtime.Goexit()
	}
	return nil
}

func main() {
	logrus.AddHook(noMetricsListener{})
	root := &cobra.Command{Use: "argocd"}
	for name, server := range map[string]*cobra.Command{
		"application-controller":    controller.NewCommand(),
		"applicationset-controller": applicationset.NewCommand(),
		"repo-server":               reposerver.NewCommand(),
	} {
		server.Use = name
		root.AddCommand(server)
	}
	if root.Execute() != nil {
		os.Exit(1)
	}
}
