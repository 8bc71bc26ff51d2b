package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/source/vault"
)

type generateTerraformOptions struct {
	grantOptions
	trust   generate.Trust
	lock    time.Duration
	binDays int
}

func newGenerateTerraformCommand(app *app) *cobra.Command {
	var opts generateTerraformOptions
	cmd := &cobra.Command{
		Use:   "terraform",
		Short: "Write a module with the IAM roles and the Recycle Bin rule",
		Long: `Write a Terraform module, as one file, with the roles backup, restore and read.
Each has the policy of "lifeboat generate iam", and a trust policy.
A rule of the Recycle Bin keeps deleted disks of pods, and deleted etcd volumes.

--trust says who may use the backup role:

  instance-profile  an EC2 instance, for "lifeboat generate systemd"
  irsa              the service accounts of "lifeboat generate cronjob"
  operators         the same principals as the other two roles, for a job that
                    runs outside AWS

Those are the ARNs in the module's variable "operators" or, by default, whoever
the account's own policies allow to assume the role.

With --archive-to s3://BUCKET the module also makes that bucket, in the account
of its variable "archive_profile": with Object Lock, a policy that lets these
roles add archives and never delete or overwrite one, and a rule to expire them.`,
		Example: `  lifeboat generate terraform > lifeboat/main.tf
  lifeboat generate terraform --trust irsa --copy-to us-west-2
  lifeboat generate terraform --archive-to s3://example-vault --lock 30d`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runGenerateTerraform(cmd.Context(), app, opts) },
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.trust.Kind, "trust", generate.TrustInstanceProfile,
		"`WHO` may use the backup role: instance-profile, irsa or operators")
	flags.StringVar(&opts.trust.Issuer, "oidc-issuer", "",
		"for irsa, the `URL` that issues service account tokens (else the cluster spec's)")
	flags.StringVarP(&opts.trust.Namespace, "namespace", "n", "kube-system", "for irsa, the CronJobs' `NAMESPACE`")
	opts.register(cmd)
	flags.Var(lockValue(&opts.lock), "lock", "how long the bucket of --archive-to lets nobody delete an archive (else 30d)")
	flags.IntVar(&opts.binDays, "recycle-bin-days", generate.DefaultRecycleBinDays, "`DAYS` for which a deleted disk can come back, up to 7; 0 makes no rule")
	_ = cmd.RegisterFlagCompletionFunc("trust", cobra.FixedCompletions(generate.Trusts, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func runGenerateTerraform(ctx context.Context, app *app, opts generateTerraformOptions) error {
	trust := generate.Trust{
		Kind:      strings.ToLower(strings.TrimSpace(opts.trust.Kind)),
		Issuer:    strings.TrimSpace(opts.trust.Issuer),
		Namespace: strings.TrimSpace(opts.trust.Namespace),
	}
	if err := trust.Check(); err != nil {
		return err
	}
	grant, err := opts.grant()
	if err != nil {
		return err
	}
	if grant.ArchiveLock = opts.lock; opts.lock > vault.MaxLock || opts.lock > 0 && !strings.HasPrefix(opts.archiveTo, "s3:") {
		return failure.Usage("--lock needs --archive-to with a bucket, and at most ten years").
			Next("Pass --archive-to s3://BUCKET --lock 30d.")
	}
	if grant.RecycleBinDays = opts.binDays; opts.binDays < 0 || opts.binDays > generate.MaxRecycleBinDays {
		return failure.Usage("the Recycle Bin cannot keep a disk for %d days", opts.binDays).Next("Pass --recycle-bin-days with 1 to 7, or 0 for no rule.")
	}
	cluster, err := opts.cluster(ctx, app)
	if err != nil {
		return err
	}
	file, err := generate.Terraform(ctx, cluster, grant, trust)
	if err == nil {
		app.showFiles(file)
	}
	return err
}
