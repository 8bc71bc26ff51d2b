package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	backupPrefix = "etcd-manager:"
	readStep     = "read"

	sourceHelp = `In place of SET you can also name one of etcd-manager's own backups, as
etcd-manager:latest, etcd-manager:NAME or its s3:// URL, or the path of an etcd
snapshot file, gzipped or not.`
)

// sourceOptions say how a command's SET arguments are opened.
type sourceOptions struct {
	etcd   string
	before time.Time
}

func (o *sourceOptions) register(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.etcd, "etcd", "main", "`NAME` of the etcd cluster to read: main, events, cilium or leases")
	addBeforeFlag(cmd, &o.before)
}

// source is an open set, backup or file.
type source struct {
	*embedded.Etcd
	// name is a set's id, a backup's URL or a file's path.
	name string
}

// opener opens sources, concurrently if need be. It connects to AWS only for one that needs it.
type opener struct {
	app *app
	sourceOptions
	cluster func() (volumes.Cluster, error)
}

func (o sourceOptions) opener(ctx context.Context, app *app) opener {
	o.etcd = strings.ToLower(parse.Trim(o.etcd))
	return opener{app, o, sync.OnceValues(func() (volumes.Cluster, error) { return app.cluster(ctx) })}
}

func (o opener) open(ctx context.Context, text string) (s source, err error) {
	text = parse.Trim(text)
	switch backup, isBackup := strings.CutPrefix(text, backupPrefix); {
	case !o.before.IsZero() && !isLatest(text):
		err = failure.Usage("--before narrows latest, and cannot go with %q", text).Next("Name a set or pass --before, not both.")
	case isBackup:
		s, err = o.openBackup(ctx, strings.Trim(backup, "/ "))
	case strings.Contains(text, "://"):
		s, err = o.openURL(ctx, text)
	case isPath(text):
		s, err = openPath(ctx, text)
	default:
		s, err = o.openSet(ctx, text)
	}
	if err != nil {
		return s, explainUnreadable(s.name, err)
	}
	for _, problem := range s.Report.Problems {
		o.app.warn(readStep, "%s can be read, but is unsound: %s", s.name, problem)
	}
	return s, nil
}

// isPath tells a file from a set's id or label. A plain word is never a file,
// so that one called "latest" cannot stand in for the set.
func isPath(text string) bool {
	if extension := filepath.Ext(text); extension == ".db" || extension == ".gz" || strings.IndexAny(text, "./~") == 0 {
		return true
	}
	_, err := os.Stat(text)
	return err == nil && strings.ContainsAny(text, "./")
}

// isLatest reports whether a SET argument is one that --before can narrow.
func isLatest(text string) bool {
	return strings.EqualFold(strings.TrimPrefix(parse.Trim(text), backupPrefix), snapshot.Latest)
}

func explainUnreadable(name string, err error) error {
	_, unsound := errors.AsType[*embedded.UnsoundError](err)
	switch {
	case name == "" || failure.Kind(err) != nil:
		return err
	case unsound:
		return failure.Unhealthy("%s is damaged: %w", name, err).Next("Try an earlier backup.")
	case errors.Is(err, embedded.ErrNotSnapshot), errors.Is(err, os.ErrNotExist):
		return failure.Refused("cannot read %s: %w", name, err).Next("Name a set, an etcd-manager backup, or a file made by `etcdctl snapshot save`.")
	case errors.Is(err, blocks.ErrDenied):
		return failure.New("cannot read %s: %w", name, err).Next("Use a role with the policy that `lifeboat generate iam --role read` prints.")
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
