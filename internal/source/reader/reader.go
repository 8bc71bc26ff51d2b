// Package reader opens whatever holds a copy of etcd's data: a set, one of
// etcd-manager's backups, a snapshot file or an archive. Every command that reads
// or restores data opens its argument here.
package reader

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/volumes"
)

const backupPrefix = "etcd-manager:"

// Check refuses a source whose parts contradict each other, or that cannot be read.
func Check(r source.Source) error {
	if !r.Before.IsZero() && !r.IsLatest() {
		return failure.Usage("--before narrows latest, and cannot go with %q", r.Name).Next("Name a set or pass --before, not both.")
	}
	return r.Unreadable()
}

// Opener opens sources, and may open several at once. It connects to AWS only
// for a source that needs it.
type Opener struct {
	// Cluster returns the cluster whose sets and backups are meant.
	Cluster func() (*open.View, error)
	// ClusterName, if it is known, says whose archive "latest" means. It needs no call.
	ClusterName string
	// AWS returns credentials and some region, for a URL that needs no cluster.
	AWS      func() (aws.Config, error)
	Progress func(volumes.Event)
	// LeaveOut names members, as "main/a", whose snapshots are not to be read.
	LeaveOut []string
	// TakesSets allows the source "now".
	TakesSets bool
	// Identity opens an archive.
	Identity *IdentityFile
}

// Of returns an Opener for a cluster that is open.
func Of(cluster *open.View) Opener {
	return Opener{
		Cluster:     func() (*open.View, error) { return cluster, nil },
		ClusterName: cluster.Name,
		AWS:         func() (aws.Config, error) { return cluster.AWS, nil },
		Progress:    cluster.Progress,
	}
}

// Data is one etcd cluster of a source, open for reading. The caller must Close it.
type Data struct {
	*embedded.Etcd
	// Name is a set's id, the URL of a backup or an archive, or a file's path.
	Name string
	// Time is when the data was current. It is zero for a file, which does not say.
	Time time.Time
	// Moment is the revision that the source's moment stands for. It is nil without one.
	Moment *timeline.Point
	// Reached is the highest revision that the source is known to have got to. With a moment it may be past the Report's.
	Reached int64
	// Archive is what else an archive holds, its keys among it. It is nil for other sources.
	Archive *format.Contents

	// named is the set that the source stands for. A moment may be read from an earlier one.
	named string
}

// Open opens the named etcd cluster of a source. A file holds only one.
func (o Opener) Open(ctx context.Context, ref source.Source, etcd string) (Data, error) {
	ref, err := o.settle(ctx, ref)
	if err != nil {
		return Data{}, err
	}
	read := o.openWhole
	if ref.IsMoment() {
		read = o.openMoment
	}
	data, err := read(ctx, ref, etcd)
	if err != nil {
		return data, explainUnreadable(data.Name, err)
	}
	data.Reached = max(data.Reached, data.Report.Revision)
	return data, nil
}

// openWhole opens a source as it ends.
func (o Opener) openWhole(ctx context.Context, ref source.Source, etcd string) (data Data, err error) {
	switch {
	case ref.Kind == source.Set:
		data, err = o.openSet(ctx, ref, etcd)
		if info, absent := os.Stat(ref.Name); err != nil && absent == nil && info.Mode().IsRegular() {
			o.step().Warn("%s is taken for a set; to read the file of that name, write ./%[1]s", ref.Name)
		}
	case ref.Kind == source.Backup:
		data, err = o.openBackup(ctx, ref, etcd)
	case ref.Kind == source.Archive:
		data, err = o.openArchive(ctx, ref, etcd)
	case strings.Contains(ref.Name, "://"):
		data, err = o.openURL(ctx, ref.Name)
	default:
		data, err = openPath(ctx, ref.Name)
	}
	if err != nil {
		return data, err
	}
	o.warnOfDamage(data)
	return data, nil
}

func (o Opener) warnOfDamage(data Data) {
	for _, problem := range data.Report.Problems {
		o.step().Warn("%s can be read, but is corrupt: %s", data.Name, problem)
	}
}

func (o Opener) step() progress.Step {
	return progress.To(o.Progress, "read")
}

func explainUnreadable(name string, err error) error {
	_, unsound := errors.AsType[*embedded.UnsoundError](err)
	stale, wrongHash := errors.AsType[*embedded.HashError](err)
	switch {
	case name == "" || failure.Kind(err) != nil:
		return err
	case wrongHash:
		return failure.Unhealthy("%s is damaged: %w", name, err).Next("Try an earlier backup. To read this one anyway, "+
			"cut the hash off a local copy with `gzip -dcf FILE | head -c %d > bare.db`, and name ./bare.db.", stale.Size)
	case errors.Is(err, embedded.ErrTooLarge):
		return failure.Refused("cannot read %s: %w", name, err).Next("Check that it is the right file, or try another backup.")
	case errors.Is(err, embedded.ErrCutShort):
		return failure.New("cannot read %s: %w", name, err).Next("Try again. If it fails again, try an earlier backup.")
	case unsound, errors.Is(err, embedded.ErrBadZip):
		return failure.Unhealthy("%s is damaged: %w", name, err).Next("Try an earlier backup.")
	case errors.Is(err, embedded.ErrNotSnapshot), errors.Is(err, os.ErrNotExist):
		return failure.Refused("cannot read %s: %w", name, err).Next("Name a set, an etcd-manager backup, or a file made by `etcdctl snapshot save`. " +
			"Unpack a zip or tar file first. The name of one of lifeboat's archives must end in .age, or in /latest.")
	case errors.Is(err, blocks.ErrDenied):
		return failure.New("cannot read %s: %w", name, err).Next("Use a role with the policy that `lifeboat generate iam --role read` prints.")
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}
