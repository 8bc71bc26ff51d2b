package rebuild

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/snapshot"
)

// content is the data that one etcd cluster gets.
type content struct {
	*database
	// from says where it came from. exact is that source by a name that does not move on, as "latest" does.
	from  string
	exact source.Source
	// member is the one that was read, such as "main/a", if the data is one member's.
	member string
	// others is the source of the same data's further etcd clusters.
	others source.Source
	// time is when it was current.
	time      time.Time
	objects   int
	resources map[string]int
	// reached is the highest revision that its source shows.
	reached  int64
	identity identity
	// applications and kept are set for main alone.
	applications *disks.Applications
	kept         kept
	// doubt says why the data may be wrong, or is nil.
	doubt error
	// archive is nil unless it came from one.
	archive *archive.Header
}

// origin is from, with the member if there is one.
func (c *content) origin() string {
	if c.member == "" {
		return c.from
	}
	return c.from + ", from member " + c.member
}

// readAll reads what each etcd cluster gets, starting with the one that the source is for.
func (i *Import) readAll(ctx context.Context) (err error) {
	ref, first := i.source, i.source.EtcdName()
	if i.primary, err = i.read(ctx, ref, first); err != nil {
		return err
	}
	i.contents = map[string]*content{first: i.primary}
	for _, etcd := range i.etcds {
		if etcd.name == first {
			continue
		}
		if i.contents[etcd.name], err = i.readOther(ctx, etcd.name); err != nil {
			return err
		}
	}
	return nil
}

// readOther returns the source's own data of a further etcd cluster, or else the newest set's, or else none.
func (i *Import) readOther(ctx context.Context, etcd string) (*content, error) {
	var refs []source.Source
	switch i.source.Kind {
	case source.File:
	case source.Backup: // each etcd cluster has backups of its own, under other names
		refs = append(refs, source.Source{Kind: source.Backup, Name: snapshot.Latest, Before: i.primary.time.Add(backupSpread)})
	default:
		refs = append(refs, i.primary.others)
	}
	refs = append(refs, source.Source{Kind: source.Set, Name: snapshot.Latest})
	var reasons []error
	for _, ref := range refs {
		found, err := i.read(ctx, ref, etcd)
		if err == nil {
			i.noteOther(etcd, found, reasons)
		}
		if !lacking(err) {
			return found, err
		}
		reasons = append(reasons, err)
	}
	if etcd == kops.MainEtcd {
		return nil, failure.Refused("the file is for etcd cluster %s, and there is nothing for %s: %w", i.source.EtcdName(), etcd, reasons[0]).
			Next("A rebuild replaces every etcd cluster. Take a set first, with `lifeboat snapshot`.")
	}
	empty, err := newDatabase(i.scratch, etcd+".db")
	found := &content{database: empty, from: "an empty store"}
	i.noteOther(etcd, found, reasons)
	return found, err
}

// backupSpread is how much later than main's another etcd cluster's backup of the same round may be.
const backupSpread = time.Minute

// lacking reports whether err says that a source has no such data, as opposed to that it could not be reached.
func lacking(err error) bool {
	return (errors.Is(err, failure.ErrRefused) || errors.Is(err, failure.ErrUnhealthy)) && !cloud.Denied(err) && !scratch.IsFull(err)
}

// read copies one etcd cluster of a source into scratch space.
func (i *Import) read(ctx context.Context, ref source.Source, etcd string) (*content, error) {
	file, err := i.scratch.Create(etcd + ".snapshot")
	if err != nil {
		return nil, err
	}
	defer func() { _ = i.scratch.Delete(file) }() // Close reports what stays
	found, err := i.export(ctx, ref, etcd, file)
	if err != nil {
		return nil, err
	}
	if found.database, err = newDatabase(i.scratch, etcd+".db"); err == nil {
		err = found.fill(ctx, file, found.kept.values)
	}
	if err != nil {
		return nil, fmt.Errorf("prepare the data of %s: %w", found.from, err)
	}
	return found, nil
}

// export describes one etcd cluster of a source, and writes it to a snapshot file.
func (i *Import) export(ctx context.Context, ref source.Source, etcd, file string) (*content, error) {
	data, err := i.opener.Open(ctx, ref, etcd)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	found := &content{exact: exactly(ref, data), time: data.Time, objects: data.Report.Objects, reached: data.Reached}
	found.resources = data.Report.Resources
	found.doubt = data.Report.Doubt()
	if data.Archive != nil {
		found.archive = &data.Archive.Header
		ref = found.exact
	}
	found.others = data.Following(ref)
	if !ref.IsMoment() {
		found.others = found.exact
	}
	if ref.Kind == source.Set && !ref.IsMoment() {
		found.member = etcd + "/" + data.Report.Member
	}
	if found.from = found.exact.String(); ref.Kind == source.Set {
		found.from = "set " + found.from
	}
	if found.identity, err = identify(ctx, data); err != nil {
		return nil, err
	}
	if found.time.IsZero() {
		if found.time, err = estimateTime(ctx, data); err != nil {
			return nil, err
		}
	}
	if etcd == kops.MainEtcd {
		if found.applications, err = disks.InData(ctx, data); err != nil {
			return nil, err
		}
		i.keepWorkers(ctx, data, found)
		found.objects += found.kept.added
	}
	out, err := os.OpenFile(file, os.O_WRONLY, 0)
	if err != nil {
		return nil, err
	}
	return found, errors.Join(data.Stream(ctx, func(int64) (io.Writer, error) { return out, nil }), out.Close())
}

func exactly(ref source.Source, data reader.Data) source.Source {
	switch {
	case ref.Kind == source.Backup:
		ref.Name = path.Base(path.Dir(data.Name))
	case ref.Kind == source.Archive:
		ref.Name = data.Name
	case ref.Kind != source.Set:
		return ref
	case ref.IsMoment(): // the data may have been read from an earlier set
		ref.Name = data.Following(ref).Name
	default:
		ref.Name = data.Name
	}
	ref.Before = time.Time{}
	return ref
}
