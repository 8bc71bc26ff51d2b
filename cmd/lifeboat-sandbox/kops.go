package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

var kopsAction = action[sandbox.KopsCommand, string]{"kops", func(c *sandbox.Cluster, ctx context.Context, k sandbox.KopsCommand) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, changeTimeout)
	defer cancel()
	return c.RunKops(ctx, k)
}}

func newKops(h *home) *cobra.Command {
	var k sandbox.KopsCommand
	cmd := &cobra.Command{
		Use:   "kops COMMAND",
		Short: "Do to the sandbox what a kops command would",
		Long: `Do to the sandbox what a kops command would. Put lifeboat-sandbox before a kops
command that lifeboat prints. The commands are:

  ` + strings.Join(sandbox.KopsCommands, "\n  "),
		Example: `  lifeboat-sandbox kops replace -f old-spec.yaml
  lifeboat-sandbox kops update cluster --yes`,
		Args: func(_ *cobra.Command, args []string) error { return k.Complete(args) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			done, err := kopsAction.call(cmd.Context(), h, k)
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), done)
			}
			return err
		},
	}
	k.Register(cmd.Flags())
	return cmd
}
