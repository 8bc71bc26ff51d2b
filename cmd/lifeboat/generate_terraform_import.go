package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
)

func newGenerateTerraformImportCommand(app *app) *cobra.Command {
	var module string
	cmd := &cobra.Command{
		Use:   "terraform-import",
		Short: "Write a script that gives Terraform the restored volumes",
		Long: `Write a shell script that points Terraform's state at the cluster's live etcd
volumes. If Terraform manages the cluster, run the script after each restore and
rollback, before any apply: the apply would bring back the old volumes.

The script changes only Terraform's state, and is safe to repeat. Run it in the
directory where you run terraform apply.`,
		Example: `  lifeboat generate terraform-import > import.sh
  lifeboat generate terraform-import --module kops > import.sh`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runGenerateTerraformImport(cmd.Context(), app, module)
		},
	}
	cmd.Flags().StringVar(&module, "module", "", "the `NAME` or address of the Terraform module that holds kops's output")
	return cmd
}

func runGenerateTerraformImport(ctx context.Context, app *app, module string) error {
	prefix, err := generate.ModulePrefix(module)
	if err != nil {
		return err
	}
	cluster, err := app.cluster(ctx)
	if err != nil {
		return err
	}
	file, err := generate.TerraformImport(ctx, cluster, prefix)
	if err == nil {
		app.showFiles(file)
	}
	return err
}
