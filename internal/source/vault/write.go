package vault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// MaxLock is far beyond any need, and stops a typing mistake that nobody could undo.
const MaxLock = 10 * 366 * 24 * time.Hour

// Destination says where archives go, and who can open them.
type Destination struct {
	// URL is a bucket, with or without a prefix, or a directory. Each cluster has a directory in it.
	URL        string
	Recipients format.Recipients
	// Lock is how long nobody can delete the archive. Zero leaves it to the bucket.
	Lock time.Duration
}

// Validate refuses what can be seen to be wrong without a call.
func (d Destination) Validate(cluster volumes.Cluster) error {
	dir, err := d.dir(cluster)
	switch {
	case err != nil:
		return err
	case d.Lock > 0 && dir.Location().Bucket == "":
		return failure.Usage("--lock needs an S3 bucket with Object Lock, and %s is a directory", d.URL).Next("Leave out --lock, or name such a bucket.")
	case d.Lock > MaxLock:
		return failure.Usage("--lock %s is more than ten years, and nobody can shorten a lock", text.Duration(d.Lock)).Next("Give a shorter one, such as 30d.")
	case cluster.State == "":
		return failure.Usage("an archive holds the cluster's spec and keys, and the kops state store is not named").
			Next("Pass --state s3://BUCKET, or set KOPS_STATE_STORE.")
	}
	home, err := store.OpenNamed(cluster.State, cluster.Name, cluster.AWS)
	if err == nil && strings.HasPrefix(dir.URL("")+"/", home.URL("")+"/") {
		return failure.Refused("%s is within the cluster's directory in the kops state store, where kops allows no other files", dir.URL("")).
			Next("Name another bucket, best in another account and region.")
	}
	return err
}

func (d Destination) dir(cluster volumes.Cluster) (*store.Store, error) {
	return openDir(d.URL, cluster.Name, func() (aws.Config, error) { return cluster.AWS, nil })
}

// OpenEtcd opens one etcd cluster of the set that is being archived.
type OpenEtcd func(ctx context.Context, etcd string) (*embedded.Etcd, error)

// writing is one archive on its way.
type writing struct {
	*Archive
	to    Destination
	step  progress.Step
	open  OpenEtcd
	state []format.File
	// lockUntil is zero if no lock was asked for.
	lockUntil time.Time
}

// Write archives a set with the cluster's spec and keys as they are now. It needs only the
// rights to put and list. It replaces nothing: a set that is archived again gets another name.
func Write(ctx context.Context, target volumes.Target, set *snapshot.Set, to Destination, openEtcd OpenEtcd) (*Archive, error) {
	cluster := open.ViewOf(target)
	if err := to.Validate(cluster.Address()); err != nil {
		return nil, err
	}
	dir, err := to.dir(cluster.Address())
	if err != nil {
		return nil, err
	}
	stem, err := freeStem(ctx, dir, set.ID)
	if err != nil {
		return nil, explainWrite(to, explainDir(dir, err))
	}
	w := &writing{Archive: &Archive{URL: dir.URL(stem + format.Extension), dir: dir}, to: to, step: progress.Of(cluster, "archive"), open: openEtcd}
	w.file.Key, w.indexFile.Key = stem+format.Extension, stem+format.IndexExtension
	if w.state, err = collect(ctx, cluster, set, w.step); err != nil {
		return nil, explainWrite(to, err)
	}
	if to.Lock > 0 {
		w.lockUntil = time.Now().Add(to.Lock + time.Second).Truncate(time.Second).UTC()
	}
	header := headerOf(set)
	if w.WhyBreak, err = whyBreak(ctx, cluster, set, to); err != nil {
		return nil, explainWrite(to, err)
	}
	header.Break = w.WhyBreak != ""
	if err := w.upload(ctx, header); err != nil {
		return nil, explainWrite(to, err)
	}
	remember(ctx, cluster, w.Archive, w.step)
	return w.Archive, nil
}

// freeStem returns the set's id, with a number after it if the set has been archived before.
func freeStem(ctx context.Context, dir *store.Store, set string) (string, error) {
	files, err := dir.Originals(ctx, set)
	stem := set
	taken := func(file store.Original) bool {
		return file.Key == stem+format.Extension || file.Key == stem+format.IndexExtension
	}
	for n := 2; slices.ContainsFunc(files, taken); n++ {
		stem = fmt.Sprintf("%s.%d", set, n)
	}
	return stem, err
}

func headerOf(set *snapshot.Set) format.Header {
	header := format.Header{
		Cluster: set.Cluster, Region: set.Region, Set: set.ID, Time: set.Time.UTC(),
		KopsVersion: set.KopsVersion, KubernetesVersion: set.KubernetesVersion, CA: set.CA,
		ServiceAccountKeys: set.ServiceAccountKeys, SigningKey: set.SigningKey, EncryptionConfig: set.EncryptionConfig,
	}
	for _, member := range set.Roster {
		if slices.Contains(header.EtcdNames(), member.Etcd) {
			continue
		}
		etcd := format.Etcd{Name: member.Etcd}
		if i := slices.IndexFunc(set.Snapshots, func(s snapshot.Snapshot) bool { return s.Etcd == etcd.Name }); i >= 0 {
			etcd.Version = set.Snapshots[i].EtcdVersion
		}
		header.Etcd = append(header.Etcd, etcd)
	}
	return header
}

// upload writes the archive and then its index, without which it is not listed.
func (w *writing) upload(ctx context.Context, header format.Header) error {
	etag, err := w.dir.Create(ctx, w.file.Key, w.lockUntil, func(out io.Writer) error { return w.fill(ctx, out, header) })
	if err != nil {
		return err
	}
	w.ETag, w.Uploaded = etag, time.Now().UTC()
	if err := w.confirmLock(ctx); err != nil {
		return err
	}
	index, err := w.Encode()
	if err != nil {
		return err
	}
	_, err = w.dir.Create(ctx, w.indexFile.Key, w.lockUntil, func(out io.Writer) error {
		_, err := out.Write(index)
		return err
	})
	return err
}

func (w *writing) fill(ctx context.Context, out io.Writer, header format.Header) error {
	archive, err := format.NewWriter(out, w.to.Recipients, header, w.state)
	if err != nil {
		return err
	}
	objects := map[string]int{}
	for _, name := range header.EtcdNames() {
		if objects[name], err = w.addEtcd(ctx, archive, name); err != nil {
			return err
		}
	}
	if w.Index, err = archive.Finish(); err != nil {
		return err
	}
	w.Objects = objects[kops.MainEtcd]
	return nil
}

func (w *writing) addEtcd(ctx context.Context, archive *format.Writer, name string) (objects int, err error) {
	etcd, err := w.open(ctx, name)
	if err != nil {
		return 0, err
	}
	defer etcd.Close()
	if doubt := etcd.Report.Doubt(); doubt != nil {
		return 0, failure.Refused("the data of etcd cluster %s may be wrong, and an archive would hide that: %s", name, doubt).
			Next("Archive another set. If new sets have the same problem, `lifeboat doctor` says what to do.")
	}
	return etcd.Report.Objects, etcd.Stream(ctx, func(size int64) (io.Writer, error) {
		w.step.Say("writing etcd %s (%s) to %s", name, text.Bytes(size), path.Base(w.URL))
		return archive.Snapshot(name, size)
	})
}

// confirmLock catches a service that takes a lock and ignores it. A role that may not ask has S3's word.
func (w *writing) confirmLock(ctx context.Context) error {
	err := w.ReadLock(ctx)
	switch {
	case w.lockUntil.IsZero():
	case err != nil:
		w.Lock = &store.Lock{Mode: store.Compliance, Until: w.lockUntil}
	case w.Lock == nil && w.lockUntil.After(time.Now()):
		return fmt.Errorf("%s was stored without its lock: %w", w.URL, store.ErrNoObjectLock)
	}
	return nil
}

func explainWrite(to Destination, err error) error {
	switch {
	case errors.Is(err, store.ErrNoObjectLock):
		return failure.New("%s", cloud.Brief(err)).Next("Turn on Object Lock for the bucket, or leave out --lock.")
	case cloud.Denied(err):
		return failure.New("%s", cloud.Brief(err)).
			Next("Grant the policy that `lifeboat generate iam --role backup --archive-to %s` prints. "+
				"A bucket in another account must also allow this role in its own policy.", text.Quote(to.URL))
	}
	return err
}
