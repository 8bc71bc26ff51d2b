package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/text"
)

const (
	outputTable = "table"
	outputJSON  = "json"
	// moreOutputs is the annotation in which a command lists, with commas, the
	// output formats that it has besides those two.
	moreOutputs = "lifeboat/outputs"
)

type globalOptions struct {
	name, state, store      string
	region, profile         string
	kubeconfig, kubeContext string
	output                  string
	debug                   bool
}

func (a *app) register(root *cobra.Command) {
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	flags := root.PersistentFlags()
	flags.StringVar(&a.name, "name", "", "the cluster's full `NAME` ($KOPS_CLUSTER_NAME)")
	flags.StringVar(&a.state, "state", "", "`URL` of the kops state store ($KOPS_STATE_STORE)")
	flags.StringVar(&a.store, "store", "",
		"s3:// or file:// `URL` for manifests, journals and the lock ($LIFEBOAT_STORE, else <state>/lifeboat)")
	flags.Var(regionValue(&a.region), "region", "AWS region (else the AWS configuration's, else the cluster spec's)")
	flags.StringVar(&a.profile, "profile", "", "AWS profile `NAME` ($AWS_PROFILE)")
	flags.StringVar(&a.kubeconfig, "kubeconfig", "", "kubeconfig `FILE` ($KUBECONFIG, else ~/.kube/config)")
	flags.StringVar(&a.kubeContext, "context", "", "kubeconfig context `NAME` (else the cluster's name; never the current context)")
	flags.StringVarP(&a.output, "output", "o", outputTable, "output `FORMAT`: table or json")
	flags.BoolVarP(&a.stdout.Verbose, "verbose", "v", false, "also print what needs no attention, such as the checks that passed")
	flags.BoolVar(&a.debug, "debug", false, "log details, each AWS call among them, to stderr")
	_ = root.RegisterFlagCompletionFunc("output", func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return outputsOf(cmd), cobra.ShellCompDirectiveNoFileComp
	})
}

// settle fills the global options from the environment, and tidies them. A
// flag given as "" stays empty: an unset shell variable must not select the
// cluster that the environment happens to name.
func (o *globalOptions) settle(cmd *cobra.Command) error {
	o.name = flagOrEnv(cmd, "name", "KOPS_CLUSTER_NAME")
	o.state = flagOrEnv(cmd, "state", "KOPS_STATE_STORE")
	o.store = flagOrEnv(cmd, "store", "LIFEBOAT_STORE")
	o.profile, o.kubeContext = strings.TrimSpace(o.profile), strings.TrimSpace(o.kubeContext)
	o.output = cmp.Or(strings.ToLower(strings.TrimSpace(o.output)), outputTable)
	if outputs := outputsOf(cmd); !slices.Contains(outputs, o.output) {
		return fmt.Errorf("%s has no output format %q; it has %s", cmd.CommandPath(), o.output, strings.Join(outputs, ", "))
	}
	return nil
}

// repeatFlags makes printed commands carry the global flags that were typed. The environment needs no repeating.
func (a *app) repeatFlags(cmd *cobra.Command) {
	typed := func(name string) string {
		if flag := cmd.Flag(name); flag.Changed {
			return strings.TrimSpace(flag.Value.String())
		}
		return ""
	}
	a.stdout.Flags = text.Flags{
		Name: typed("name"), State: typed("state"), Store: typed("store"),
		Region: typed("region"), Profile: typed("profile"),
		Kubeconfig: typed("kubeconfig"), Context: typed("context"),
	}
	a.progress.SetFlags(a.stdout.Flags)
}

func flagOrEnv(cmd *cobra.Command, name, variable string) string {
	if flag := cmd.Flag(name); flag.Changed {
		return strings.TrimSpace(flag.Value.String())
	}
	return strings.TrimSpace(os.Getenv(variable))
}

func outputsOf(cmd *cobra.Command) []string {
	return append([]string{outputTable, outputJSON}, commaList(cmd.Annotations[moreOutputs])...)
}

func commaList(text string) []string {
	return strings.Fields(strings.ReplaceAll(strings.TrimSpace(text), ",", " "))
}
