package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/restore"
)

type verifyOptions struct {
	wait   time.Duration
	access accessOptions
}

// verification is the result of verify.
type verification struct {
	Cluster string          `json:"cluster"`
	Healthy bool            `json:"healthy"`
	Checks  []restore.Check `json:"checks"`
}

func newVerifyCommand(app *app) *cobra.Command {
	var opts verifyOptions
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check the cluster's health in AWS, Kubernetes and etcd",
		Long: `Check the cluster's health in AWS, Kubernetes and etcd.

It uses the kubeconfig context named after the cluster, never the current one.
A layer that cannot be reached is skipped, with the reason, but reaching neither
the API nor etcd is a failure (exit 5) unless you pass --cloudonly. -v lists
every check.`,
		Example: `  lifeboat verify
  lifeboat verify --wait 20m
  lifeboat verify --etcd-endpoints https://127.0.0.1:4001,https://127.0.0.1:4002`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runVerify(cmd.Context(), app, opts) },
	}
	cmd.Flags().SortFlags = false
	cmd.Flags().Var(durationValue(&opts.wait, 0), "wait", "keep looking this long, until everything passes three times in a row")
	opts.access.register(cmd)
	return cmd
}

func runVerify(ctx context.Context, app *app, opts verifyOptions) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	checks, err := restore.Verify(ctx, cluster, opts.access.resolve(app), opts.wait)
	if len(checks) > 0 {
		app.show(verification{cluster.Name, err == nil, checks}, func(out *ui.Printer) {
			printChecks(out, cluster.Name+" in "+cluster.AWS.Region, checks)
			if err == nil {
				out.Paragraph("No check has failed.")
			}
		})
	}
	return err
}
