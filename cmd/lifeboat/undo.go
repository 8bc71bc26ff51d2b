package main

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/health/dial"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/volumes"
)

var undoChecks = []string{check.Identity}

// undoOptions are the flags of the commands that undo a mistake in a running cluster.
type undoOptions struct {
	objectOptions
	access     accessOptions
	since      time.Time
	through    undelete.Way
	timeout    time.Duration
	yes        bool
	skipChecks []string
}

func (o *undoOptions) register(cmd *cobra.Command, sinceHelp, action string) {
	flags := cmd.Flags()
	o.registerSelection(cmd)
	cmd.MarkFlagsMutuallyExclusive("namespace", "all-namespaces")
	flags.Var(timeValue(&o.since), "since", sinceHelp)
	flags.Var(parsedValue[undelete.Way]{&o.through, "WAY", parseWay, func(way undelete.Way) string { return string(way) }},
		"through", "bring deleted objects back only through etcd, or only through the api")
	flags.Var(durationValue(&o.timeout, 2*time.Minute), "timeout", "how long to wait for a terminating namespace, a definition or a webhook")
	addBeforeFlag(cmd, &o.before)
	flags.StringVar(&o.identity, "identity", "", identityHelp)
	o.access.registerEtcd(cmd)
	addSkipCheckFlag(cmd, &o.skipChecks, undoChecks)
	addYesFlag(cmd, &o.yes, action)
}

func parseWay(typed string) (undelete.Way, error) {
	way := undelete.Way(strings.ToLower(strings.TrimSpace(typed)))
	if way != undelete.Etcd && way != undelete.API {
		return "", errors.New("write etcd or api")
	}
	return way, nil
}

func (o *undoOptions) selection(words []string) (inspect.Query, error) {
	q, err := o.query(words, defaultNamespace)
	if err == nil && o.namespace == "" && !o.allNamespaces && q.Whole() {
		err = failure.Usage("no namespace is named").Next("Pass -n, or -A for all. `lifeboat history` shows what changed where.")
	}
	return q.Contents(), err
}

// undoView prints a plan, and the command that carries it out.
type undoView func(out *ui.Printer, plan *undelete.Plan, command string)

// run plans, and with --yes carries out. adjust, which may be nil, completes the request.
func (o *undoOptions) run(ctx context.Context, app *app, args []string, adjust func(*undelete.Request), view undoView) error {
	set, words := o.splitSource(ctx, app, args)
	q, err := o.selection(words)
	if err != nil {
		return err
	}
	waivers, err := check.ParseWaivers(o.skipChecks, undoChecks)
	if err != nil {
		return err
	}
	defer collectSooner()()
	dialer := dial.New(app.dial)
	defer dialer.Close()
	api, err := app.kubernetes(dialer)
	if err != nil {
		return err
	}
	if err := undelete.Reach(ctx, api); err != nil {
		return err
	}
	opener, ref := o.opener(ctx, app), o.ref(set)
	request := undelete.Request{
		Query: q, Since: !o.since.IsZero(), Through: o.through, API: api, Waivers: waivers,
		Words: slices.Concat(words, o.namespaceFlag()), Flags: slices.Concat(o.identityFlag(), o.encryptionFlag()),
		Cluster: opener.ClusterName, Own: api.Context == opener.ClusterName && (ref.Kind == source.Set || ref.Kind == source.Backup),
		Preview: !o.yes, Timeout: o.timeout, Progress: progress.To(app.event, o.access.cmd.Name()),
	}
	cluster := volumes.Cluster{Name: opener.ClusterName}
	if connected, err := app.cluster(ctx); err == nil { // A file, and endpoints that the operator names, need no AWS.
		cluster, request.Disks = connected, disks.In(connected.AWS, connected.Name)
	}
	access := o.access.resolve(app)
	access.CloudOnly = o.through == undelete.API
	probe, err := health.New(ctx, cluster, access)
	if err != nil {
		return err
	}
	defer probe.Close()
	history, err := opener.History(ctx, ref, kops.MainEtcd, o.since)
	if err != nil {
		return err
	}
	defer history.Close()
	request.History, request.Keys = undelete.HistoryOf(history), history.EncryptionKeys(o.keys)
	if member, err := probe.Main(ctx); err != nil {
		request.NoEtcd = err
	} else {
		request.Etcd = member.Client()
	}
	if adjust != nil {
		adjust(&request)
	}
	plan, err := undelete.Prepare(ctx, request)
	if err != nil {
		return err
	}
	if err = plan.Refusal(); err == nil && o.yes {
		err = plan.Execute(ctx)
	}
	app.show(plan, func(out *ui.Printer) { view(out, plan, o.command(plan.Source, words)) })
	return err
}

// collectSooner keeps garbage from doubling the heap, unless GOGC is set. A plan holds 1 KiB for each object until it is done.
func collectSooner() (undo func()) {
	if os.Getenv("GOGC") != "" {
		return func() {}
	}
	usual := debug.SetGCPercent(25)
	return func() { debug.SetGCPercent(usual) }
}

func (o *undoOptions) namespaceFlag() []string {
	switch {
	case o.allNamespaces:
		return []string{"-A"}
	case o.namespace != "":
		return []string{"-n", o.namespace}
	}
	return nil
}

// command returns what was typed with --yes, the source that was read, and times that stay the same.
func (o *undoOptions) command(sourceName string, words []string) string {
	cmd := o.access.cmd
	line := slices.Concat([]string{"lifeboat", cmd.Name(), sourceName}, words, o.namespaceFlag(), o.identityFlag(), o.encryptionFlag())
	cmd.LocalNonPersistentFlags().VisitAll(func(flag *pflag.Flag) {
		value := flag.Value.String()
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			value = strings.Join(list.GetSlice(), ",")
		}
		switch {
		case !flag.Changed || slices.Contains([]string{"namespace", "all-namespaces", "identity", "encryption-config", "before", "yes"}, flag.Name):
		case flag.NoOptDefVal != "":
			line = append(line, "--"+flag.Name+strings.TrimSuffix("="+value, "=true"))
		default:
			line = append(line, "--"+flag.Name, value)
		}
	})
	return text.Line(append(line, "--yes")...)
}

// kubernetes returns a client for the context that --context names, or else for the cluster's.
func (a *app) kubernetes(dialer *dial.Dialer) (*apiserver.Client, error) {
	name, err := a.clusterName()
	if err != nil && a.kubeContext == "" {
		return nil, err
	}
	api, err := apiserver.Open(apiserver.Options{Cluster: name, Context: a.kubeContext, Kubeconfig: a.kubeconfig, Dialer: dialer, NoProxy: a.dial != nil})
	if errors.Is(err, apiserver.ErrNoContext) {
		return nil, failure.Refused("%w", err).Next("%s Or pass --kubeconfig and --context.", apiserver.ExportHint)
	}
	return api, err
}
