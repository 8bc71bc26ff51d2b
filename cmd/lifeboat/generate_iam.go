package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
	"github.com/lifeboat/lifeboat/volumes"
)

// grantOptions are the flags that say how far a policy reaches.
type grantOptions struct {
	copyTo, keys []string
	allClusters  bool
	noSecrets    bool
	archiveTo    string
}

func (o *grantOptions) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&o.copyTo, "copy-to", nil, "a `REGION` that sets are copied to; may be repeated")
	flags.StringSliceVar(&o.keys, "kms-key", nil,
		"`ARN` or id of a further KMS key, such as that of the copies or of the kops state store; may be repeated")
	flags.Var(fixedPlaceValue(&o.archiveTo), "archive-to",
		"the bucket or directory that archives go to; lets the backup role read the cluster's private keys")
	flags.BoolVar(&o.allClusters, "all-clusters", false, "cover every kops cluster in the region (not for restore)")
	flags.BoolVar(&o.noSecrets, "no-secrets", false, "keep the read role from etcd's data, and so from the cluster's Secrets")
}

type generateIAMOptions struct {
	grantOptions
	role string
}

func newGenerateIAMCommand(app *app) *cobra.Command {
	var opts generateIAMOptions
	cmd := &cobra.Command{
		Use:   "iam --role backup|restore|read",
		Short: "Write the IAM policy of a role, scoped to the cluster",
		Long: `Write the IAM policy of a role, scoped to the cluster by tag.

  backup   takes, validates, copies, pins, prunes and checks sets. It cannot
           scale a group, re-tag a volume or read a CA's private key.
  restore  runs every command.
  read     lists, checks and looks inside sets, and changes nothing.

Every role can read the cluster's Secrets out of its sets, except read with
--no-secrets. The policy names the KMS keys that the cluster's volumes and sets
have today; add others with --kms-key.

With --archive-to, backup and restore may read all of the cluster's keys and
write archives, and restore may run "lifeboat recover". The backup role cannot
download an archive, and no role can delete one. That restore policy can also be
written for an account or region that does not have the cluster yet.`,
		Example: `  lifeboat generate iam --role backup > backup-policy.json
  lifeboat generate iam --role restore --copy-to us-west-2
  lifeboat generate iam --role backup --archive-to s3://example-vault
  lifeboat generate iam --role backup --all-clusters`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runGenerateIAM(cmd.Context(), app, opts) },
	}
	cmd.Flags().StringVar(&opts.role, "role", "", "the `ROLE`: backup, restore or read")
	opts.register(cmd)
	_ = cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(generate.Roles, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func runGenerateIAM(ctx context.Context, app *app, opts generateIAMOptions) error {
	grant, err := opts.grant()
	if err != nil {
		return err
	}
	grant.Role = strings.ToLower(strings.TrimSpace(opts.role))
	if err := generate.CheckRole(grant.Role, opts.allClusters); err != nil {
		return err
	}
	if grant.NoSecrets && grant.Role != generate.RoleRead {
		return failure.Usage("the %s role needs etcd's data to validate a set", grant.Role).Next("Use --no-secrets only with --role read.")
	}
	cluster, err := opts.cluster(ctx, app)
	if err != nil {
		return err
	}
	policy, err := generate.IAM(ctx, cluster, grant)
	if err == nil {
		app.show(policy, func(out *ui.Printer) { _, _ = io.WriteString(out, policy.String()) })
	}
	return err
}

// cluster returns the named cluster, or one with no name for --all-clusters.
func (o grantOptions) cluster(ctx context.Context, app *app) (volumes.Cluster, error) {
	name, err := app.nameUnless(o.allClusters)
	if err != nil {
		return volumes.Cluster{}, err
	}
	return app.connect(ctx, name)
}

// grant returns the flags as a grant with no role.
func (o grantOptions) grant() (generate.Grant, error) {
	grant := generate.Grant{
		KMSKeys:   commaList(strings.Join(o.keys, ",")),
		ACL:       string(store.Headers().ACL),
		NoSecrets: o.noSecrets,
		ArchiveTo: o.archiveTo,
	}
	for _, text := range commaList(strings.Join(o.copyTo, ",")) {
		region, err := parse.Region(text)
		if err != nil {
			return grant, failure.Usage("%w", err).Next("Check --copy-to.")
		}
		grant.CopyRegions = append(grant.CopyRegions, region)
	}
	return grant, nil
}
