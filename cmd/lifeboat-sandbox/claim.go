package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

var (
	claimAction = action[[2]string, string]{"claim", func(c *sandbox.Cluster, ctx context.Context, claim [2]string) (string, error) {
		c.KeepDisks()
		return c.AddClaim(ctx, claim[0], claim[1])
	}}
	unclaimAction = action[[2]string, none]{"unclaim", func(c *sandbox.Cluster, ctx context.Context, claim [2]string) (none, error) {
		return none{}, c.DeleteClaim(ctx, claim[0], claim[1])
	}}
)

func newClaim(h *home) *cobra.Command {
	var remove bool
	cmd := &cobra.Command{
		Use:     "claim NAMESPACE NAME",
		Short:   "Make a claim with a disk that the Recycle Bin keeps, and print the disk's id",
		Example: "  lifeboat-sandbox claim shop data\n  lifeboat-sandbox claim shop data --delete",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if remove {
				_, err := unclaimAction.call(cmd.Context(), h, [2]string(args))
				return err
			}
			disk, err := claimAction.call(cmd.Context(), h, [2]string(args))
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), disk)
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&remove, "delete", false, "delete the claim, and with it the disk")
	return cmd
}
