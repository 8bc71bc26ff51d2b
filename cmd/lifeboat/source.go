package main

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
	"github.com/lifeboat/lifeboat/snapshot"
)

const (
	readStep   = "read"
	sourceHelp = `In place of SET you can also name now, which takes a set; one of etcd-manager's
own backups, as etcd-manager:latest, etcd-manager:NAME or its s3:// URL; the
path of an etcd snapshot file, gzipped or not; or, with --identity, an archive.`
	identityHelp = "the `FILE` with the age private key that opens an archive"
)

// sourceOptions say how a command's SET arguments are opened.
type sourceOptions struct {
	etcd     string
	before   time.Time
	moment   source.Moment
	identity string
	// relative holds the times that were typed relative to now, by flag.
	relative map[string]string
}

func (o *sourceOptions) register(cmd *cobra.Command) {
	o.registerWhole(cmd)
	addMomentFlags(cmd, &o.moment)
	o.noteRelative(cmd, "at")
}

// registerWhole is register for a command that takes no moment.
func (o *sourceOptions) registerWhole(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.etcd, "etcd", "main", "`NAME` of the etcd cluster to read: main, events, cilium or leases")
	addBeforeFlag(cmd, &o.before)
	o.noteRelative(cmd, "before")
	cmd.Flags().StringVar(&o.identity, "identity", "", identityHelp)
}

// noteRelative keeps the words of a time flag that are relative to now, so that a repeated command can be known by them.
func (o *sourceOptions) noteRelative(cmd *cobra.Command, name string) {
	if o.relative == nil {
		o.relative = map[string]string{}
	}
	flag := cmd.Flags().Lookup(name)
	flag.Value = watchedValue{flag.Value, func(typed string) {
		if parse.IsRelative(typed) {
			o.relative[name] = strings.Join(strings.Fields(typed), " ")
		}
	}}
}

// addMomentFlags adds --at and --revision.
func addMomentFlags(cmd *cobra.Command, moment *source.Moment) {
	format := func(revision int64) string { return strconv.FormatInt(revision, 10) }
	cmd.Flags().Var(timeValue(&moment.At), "at", `go back to the data as it was at this time, such as 2026-01-02T15:04:05Z or "20m ago"`)
	cmd.Flags().Var(parsedValue[int64]{&moment.Revision, "N", parseRevision, format}, "revision", "go back to this revision of etcd, as lifeboat history shows them")
}

func parseRevision(text string) (int64, error) {
	revision, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || revision < 1 {
		return 0, errors.New("write a whole number above zero, as `lifeboat history` shows them")
	}
	return revision, nil
}

func (o sourceOptions) etcdName() string { return strings.ToLower(strings.TrimSpace(o.etcd)) }

// ref returns the source that an argument and the flags name.
func (o sourceOptions) ref(argument string) source.Source {
	ref := source.Parse(argument)
	if o.identity != "" && source.InLatest(ref.Name) { // Without a key, vault/latest may be a set's label.
		ref.Kind = source.Archive
	}
	ref.Before = o.before
	ref.Moment = o.moment
	if etcd := o.etcdName(); etcd != kops.MainEtcd {
		ref.Etcd = etcd
	}
	for _, name := range slices.Sorted(maps.Keys(o.relative)) {
		ref.Relative = strings.TrimSpace(ref.Relative + " --" + name + " " + o.relative[name])
	}
	return ref
}

func (o sourceOptions) opener(ctx context.Context, a *app) reader.Opener {
	name, _ := a.optionalName() // One that is not valid is refused where it is needed.
	return reader.Opener{
		ClusterName: name,
		Cluster:     sync.OnceValues(func() (*open.View, error) { return a.view(ctx) }),
		AWS:         a.anyRegionConfig(ctx),
		Progress:    a.event,
		TakesSets:   true,
		Identity:    reader.NewIdentityFile(o.identity),
	}
}

// splitSource returns the source that a command's first argument names, or else "now", and the other arguments.
// Only the cluster's sets can tell a label from a kind.
func (o sourceOptions) splitSource(ctx context.Context, a *app, args []string) (name string, words []string) {
	if len(args) == 0 {
		return source.Now, nil
	}
	ref := o.ref(args[0])
	if ref.Kind != source.Set || ref.IsLatest() || ref.IsNow() || snapshot.LooksLikeID(ref.Name) {
		return args[0], args[1:]
	}
	if inspect.StartsWithBuiltIn(args[0]) || !a.hasLabel(ctx, ref.Name) {
		return source.Now, args
	}
	return args[0], args[1:]
}

func (a *app) hasLabel(ctx context.Context, label string) bool {
	cluster, err := a.view(ctx)
	if err != nil {
		return false // Taking a set will say why.
	}
	sets, _ := snapshot.List(ctx, cluster.Quiet())
	return slices.ContainsFunc(sets, func(set *snapshot.Set) bool { return set.Label == label })
}
