package main

import (
	"context"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/ops/recovery"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/volumes"
)

type recoverOptions struct {
	identity                   string
	before                     time.Time
	replaceKeys, keepKeys, yes bool
}

func newRecoverCommand(app *app) *cobra.Command {
	var opts recoverOptions
	cmd := &cobra.Command{
		Use:   "recover ARCHIVE --identity FILE",
		Short: "Put a deleted cluster back into the kops state store",
		Long: `Put a cluster's spec and keys back into the kops state store from an archive,
with the markers that keep etcd-manager from starting empty. It then prints the
next commands: "kops update cluster" builds the cluster again, and
"lifeboat restore" brings back the newest data that is left: in the Recycle Bin,
in a set, or in the archive. If etcd's volumes are still there, the last command
is "lifeboat verify". If the spec has a new discoveryStore, two commands before
these replace the service-account key.

ARCHIVE is the path or s3:// URL of an archive, or that of its bucket or
directory followed by /latest. After a break-in, add --before with a time before
it: whoever can write to the bucket can put an archive of their own there.

For another region or account, first write a spec there with "kops create
cluster", under the same name and without --yes. That spec is then kept.

It refuses while masters of the cluster run, unless only its spec and keys are
gone. Load balancers do not come back, and the pods' disks only if the Recycle
Bin has them.`,
		Example: `  lifeboat list --archive s3://example-vault
  lifeboat recover s3://example-vault/latest --identity key.txt
  lifeboat recover s3://example-vault/latest --identity key.txt --yes`,
		Args: arguments("ARCHIVE"),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return []string{"age"}, cobra.ShellCompDirectiveFilterFileExt
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runRecover(cmd.Context(), app, opts, args[0]) },
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&opts.identity, "identity", "", identityHelp)
	flags.Var(timeValue(&opts.before), "before", `make "latest" the last archive uploaded before this time`)
	flags.BoolVar(&opts.replaceKeys, "replace-keys", false, "replace keys that differ from the archive's, after saving them")
	flags.BoolVar(&opts.keepKeys, "keep-keys", false, "keep keys that differ from the archive's, and write only what is missing")
	cmd.MarkFlagsMutuallyExclusive("replace-keys", "keep-keys")
	addYesFlag(cmd, &opts.yes, "write the files")
	return cmd
}

// recoverResult is a plan and the commands that follow it.
type recoverResult struct {
	*recovery.Plan
	Next []string `json:"next"`
	// restore is the command that plans the restore of the archive.
	restore string
	// newer means that the last of Next is for data that loses less.
	newer bool
}

func runRecover(ctx context.Context, app *app, opts recoverOptions, name string) error {
	identity, err := format.ReadIdentity(opts.identity)
	if err != nil {
		return err
	}
	cluster, err := app.recoveryTarget(ctx)
	if err != nil {
		return err
	}
	query := vault.Query{Name: name, Cluster: cluster.Name, Before: opts.before, Home: open.ViewOf(cluster)}
	from, err := vault.Find(ctx, query, func() (aws.Config, error) { return cluster.AWS, nil }, progress.Of(cluster, readStep))
	if err != nil {
		return err
	}
	app.say(readStep, "reading %s", from.URL)
	options := recovery.Options{Identity: identity, Region: app.region, Latest: source.InLatest(name), ReplaceKeys: opts.replaceKeys, KeepKeys: opts.keepKeys}
	plan, err := recovery.Prepare(ctx, cluster, from, options)
	if plan == nil {
		return err
	}
	if err == nil && opts.yes {
		err = plan.Execute(ctx)
	}
	invocation := recovery.Invocation{Identity: opts.identity, Profile: app.profile, Before: !opts.before.IsZero()}
	result := recoverResult{plan, plan.Next(invocation), plan.Restore(invocation), plan.PrefersNewer(invocation)}
	app.show(result, func(out *ui.Printer) {
		printRecovery(out, plan)
		if err == nil {
			printRecoveryNext(out, result)
		}
	})
	return err
}

// recoveryTarget returns a cluster that may have no name and no region: the archive gives those.
func (a *app) recoveryTarget(ctx context.Context) (cluster volumes.Cluster, err error) {
	if a.state == "" {
		return cluster, failure.Usage("the kops state store to recover into is not named").Next("Pass --state s3://BUCKET, or set KOPS_STATE_STORE.")
	}
	cluster = volumes.Cluster{State: a.state, Store: a.store, Progress: a.event}
	if cluster.Name, err = a.optionalName(); err != nil {
		return cluster, err
	}
	cluster.AWS, err = a.awsConfig(ctx)
	return cluster, err
}

func printRecovery(out *ui.Printer, plan *recovery.Plan) {
	out.Heading("Recover %s into %s", plan.Cluster, plan.State)
	spec := "the archive's, for " + plan.Region
	if plan.KeptSpec {
		spec = "the one that is there already, for " + plan.Region
	}
	from := plan.Source
	uploaded := ""
	if !plan.Uploaded.IsZero() {
		uploaded = text.Time(plan.Uploaded)
	}
	out.Fields(
		"Archive", path.Base(plan.Archive),
		"Data", fmt.Sprintf("%s, %s ago", text.Time(from.Time), text.Age(from.Time)),
		"Uploaded", uploaded,
		"CA", from.CA,
		"Spec", spec)
	printRecoveryFiles(out, plan)
	printWarnings(out, plan.Warnings)
}

// printRecoveryFiles lists the files, unless all of them are new.
func printRecoveryFiles(out *ui.Printer, plan *recovery.Plan) {
	if plan.Count(recovery.Write) == len(plan.Files) && !out.Verbose {
		out.Paragraph("It writes %s, and replaces none. -v lists them.", text.Count(len(plan.Files), "file"))
		return
	}
	out.Gap()
	table := ui.NewTable("FILE", "ACTION")
	for _, file := range plan.Files {
		table.Row(file.Name, string(file.Action))
	}
	out.Table(table)
	if len(plan.Markers) > 0 {
		out.Paragraph("It also writes the markers that keep etcd-manager from starting empty: %s.", strings.Join(plan.Markers, ", "))
	}
}

func printRecoveryNext(out *ui.Printer, result recoverResult) {
	out.Gap()
	out.Paragraph("After a break-in, run `kops create keypair all`, `kops promote keypair all` and `kops distrust keypair all` " +
		"before `kops update cluster`, and restore with --skip-check identity:tokens.")
	out.Gap()
	run := "run:"
	if version := result.Source.KopsVersion; version != "" {
		run = "run, with kops " + version + ":"
	}
	if !result.Applied {
		out.Paragraph("Nothing was changed. Add --yes to write the files. Then %s", run)
	} else {
		if result.Count(recovery.Replace) > 0 {
			out.Paragraph("The keys that were replaced are in pki/replaced/.")
		}
		out.Paragraph("The spec and keys are back. Now %s", run)
	}
	for _, command := range result.Next {
		out.Command(command)
	}
	out.Gap()
	out.Paragraph("With Terraform, give kops --target terraform in place of --yes, and run `terraform apply` before the last command.")
	printRecoveryData(out, result)
}

// printRecoveryData says which data the cluster will get, and what a restore of the archive loses.
func printRecoveryData(out *ui.Printer, result recoverResult) {
	loses := "loses every change since " + text.Time(result.Source.Time)
	offerArchive := func(lead string) {
		out.Paragraph("%s A restore of the archive %s; if you want that, this shows its plan:", lead, loses)
		out.Gap()
		out.Command(result.restore)
		out.Gap()
	}
	switch left := result.Left.Volumes; {
	case len(left) > 0:
		offerArchive("etcd still has its volumes (" + strings.Join(left, ", ") + "), so the masters may need no restore. If verify fails, `lifeboat doctor` says what loses least.")
	case result.newer:
		offerArchive("The last command only shows the plan, and the masters serve nothing until you add --yes.")
	default:
		if !result.Left.Nothing() {
			out.Paragraph("The last command only shows the plan. Read the warnings above before you add --yes.")
		}
		out.Paragraph("The masters serve nothing until the restore, which %s. Load balancers do not come back, and the pods' disks only if the Recycle Bin has them.", loses)
	}
}
