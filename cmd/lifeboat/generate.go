package main

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/ui"
)

func newGenerateCommand(app *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Write roles, a schedule, alerts or a runbook for the cluster",
		Long: `Write the files that deploy lifeboat, filled in for the cluster. They go to
stdout, for you to read and apply; generating them changes nothing.`,
		Example: `  lifeboat generate terraform > lifeboat/main.tf
  lifeboat generate runbook > runbook.md`,
	}
	cmd.AddCommand(
		newGenerateTerraformCommand(app),
		newGenerateTerraformImportCommand(app),
		newGenerateIAMCommand(app),
		newGenerateCronJobCommand(app),
		newGenerateSystemdCommand(app),
		newGenerateAlertsCommand(app),
		newGenerateRunbookCommand(app),
		newGenerateManCommand(app),
	)
	return cmd
}

// generated is the JSON form of what generate writes, but for a policy.
type generated struct {
	Files []generate.File `json:"files"`
}

func (a *app) showFiles(files ...generate.File) {
	a.show(generated{files}, func(out *ui.Printer) {
		for i, file := range files {
			if i > 0 {
				_, _ = io.WriteString(out, "\n") // The printer keeps the error.
			}
			_, _ = io.WriteString(out, file.Content)
		}
	})
}

// nameUnless returns the cluster's name, or "" if the command is about all clusters.
func (a *app) nameUnless(allClusters bool) (string, error) {
	if allClusters {
		return "", nil
	}
	return a.clusterName()
}

func newGenerateRunbookCommand(app *app) *cobra.Command {
	var noAppendix bool
	cmd := &cobra.Command{
		Use:   "runbook",
		Short: "Write the cluster's disaster-recovery runbook, in Markdown",
		Long: `Write a disaster-recovery runbook with the cluster's real names, volumes, tags
and commands. An appendix gives each step for the AWS CLI, in case lifeboat is
not available.

Generate it while the cluster is healthy, and keep it outside the cluster.`,
		Example: `  lifeboat generate runbook > runbook.md
  lifeboat generate runbook --no-appendix > runbook.md`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runGenerateRunbook(cmd.Context(), app, generate.RunbookOptions{Context: app.kubeContext, NoAppendix: noAppendix})
		},
	}
	cmd.Flags().BoolVar(&noAppendix, "no-appendix", false, "leave out the steps for the AWS CLI")
	return cmd
}

func runGenerateRunbook(ctx context.Context, app *app, options generate.RunbookOptions) error {
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	file, err := generate.Runbook(ctx, cluster, options)
	if err == nil {
		app.showFiles(file)
	}
	return err
}
