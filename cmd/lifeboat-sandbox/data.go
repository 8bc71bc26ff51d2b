package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

var (
	loadAction = action[int, none]{"load", func(c *sandbox.Cluster, ctx context.Context, n int) (none, error) {
		return none{}, c.Load(ctx, n)
	}}
	putAction = action[[2]string, none]{"put", func(c *sandbox.Cluster, ctx context.Context, pair [2]string) (none, error) {
		return none{}, c.Put(ctx, pair[0], pair[1])
	}}
	getAction = action[none, map[string]string]{"get", func(c *sandbox.Cluster, ctx context.Context, _ none) (map[string]string, error) {
		return c.Values(ctx)
	}}
	lsAction = action[string, []string]{"ls", (*sandbox.Cluster).Contents}
)

func newLoad(h *home) *cobra.Command {
	return &cobra.Command{
		Use:     "load [N]",
		Short:   "Write N sample namespaces, ConfigMaps and Secrets (default 100)",
		Example: "  lifeboat-sandbox load 500",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			count := append(args, "100")[0]
			n, err := strconv.Atoi(count)
			if err != nil || n < 1 {
				return usageError{fmt.Errorf("%q is not a number of objects, such as 100", count)}
			}
			if _, err := loadAction.call(cmd.Context(), h, n); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %d objects.\n", n)
			return nil
		},
	}
}

func newPut(h *home) *cobra.Command {
	return &cobra.Command{
		Use:     "put NAME VALUE",
		Short:   "Set a value, as a ConfigMap in the default namespace",
		Example: "  lifeboat-sandbox put greeting 'hello, world'",
		Args:    cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := putAction.call(cmd.Context(), h, [2]string(args))
			return err
		},
	}
}

func newGet(h *home) *cobra.Command {
	return &cobra.Command{
		Use:     "get [NAME]",
		Short:   "Show one value that put has set, or all of them",
		Example: "  lifeboat-sandbox get greeting",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			values, err := getAction.call(cmd.Context(), h, none{})
			if err != nil {
				return err
			}
			if len(args) == 0 {
				for _, name := range slices.Sorted(maps.Keys(values)) {
					fmt.Fprintf(cmd.OutOrStdout(), "%s=%s\n", name, values[name])
				}
				return nil
			}
			value, ok := values[args[0]]
			if !ok {
				return fmt.Errorf("%q is not set", args[0])
			}
			fmt.Fprintln(cmd.OutOrStdout(), value)
			return nil
		},
	}
}

func newLs(h *home) *cobra.Command {
	return &cobra.Command{
		Use:     "ls NAMESPACE",
		Short:   "Show the ConfigMaps, Secrets and Roles of a namespace, with their values",
		Example: "  lifeboat-sandbox ls shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			lines, err := lsAction.call(cmd.Context(), h, args[0])
			for _, line := range lines {
				fmt.Fprintln(cmd.OutOrStdout(), line)
			}
			return err
		},
	}
}
