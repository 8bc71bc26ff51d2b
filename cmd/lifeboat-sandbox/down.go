package main

import (
	"errors"

	"github.com/spf13/cobra"
)

func newDown(h *home) *cobra.Command {
	return &cobra.Command{
		Use:     "down",
		Short:   "Stop the sandbox and delete everything in it",
		Example: "  lifeboat-sandbox down",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := downAction.call(cmd.Context(), h, none{})
			if errors.Is(err, errNotUp) {
				cmd.PrintErrf("No sandbox is up in %s.\n", h.dir)
				return nil
			}
			return err
		},
	}
}
