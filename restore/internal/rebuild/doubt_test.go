package rebuild_test

import (
	"bytes"
	"crypto/aes"
	"encoding/base64"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/storage/mvcc"
	"google.golang.org/protobuf/proto"
	"k8s.io/apiserver/pkg/storage/value"
	aestransformer "k8s.io/apiserver/pkg/storage/value/encrypt/aes"

	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (f *fixture) take() *snapshot.Set {
	f.t.Helper()
	set, err := snapshot.Take(f.t.Context(), f.cluster, snapshot.TakeOptions{})
	f.must(err)
	return set
}

// record gives every snapshot of a set the verdict of a deep read.
func (f *fixture) record(set *snapshot.Set, verdict string) {
	for _, one := range set.Snapshots {
		f.EC2.Snapshots.Edit(one.SnapshotID, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/proof"] = verdict })
	}
}

func TestACorruptAlarmIsRefusedUnlessWaived(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		file := f.file("main")
		alarm, err := proto.Marshal(&pb.AlarmMember{MemberID: 7, Alarm: pb.AlarmType_CORRUPT})
		f.must(err)
		f.put(file, "alarm", alarm, nil)
		options := restore.Options{Source: source.Parse(file)}
		_, err = f.importing(t.Context(), options)
		f.wantRefusal(err, volumes.ErrRefused, "CORRUPT alarm")

		options.SkipChecks = []string{"contents:main"}
		_, err = f.importing(t.Context(), options)
		f.must(err)
	})
}

func TestTheEncryptionKeysAreTriedOnTheSourcesSecrets(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		key, secret := []byte("/registry/secrets/default/password"), bytes.Repeat([]byte{'a'}, 32)
		block, err := aes.NewCipher(secret)
		f.must(err)
		sealed, err := aestransformer.NewCBCTransformer(block).TransformToStorage(t.Context(), []byte(`{"kind":"Secret"}`), value.DefaultContext(key))
		f.must(err)
		record, err := proto.Marshal(&mvccpb.KeyValue{
			Key: key, Value: append([]byte("k8s:enc:aescbc:v1:key1:"), sealed...), CreateRevision: 999, ModRevision: 999, Version: 1,
		})
		f.must(err)
		file := f.file("main")
		f.put(file, "key", mvcc.RevToBytes(mvcc.Revision{Main: 999}, mvcc.NewRevBytes()), record)

		planWith := func(secret []byte) *restore.Plan {
			f.SetEncryptionConfig("kind: EncryptionConfiguration\nresources:\n- resources: [secrets]\n" +
				"  providers: [{aescbc: {keys: [{name: key1, secret: " + base64.StdEncoding.EncodeToString(secret) + "}]}}]\n")
			f.must(f.KopsUpdate())
			plan, err := f.planning(source.Parse(file), restore.Options{})
			f.must(err)
			return plan
		}
		f.wantFinding(planWith(secret), "identity", "pass", "reads the set's Secrets")
		f.wantFinding(planWith(bytes.ToUpper(secret)), "identity", "fail", "another key of the same name")
	})
}

func TestADoubtfulSetIsRefused(t *testing.T) {
	options := sandbox.Options{AWS: fakeaws.Settings{SnapshotInterval: -1}}
	f := newFixture(t, realtest.NewWith(t, options, sandbox.Spec{Masters: 1, Workers: -1}))
	before, after := f.take(), f.take()

	f.must(f.Damage(before.Snapshots[0].SnapshotID, func(files engine.Files) {
		quarantined := []byte{4 << 3, 1}
		files[engine.StateFile] = slices.Concat(files[engine.StateFile], quarantined)
	}))
	f.Account.ClearCalls()
	_, err := f.importing(t.Context(), restore.Options{Source: source.Parse(before.ID)})
	f.wantRefusal(err, volumes.ErrRefused, "quarantined")

	recipients, err := format.ParseRecipients([]string{"age1sf0qht09ce5nuyqy69yy966d93nsssxptwxlkvuln23v3tl6evrs8x70f2"})
	f.must(err)
	place := t.TempDir()
	_, err = scheduled.Archive(t.Context(), f.cluster, before, vault.Destination{URL: place, Recipients: recipients})
	if files, _ := filepath.Glob(place + "/*/*"); !errors.Is(err, volumes.ErrRefused) || len(files) > 0 {
		t.Errorf("archiving it gave %v, and left %v", err, files)
	}

	f.Account.ClearCalls()
	for _, moment := range []source.Moment{{}, {Revision: 2}} {
		ref := source.Source{Name: after.ID, Moment: moment}
		_, err = f.planning(ref, restore.Options{LeaveOut: []string{"main/a"}})
		f.wantRefusal(err, volumes.ErrRefused, "no snapshot of etcd main")
	}
	for _, one := range after.Snapshots {
		f.EC2.Snapshots.Edit(one.SnapshotID, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/versions"] = "kubernetes=1.20.0" })
	}
	plan, err := f.planning(source.Parse(after.ID), restore.Options{})
	f.must(err)
	if notes := strings.Join(plan.Summary().Notes, " "); !strings.Contains(notes, "from member main/a") {
		t.Errorf("the plan does not name the member that was read: %s", notes)
	}
	f.wantFinding(plan, "versions", "warn", "the set is of Kubernetes 1.20")

	f.record(before, "verdict=sound revision=9 objects=500")
	f.record(after, "verdict=sound revision=10 objects=5")
	f.Account.ClearCalls()
	_, err = f.importing(t.Context(), fileOf("events", f.file("events")))
	f.wantRefusal(err, volumes.ErrRefused, "the latest set, "+after.ID+", may hold the damage")
}

func TestPruneKeepsTheNewestDataThatOnlyARebuildCanUse(t *testing.T) {
	for name, spoil := range map[string]func(*fixture, *snapshot.Set){
		"one member": func(f *fixture, set *snapshot.Set) {
			f.EC2.Snapshots.Delete(set.Snapshots[0].SnapshotID)
			f.EC2.Snapshots.Delete(set.Snapshots[1].SnapshotID)
		},
		"an alarm on all": func(f *fixture, set *snapshot.Set) { f.record(set, "verdict=unsound damage=alarm") },
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, sandbox.Spec{Workers: -1, Etcd: []string{"main"}}, func(t *testing.T, f *fixture) {
				spoil(f, f.take())
				time.Sleep(48 * time.Hour)
				keepsOldest := func() bool {
					plan, err := snapshot.PreparePruneWith(t.Context(), f.cluster, snapshot.Rules{Last: 1}, snapshot.PruneOptions{SkipValidation: true})
					f.must(err)
					return plan.Decisions()[len(plan.Decisions())-1].Keep
				}
				if !keepsOldest() {
					t.Error("the only set is pruned")
				}
				f.take()
				if keepsOldest() {
					t.Error("it is kept beside a newer set that can be restored")
				}
			})
		})
	}
}
