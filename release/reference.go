package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/failover-cleanup/failover-cleanup/pkg/cli"
)

// reference gives docs/commands.md, from the commands' own help.
func reference() string {
	cobra.EnableCommandSorting = false
	root := cli.NewCommand()
	var page strings.Builder
	block := func(text string) {
		if text != "" {
			fmt.Fprintf(&page, "\n```\n%s\n```\n", strings.TrimRight(text, "\n"))
		}
	}
	page.WriteString(`<!-- Written by "make generate" from the commands' help. -->

# Commands

With the package's ` + "`kubectl-failover_cleanup`" + ` on your PATH, each also runs as ` + "`kubectl failover-cleanup …`" + `.
` + "`failover-cleanup completion --help`" + ` sets up shell completion. Errors go to standard error, and exit with 2.
Colour is used only on a terminal, and not with NO_COLOR. [Scanning](scan.md) describes scan's input and JSON.

All commands take:
`)
	block(root.PersistentFlags().FlagUsages())
	for _, command := range root.Commands() {
		fmt.Fprintf(&page, "\n## %s\n", command.Name())
		block(name + " " + command.Use)
		fmt.Fprintf(&page, "\n%s\n", cmp.Or(command.Long, command.Short+"."))
		block(command.NonInheritedFlags().FlagUsages())
		block(command.Example)
	}
	return page.String()
}
