package rebuild_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// small is the cheapest cluster to rebuild.
var small = sandbox.Spec{Masters: 1, Workers: -1, Etcd: []string{"main"}}

// fixture is a cluster, and an operator with an access key of their own.
type fixture struct {
	*sandboxtest.Cluster
	t       testing.TB
	cluster volumes.Cluster
}

const operator = "operator"

func newFixture(t testing.TB, c *sandboxtest.Cluster) *fixture {
	return &fixture{c, t, volumes.Cluster{Name: c.Name, AWS: c.Account.Config(operator, sandbox.Region), State: sandbox.StateStore}}
}

// modelled runs a test on a modelled cluster and a fake clock, which is set to a time after lifeboat was written.
func modelled(t *testing.T, spec sandbox.Spec, test func(*testing.T, *fixture)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 3, 1, 4, 0, 0, 0, time.UTC)))
		test(t, newFixture(t, sandboxtest.New(t, spec)))
	})
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatalf("%v %v", err, failure.Steps(err))
	}
}

// backUp has etcd-manager make a backup, and returns it as a source.
func (f *fixture) backUp() string {
	f.t.Helper()
	name, err := f.Backup(f.t.Context())
	f.must(err)
	return "etcd-manager:" + name
}

// file returns the path of a bare database with what an etcd cluster holds now.
func (f *fixture) file(etcd string) string {
	f.t.Helper()
	name := strings.TrimPrefix(f.backUp(), "etcd-manager:")
	object, _ := f.Account.Object(sandbox.Bucket, f.Name+"/backups/etcd/"+etcd+"/"+name+"/etcd.backup.gz")
	unzipped, err := gzip.NewReader(bytes.NewReader(object.Body))
	f.must(err)
	data, err := io.ReadAll(unzipped)
	f.must(err)
	path := filepath.Join(f.t.TempDir(), etcd+".db")
	f.must(os.WriteFile(path, data[:len(data)-32], 0o600))
	return path
}

// put writes a record into a bare database.
func (f *fixture) put(path, bucket string, key, value []byte) {
	f.t.Helper()
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true})
	f.must(err)
	f.must(errors.Join(db.Update(func(tx *bbolt.Tx) error {
		records, err := tx.CreateBucketIfNotExists([]byte(bucket))
		if err != nil {
			return err
		}
		return records.Put(key, value)
	}), db.Close()))
}

// putVersion writes a version of a key into a bare database.
func (f *fixture) putVersion(path string, revision int64, kv *mvccpb.KeyValue) {
	f.t.Helper()
	kv.CreateRevision, kv.ModRevision, kv.Version = revision, revision, 1
	f.put(path, "key", revisionKey(revision), f.marshal(kv))
}

func revisionKey(revision int64) []byte {
	return mvcc.RevToBytes(mvcc.Revision{Main: revision}, mvcc.NewRevBytes())
}

func (f *fixture) marshal(message proto.Message) []byte {
	f.t.Helper()
	data, err := proto.Marshal(message)
	f.must(err)
	return data
}

// uploaded returns the bytes of all blocks that EBS has taken.
func (f *fixture) uploaded() (size int64) {
	for _, call := range f.Account.Calls() {
		if call.Action == "PutSnapshotBlock" {
			size += int64(call.Bytes)
		}
	}
	return size
}

func (f *fixture) importing(ctx context.Context, options restore.Options) (*snapshot.Set, error) {
	imported, err := restore.Import(ctx, f.cluster, options)
	if err != nil {
		return nil, err
	}
	return imported.Set, nil
}

func (f *fixture) mustImport(name string) *snapshot.Set {
	f.t.Helper()
	set, err := f.importing(f.t.Context(), restore.Options{Source: source.Parse(name)})
	f.must(err)
	return set
}

func (f *fixture) options() restore.Options {
	return restore.Options{Access: restore.Access{Kubeconfig: f.KubeconfigPath(), Dial: f.Dial, EtcdEndpoints: f.EtcdEndpoints()}}
}

func (f *fixture) rebuilding(name string, options restore.Options) (*restore.Result, error) {
	options.Set, options.Rebuild = name, new(true)
	return f.restoring(options)
}

// planning previews a rebuild.
func (f *fixture) planning(ref source.Source, options restore.Options) (*restore.Plan, error) {
	options.Source, options.Rebuild, options.Access = ref, new(true), f.options().Access
	plan, err := restore.Prepare(f.t.Context(), f.cluster, options)
	if err == nil {
		err = plan.Close()
	}
	return plan, err
}

func (f *fixture) wantFinding(plan *restore.Plan, id, status, detail string) {
	f.t.Helper()
	checks := slices.DeleteFunc(slices.Clone(plan.Summary().Checks), func(c restore.Check) bool { return c.ID != id })
	if !slices.ContainsFunc(checks, func(c restore.Check) bool { return c.Status == status && strings.Contains(c.Detail, detail) }) {
		f.t.Errorf("got %+v, want %s saying %q", checks, status, detail)
	}
}

func (f *fixture) restoring(options restore.Options) (*restore.Result, error) {
	plan, err := restore.Prepare(f.t.Context(), f.cluster, options)
	if err != nil {
		return nil, err
	}
	return plan.Execute(f.t.Context())
}

func (f *fixture) mustRebuild(name string, options restore.Options) *restore.Result {
	f.t.Helper()
	result, err := f.rebuilding(name, options)
	f.must(err)
	if result.State != restore.Verified {
		f.t.Fatalf("the rebuild is %s", result.State)
	}
	return result
}

func (f *fixture) revision(etcd string) int64 {
	f.t.Helper()
	store, err := f.Store(f.t.Context(), etcd)
	f.must(err)
	_, revision, err := store.List(f.t.Context(), "/none")
	f.must(err)
	return revision
}

func (f *fixture) sets() []*snapshot.Set {
	f.t.Helper()
	sets, err := snapshot.List(f.t.Context(), f.cluster)
	f.must(err)
	return sets
}

// changes returns the operator's calls that have changed something.
func (f *fixture) changes() (actions []string) {
	for _, call := range f.Account.Calls() {
		if call.AccessKey == operator && call.Mutating && call.Applied {
			actions = append(actions, call.Action)
		}
	}
	return actions
}

// wantRefusal expects an error of a kind, with a cause and a next step, and no change.
func (f *fixture) wantRefusal(err, kind error, cause string) {
	f.t.Helper()
	if !errors.Is(err, kind) || !strings.Contains(err.Error(), cause) || len(failure.Steps(err)) == 0 {
		f.t.Errorf("got %v, want %q as %q with a next step", err, cause, kind)
	}
	if changes := f.changes(); len(changes) > 0 {
		f.t.Errorf("the refusal came after %v", changes)
	}
}

// fileOf names a file as the data of an etcd cluster.
func fileOf(etcd, path string) restore.Options {
	from := source.Parse(path)
	from.Etcd = etcd
	return restore.Options{Source: from}
}
