package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

// changeTimeout ends a change that waits for something which a disaster prevents, such as a launch.
const changeTimeout = 5 * time.Minute

var disasterAction = action[string, none]{"disaster", func(c *sandbox.Cluster, ctx context.Context, name string) (none, error) {
	if name == "cluster-deleted" {
		if err := needArchive(c); err != nil {
			return none{}, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	return none{}, c.Cause(ctx, name)
}}

func newDisaster(h *home) *cobra.Command {
	disasters := sandbox.Disasters()
	var list strings.Builder
	var names []string
	for _, d := range disasters {
		fmt.Fprintf(&list, "%-20s%s\n", d.Name, d.Description)
		names = append(names, d.Name)
	}
	return &cobra.Command{
		Use:       "disaster [NAME]",
		Short:     "Cause a disaster, or list them",
		Long:      "Cause a disaster, or with no name list them:\n\n" + list.String(),
		Example:   "  lifeboat-sandbox disaster quorum-lost",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				fmt.Fprint(cmd.OutOrStdout(), list.String())
				return nil
			}
			at := slices.Index(names, args[0])
			if at < 0 {
				return usageError{fmt.Errorf("there is no disaster named %q; choose from %s", args[0], strings.Join(names, ", "))}
			}
			if _, err := disasterAction.call(cmd.Context(), h, args[0]); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", args[0], disasters[at].Description)
			if args[0] == "cluster-deleted" {
				fmt.Fprintln(cmd.OutOrStdout(), `The archives' private key is the file "$SANDBOX_IDENTITY".`)
			}
			return nil
		},
	}
}
