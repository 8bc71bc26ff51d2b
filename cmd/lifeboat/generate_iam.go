package main

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
)

type generateIAMOptions struct {
	role         string
	copyTo, keys []string
	allClusters  bool
}

func newGenerateIAMCommand(app *app) *cobra.Command {
	var opts generateIAMOptions
	cmd := &cobra.Command{
		Use:   "iam --role backup|restore|read",
		Short: "Write the IAM policy of a role, scoped to the cluster",
		Long: `Write the IAM policy of a role, scoped to the cluster by tag.

  backup   takes, proves, copies, pins, prunes and checks sets. It cannot scale
           a group, re-tag a volume or read a CA's private key.
  restore  runs every command.
  read     lists, checks and looks inside sets, and changes nothing.

Every role can read the cluster's Secrets out of its sets. The policy names the
KMS keys that the cluster's volumes and sets have today; add others with
--kms-key.`,
		Example: `  lifeboat generate iam --role backup > backup-policy.json
  lifeboat generate iam --role restore --copy-to us-west-2
  lifeboat generate iam --role backup --all-clusters`,
		RunE: func(cmd *cobra.Command, _ []string) error { return runGenerateIAM(cmd.Context(), app, opts) },
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.role, "role", "", "the `ROLE`: backup, restore or read")
	flags.StringSliceVar(&opts.copyTo, "copy-to", nil, "a `REGION` that sets are copied to; may be repeated")
	flags.StringSliceVar(&opts.keys, "kms-key", nil, "`ARN` or id of a further KMS key, such as that of the copies or of the state store; may be repeated")
	flags.BoolVar(&opts.allClusters, "all-clusters", false, "cover every kops cluster in the region (not for restore)")
	_ = cmd.RegisterFlagCompletionFunc("role", cobra.FixedCompletions(generate.Roles, cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func runGenerateIAM(ctx context.Context, app *app, opts generateIAMOptions) error {
	grant, err := opts.grant()
	if err != nil {
		return err
	}
	name, err := app.nameUnless(opts.allClusters)
	if err != nil {
		return err
	}
	cluster, err := app.connect(ctx, name)
	if err != nil {
		return err
	}
	policy, err := generate.IAM(ctx, cluster, grant)
	if err == nil {
		app.show(policy, func(out *ui.Printer) { _, _ = io.WriteString(out, policy.String()) })
	}
	return err
}

func (o generateIAMOptions) grant() (generate.Grant, error) {
	grant := generate.Grant{Role: strings.ToLower(strings.TrimSpace(o.role)), KMSKeys: commaList(strings.Join(o.keys, ","))}
	for _, text := range commaList(strings.Join(o.copyTo, ",")) {
		region, err := parse.Region(text)
		if err != nil {
			return grant, failure.Usage("%w", err).Next("Check --copy-to.")
		}
		grant.CopyRegions = append(grant.CopyRegions, region)
	}
	return grant, generate.CheckRole(grant.Role, o.allClusters)
}
