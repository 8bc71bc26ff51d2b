//go:build e2e && linux

package rebuild_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

var quick = sandbox.Options{AWS: fakeaws.Settings{SnapshotInterval: -1, ShutdownTime: -1}}

// TestE2EOneMemberRebuildsThree boots the etcd releases that kops ships on encrypted, and so noisy, images.
func TestE2EOneMemberRebuildsThree(t *testing.T) {
	for program, version := range map[string]string{"etcd-3.5": "3.5.21", "etcd-3.6": "3.6.12"} {
		t.Run(program, func(t *testing.T) {
			f := newFixture(t, realtest.NewOn(t, program, quick, sandbox.Spec{Workers: -1, Etcd: []string{"main"}, EtcdVersion: version}))
			const deadMaster = "/registry/masterleases/172.20.0.99"
			store, err := f.Store(t.Context(), "main")
			f.must(err)
			_, err = store.Apply(t.Context(), engine.Change{Key: deadMaster, Value: []byte("x")})
			f.must(err)
			f.MustPut("answer", "kept")
			f.MustPut("later", "so that every member has the answer")
			set, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
			f.must(err)
			f.EC2.Snapshots.Delete(set.Snapshots[0].SnapshotID)
			f.EC2.Snapshots.Delete(set.Snapshots[1].SnapshotID)
			f.MustPut("answer", "lost")
			seen := f.revision("main")

			f.mustRebuild(set.ID, f.options())
			if got := f.MustGet("answer"); got != "kept" {
				t.Errorf("the answer is %q", got)
			}
			client := f.client()
			leases, err := client.Get(t.Context(), deadMaster)
			f.must(err)
			resumed := <-client.Watch(t.Context(), "/registry/", clientv3.WithPrefix(), clientv3.WithRev(seen+1))
			if !errors.Is(resumed.Err(), rpctypes.ErrCompacted) || leases.Count != 0 {
				t.Errorf("a watch that resumes gets %v, and %d dead masters are left", resumed.Err(), leases.Count)
			}

			f.MustPut("answer", "written afterwards")
			f.must(f.Replace(t.Context(), f.MasterGroups, func() error { return nil }))
			f.MustBeHealthy()
			if got := f.MustGet("answer"); got != "written afterwards" {
				t.Errorf("after a restart the answer is %q", got)
			}
		})
	}
}

// TestE2EOlderDataAndAnEmptyStoreBoot gives etcd 3.6 a file of etcd 3.5, which leaves nothing for events.
func TestE2EOlderDataAndAnEmptyStoreBoot(t *testing.T) {
	for program, version := range map[string]string{"etcd-3.5": "3.5.21", "etcd-3.6": "3.6.12"} {
		t.Run(program, func(t *testing.T) {
			f := newFixture(t, realtest.NewOn(t, program, quick, sandbox.Spec{Masters: 1, Workers: -1, EtcdVersion: version}))
			f.MustPut("answer", "kept")
			file := f.file("main")
			f.put(file, "cluster", []byte("clusterVersion"), []byte("3.5.0"))
			result := f.mustRebuild(file, f.options())
			if answer, revision := f.MustGet("answer"), f.revision("events"); answer != "kept" || revision < result.Revision {
				t.Errorf("the answer is %q, and events is at revision %d", answer, revision)
			}
		})
	}
}

// TestE2EEtcdServesWhateverTheSourceCarried boots a file that has all that would keep etcd or its clients from working.
func TestE2EEtcdServesWhateverTheSourceCarried(t *testing.T) {
	for program, version := range map[string]string{"etcd-3.5": "3.5.21", "etcd-3.6": "3.6.12"} {
		t.Run(program, func(t *testing.T) {
			const quota = 4 << 20
			f := newFixture(t, realtest.NewOn(t, program, quick, sandbox.Spec{Workers: -1, Etcd: []string{"main"}, EtcdVersion: version}))
			f.setQuota(fmt.Sprint(quota))
			f.MustPut("answer", "kept")
			result := f.mustRebuild(f.burdenedFile(), f.options())
			f.MustPut("later", "a write")

			f.wantUnburdened(result.Revision, quota, program == "etcd-3.6")
			f.must(f.Replace(t.Context(), f.MasterGroups, func() error { return nil }))
			f.MustBeHealthy()
			if got := f.MustGet("answer"); got != "kept" {
				t.Errorf("after a restart the answer is %q", got)
			}
		})
	}
}

// wantUnburdened checks what etcd serves after a rebuild from burdenedFile.
func (f *fixture) wantUnburdened(revision, quota int64, hasStorageVersion bool) {
	t := f.t
	client, ctx := f.client(), t.Context()
	value := func(key string) string {
		reply, err := client.Get(ctx, key)
		f.must(err)
		if reply.Count == 0 {
			return "none"
		}
		return string(reply.Kvs[0].Value)
	}
	for key, want := range map[string]string{"/busy": "last", "/deleted": "none", "/leased": "x", "compact_rev_key": fmt.Sprint(revision)} {
		if got := value(key); got != want {
			t.Errorf("%s is %.20q, and not %q", key, got, want)
		}
	}
	auth, err := client.AuthStatus(ctx)
	f.must(err)
	users, err := client.UserList(ctx)
	f.must(err)
	if auth.Enabled || !slices.Equal(users.Users, []string{"root"}) {
		t.Errorf("authentication is %t, for %v", auth.Enabled, users.Users)
	}
	members, err := client.MemberList(ctx)
	f.must(err)
	status, err := client.Status(ctx, client.Endpoints()[0])
	f.must(err)
	if len(members.Members) != 3 || len(status.Errors) > 0 || status.DowngradeInfo.GetEnabled() || status.DbSize > quota/2 {
		t.Errorf("the members are %v, and the status is %v", members.Members, status)
	}
	if hasStorageVersion && status.StorageVersion != "3.6.0" {
		t.Errorf("the storage version is %q", status.StorageVersion)
	}
	for lease, key := range map[clientv3.LeaseID]string{keptLease: "/leased", missingLease: "/orphan"} {
		left, err := client.TimeToLive(ctx, lease, clientv3.WithAttachedKeys())
		f.must(err)
		if len(left.Keys) != 1 && value(key) != "none" {
			t.Errorf("%s will never expire", key)
		}
	}
}

func (f *fixture) client() *clientv3.Client {
	store, err := f.Store(f.t.Context(), "main")
	f.must(err)
	authority := f.EtcdCA("main")
	secure := authority.TLS(authority.Client("test"))
	client, err := clientv3.New(clientv3.Config{
		Endpoints: []string{"https://" + store.(engine.Member).Address()}, TLS: secure, Logger: zap.NewNop(), DialTimeout: time.Minute,
	})
	f.must(err)
	f.t.Cleanup(func() { _ = client.Close() })
	return client
}

// largeFile returns a database of about size bytes, in ConfigMaps of 16 KiB.
func (f *fixture) largeFile(size int64) string {
	const valueSize, batch = 16<<10 - 300, 1024
	path := f.file("main")
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true, NoGrowSync: true})
	f.must(err)
	value := slices.Repeat([]byte("v"), valueSize)
	for first := int64(1000); (first-1000)*(16<<10) < size; first += batch {
		f.must(db.Update(func(tx *bbolt.Tx) error {
			keys := tx.Bucket([]byte("key"))
			keys.FillPercent = 0.9
			for revision := first; revision < first+batch; revision++ {
				key := fmt.Appendf(nil, "/registry/configmaps/default/large-%d", revision)
				record, err := proto.Marshal(&mvccpb.KeyValue{Key: key, Value: value, CreateRevision: revision, ModRevision: revision, Version: 1})
				if err := errors.Join(err, keys.Put(mvcc.RevToBytes(mvcc.Revision{Main: revision}, mvcc.NewRevBytes()), record)); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	f.must(db.Close())
	return path
}

func TestE2EADatabaseTooLargeForItsVolumeIsRefused(t *testing.T) {
	f := newFixture(t, sandboxtest.NewWith(t, quick, small))
	f.EC2.Volumes.Edit(f.Volumes()[0].ID, func(v *fakeaws.Volume) { v.Size = 1 })
	_, err := f.importing(t.Context(), restore.Options{Source: source.Parse(f.largeFile(520 << 20))})
	f.wantRefusal(err, volumes.ErrRefused, "too large for the 1 GiB volume")
}

// TestE2ETooLittleScratchSpaceIsRefused runs out of it while reading, while copying, and before the upload. It needs root.
func TestE2ETooLittleScratchSpaceIsRefused(t *testing.T) {
	f := newFixture(t, sandboxtest.NewWith(t, quick, small))
	file, dir := f.largeFile(16<<20), t.TempDir()
	t.Setenv("TMPDIR", dir)
	for _, size := range []string{"8m", "24m", "100m"} {
		f.must(exec.Command("mount", "-t", "tmpfs", "-o", "size="+size, "tmpfs", dir).Run())
		_, err := f.importing(t.Context(), restore.Options{Source: source.Parse(file)})
		left, _ := os.ReadDir(dir)
		f.must(exec.Command("umount", dir).Run())
		f.wantRefusal(err, volumes.ErrRefused, "too little scratch space")
		if len(left) > 0 {
			t.Errorf("with %s, %v is left", size, left)
		}
	}
}
