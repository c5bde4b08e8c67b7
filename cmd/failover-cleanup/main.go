// Command failover-cleanup is the add-on's manager, its agent and its command line.
package main

import (
	"os"

	"github.com/failover-cleanup/failover-cleanup/pkg/cli"
)

func main() {
	os.Exit(cli.Main())
}
