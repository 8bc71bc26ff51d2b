package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

type status struct {
	Name       string
	Members    []sandbox.Member
	Duplicates []string
	Counts     map[string]int // nil while etcd main has no quorum
}

var statusAction = action[none, status]{"status", func(c *sandbox.Cluster, ctx context.Context, _ none) (status, error) {
	counts, _ := c.Count(ctx) // the members' states say why not
	return status{c.Name, c.Members(ctx), c.Duplicates(), counts}, nil
}}

func newStatus(h *home) *cobra.Command {
	return &cobra.Command{
		Use:     "status",
		Short:   "Show the truth about each etcd member, and count the data",
		Example: "  lifeboat-sandbox status",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := statusAction.call(cmd.Context(), h, none{})
			if err != nil {
				return err
			}
			return s.print(cmd.OutOrStdout())
		},
	}
}

func (s status) print(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ETCD\tMEMBER\tSTATE\tVOLUME\tMASTER")
	for _, m := range s.Members {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", m.Etcd, m.Name, m.State, cmp.Or(m.VolumeID, "-"), cmp.Or(m.InstanceID, "-"))
	}
	fmt.Fprintln(table)
	for _, m := range s.Members {
		if m.State == sandbox.Idle {
			fmt.Fprintf(table, "%s/%s: %s\n", m.Etcd, m.Name, m.Reason)
		}
	}
	for _, duplicate := range s.Duplicates {
		fmt.Fprintln(table, duplicate)
	}
	if s.Counts == nil {
		fmt.Fprintf(table, "%s is down: etcd main has no quorum.\n", s.Name)
	} else {
		fmt.Fprintf(table, "%s holds %d namespaces, %d ConfigMaps and %d Secrets.\n", s.Name, s.Counts["namespaces"], s.Counts["configmaps"], s.Counts["secrets"])
	}
	return table.Flush()
}
