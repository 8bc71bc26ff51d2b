package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health/dial"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/ui"
)

var undeleteChecks = []string{check.Identity}

type undeleteOptions struct {
	objectOptions
	since      time.Time
	timeout    time.Duration
	yes        bool
	skipChecks []string
}

func newUndeleteCommand(app *app) *cobra.Command {
	var opts undeleteOptions
	cmd := &cobra.Command{
		Use:   "undelete SET [KIND [NAME...]] -n NAMESPACE",
		Short: "Create deleted objects again, with no downtime",
		Long: `Create again, through the Kubernetes API, the objects of a namespace that were
deleted and are still missing, each as it was before its deletion began.

Take a set first, even after the accident: its log holds the last writes before
the deletion. A deleted namespace comes back as it was, with the definitions,
roles, volumes and webhooks that it needs, but without what was deleted over
5 minutes before it. --since chooses the deletions by time instead.

It never overwrites an object, so it is safe to run again. It names what it
skips, and exits 1 if something did not come back, or if something else made a
Secret, ConfigMap or claim again with other data. It refuses a source from
another cluster.

` + sourceHelp,
		Example: `  lifeboat snapshot
  lifeboat undelete latest -n shop
  lifeboat undelete latest -n shop --yes
  lifeboat undelete latest secret db -n shop --since "1h ago" --yes`,
		Args:              arguments("SET", "[KIND]", "[NAME...]"),
		ValidArgsFunction: app.completeSets(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return runUndelete(cmd.Context(), app, opts, args[0], args[1:])
		},
	}
	flags := cmd.Flags()
	flags.VarP(parsedValue[string]{&opts.namespace, "NAMESPACE", parseNamespace, strings.TrimSpace}, "namespace", "n",
		"the namespace of the objects")
	flags.Var(timeValue(&opts.since), "since", `bring back all that was deleted since this time, such as "30m ago", and nothing older`)
	flags.Var(durationValue(&opts.timeout, 2*time.Minute), "timeout",
		"how long to wait for a terminating namespace, a definition or a webhook")
	addBeforeFlag(cmd, &opts.before)
	cmd.Flags().StringVar(&opts.identity, "identity", "", identityHelp)
	opts.registerEncryption(cmd)
	addSkipCheckFlag(cmd, &opts.skipChecks, undeleteChecks)
	addYesFlag(cmd, &opts.yes, "create the objects")
	return cmd
}

func (o undeleteOptions) query(words []string) (inspect.Query, error) {
	q, err := inspect.ParseQuery(words, cmp.Or(o.namespace, defaultNamespace))
	if err == nil && o.namespace == "" && q.Whole() {
		err = failure.Usage("no namespace is named").Next("Pass -n. `lifeboat history SET --deleted` shows what was deleted where.")
	}
	return q.Contents(), err
}

func runUndelete(ctx context.Context, app *app, opts undeleteOptions, set string, words []string) error {
	q, err := opts.query(words)
	if err != nil {
		return err
	}
	waivers, err := check.ParseWaivers(opts.skipChecks, undeleteChecks)
	if err != nil {
		return err
	}
	dialer := dial.New(nil)
	defer dialer.Close()
	api, err := app.kubernetes(dialer)
	if err != nil {
		return err
	}
	if err := undelete.Reach(ctx, api); err != nil {
		return err
	}
	opener, ref := opts.opener(ctx, app), opts.ref(set)
	history, err := opener.History(ctx, ref, kops.MainEtcd, opts.since)
	if err != nil {
		return err
	}
	defer history.Close()
	plan, err := undelete.Prepare(ctx, undelete.Request{
		History: undelete.HistoryOf(history), Query: q, Since: !opts.since.IsZero(), API: api,
		Keys: history.EncryptionKeys(opts.keys), Flags: slices.Concat(opts.identityFlag(), opts.encryptionFlag()),
		Cluster: opener.ClusterName, Own: api.Context == opener.ClusterName && (ref.Kind == source.Set || ref.Kind == source.Backup),
		Waivers: waivers,
		Preview: !opts.yes, Timeout: opts.timeout, Progress: progress.To(app.event, "undelete"),
	})
	if err != nil {
		return err
	}
	if err = plan.Refusal(); err == nil && opts.yes {
		err = plan.Execute(ctx)
	}
	app.show(plan, func(out *ui.Printer) { printUndelete(out, plan) })
	return err
}

// kubernetes returns a client for the context that --context names, or else for the cluster's.
func (a *app) kubernetes(dialer *dial.Dialer) (*apiserver.Client, error) {
	name, err := a.clusterName()
	if err != nil && a.kubeContext == "" {
		return nil, err
	}
	api, err := apiserver.Open(apiserver.Options{Cluster: name, Context: a.kubeContext, Kubeconfig: a.kubeconfig, Dialer: dialer})
	if errors.Is(err, apiserver.ErrNoContext) {
		return nil, failure.Refused("%w", err).Next("%s Or pass --kubeconfig and --context.", apiserver.ExportHint)
	}
	return api, err
}
