package main

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/volumes"
)

type generateTerraformOptions struct {
	grantOptions
	trust   generate.Trust
	lock    time.Duration
	binDays int
	fleet   bool
}

func newGenerateTerraformCommand(app *app) *cobra.Command {
	var opts generateTerraformOptions
	cmd := &cobra.Command{
		Use:   "terraform",
		Short: "Write a module with the IAM roles and the Recycle Bin rule",
		Long: `Write a Terraform module, as one file, with the roles backup, restore and read.
Each has the policy of "lifeboat generate iam", and a trust policy.
A rule of the Recycle Bin keeps deleted disks of pods, and deleted etcd volumes.

The cluster, which need not exist yet, is in variables, and the flags give their
defaults. With --fleet, or if no cluster is named, lifeboat reads nothing from
AWS and writes a module to call once for each cluster, as with for_each.

--trust says who may use the backup role:

  instance-profile  an EC2 instance, for "lifeboat generate systemd"
  irsa              the service accounts of "lifeboat generate cronjob"
  operators         the same principals as the other two roles, for a job that
                    runs outside AWS

Those are the ARNs in the module's variable "operators" or, by default, whoever
the account's own policies allow to assume the role.

With --archive-to s3://BUCKET the module also makes that bucket, in the account
of its variable "archive_profile": with Object Lock, a policy that lets these
roles add archives and never delete or overwrite one, and a rule to expire them.
Each further cluster gets a bucket of its own, BUCKET-CLUSTER. With --fleet the
account is that of the provider "aws.archives", which you pass in.`,
		Example: `  lifeboat generate terraform > lifeboat/main.tf
  lifeboat generate terraform --fleet > modules/lifeboat/main.tf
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
	flags.BoolVar(&opts.fleet, "fleet", false, "fill in no cluster, so that one copy serves many")
	cmd.MarkFlagsMutuallyExclusive("fleet", "all-clusters")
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
	file, err := opts.module(ctx, app, grant, trust)
	if err == nil {
		app.showFiles(file)
	}
	return err
}

func (o generateTerraformOptions) module(ctx context.Context, app *app, grant generate.Grant, trust generate.Trust) (generate.File, error) {
	if o.fleet || app.name == "" && !o.allClusters {
		cfg, _ := app.loadConfig(ctx, app.region) // A configuration that cannot be read names no region.
		cfg.Region = cmp.Or(app.region, cfg.Region)
		return generate.Fleet(volumes.Cluster{AWS: cfg, State: app.state, Store: app.store}, grant, trust)
	}
	cluster, err := o.cluster(ctx, app)
	if err != nil {
		return generate.File{}, err
	}
	return generate.Terraform(ctx, cluster, grant, trust)
}
