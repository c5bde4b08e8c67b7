// Command clusteradm runs the real add-on commands of clusteradm. Its own main package needs a module
// that cannot be built on its own; these commands do not.
package main

import (
	"os"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	cmdutil "k8s.io/kubectl/pkg/cmd/util"
	"open-cluster-management.io/clusteradm/pkg/cmd/addon/disable"
	"open-cluster-management.io/clusteradm/pkg/cmd/addon/enable"
	getaddon "open-cluster-management.io/clusteradm/pkg/cmd/get/addon"
	clusteradm "open-cluster-management.io/clusteradm/pkg/genericclioptions"
)

func main() {
	root := &cobra.Command{Use: "clusteradm"}
	kube := &genericclioptions.ConfigFlags{KubeConfig: new(string), Context: new(string)}
	kube.AddFlags(root.PersistentFlags())
	flags := clusteradm.NewClusteradmFlags(cmdutil.NewFactory(kube))
	flags.AddFlags(root.PersistentFlags())
	flags.SetContext(kube.Context)
	streams := genericiooptions.IOStreams{In: os.Stdin, Out: os.Stdout, ErrOut: os.Stderr}

	addon, get := &cobra.Command{Use: "addon"}, &cobra.Command{Use: "get"}
	addon.AddCommand(enable.NewCmd(flags, streams), disable.NewCmd(flags, streams))
	get.AddCommand(getaddon.NewCmd(flags, streams))
	root.AddCommand(addon, get)
	if root.Execute() != nil {
		os.Exit(1)
	}
}
