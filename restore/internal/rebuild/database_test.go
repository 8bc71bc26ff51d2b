package rebuild_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/authpb"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/server/v3/lease/leasepb"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

const keptLease, missingLease = 71, 72

// burdenedFile returns main's data with 6 MiB each of history and free pages, and all else that a database can carry.
func (f *fixture) burdenedFile() string {
	file := f.file("main")
	for revision := int64(1000); revision < 1006; revision++ {
		f.putVersion(file, revision, &mvccpb.KeyValue{Key: []byte("/busy"), Value: make([]byte, 1<<20)})
	}
	f.putVersion(file, 1010, &mvccpb.KeyValue{Key: []byte("/busy"), Value: []byte("last")})
	f.putVersion(file, 1011, &mvccpb.KeyValue{Key: []byte("/deleted"), Value: []byte("x")})
	f.put(file, "key", append(revisionKey(1012), 't'), f.marshal(&mvccpb.KeyValue{Key: []byte("/deleted")}))
	f.putVersion(file, 1013, &mvccpb.KeyValue{Key: []byte("/leased"), Value: []byte("x"), Lease: keptLease})
	f.putVersion(file, 1014, &mvccpb.KeyValue{Key: []byte("/orphan"), Value: []byte("x"), Lease: missingLease})
	f.putVersion(file, 1015, &mvccpb.KeyValue{Key: []byte("compact_rev_key"), Value: []byte("900")})
	f.put(file, "key", revisionKey(1016), nil) // from etcdutl's --bump-revision
	f.put(file, "lease", binary.BigEndian.AppendUint64(nil, keptLease), f.marshal(&leasepb.Lease{ID: keptLease, TTL: 3600}))
	f.put(file, "meta", []byte("scheduledCompactRev"), revisionKey(999))
	f.put(file, "alarm", f.marshal(&pb.AlarmMember{MemberID: 7, Alarm: pb.AlarmType_NOSPACE}), nil)
	f.put(file, "auth", []byte("authEnabled"), []byte{1})
	f.put(file, "authUsers", []byte("root"), f.marshal(&authpb.User{Name: []byte("root"), Roles: []string{"root"}}))
	f.put(file, "authRoles", []byte("root"), f.marshal(&authpb.Role{Name: []byte("root")}))
	f.put(file, "cluster", []byte("clusterVersion"), []byte("3.4.0"))
	f.put(file, "cluster", []byte("downgrade"), []byte(`{"target-version":"3.4.0","enabled":true}`))
	f.put(file, "members", []byte("7"), []byte(`{"id":7,"peerURLs":["https://127.0.0.1:1"],"isLearner":true,"name":"gone"}`))
	f.put(file, "members_removed", []byte("8"), []byte("removed"))
	f.put(file, "filler", []byte("x"), make([]byte, 6<<20))
	db, err := bbolt.Open(file, 0o600, &bbolt.Options{NoSync: true})
	f.must(err)
	f.must(errors.Join(db.Update(func(tx *bbolt.Tx) error { return tx.DeleteBucket([]byte("filler")) }), db.Close()))
	return file
}

// setQuota gives main a quota in the spec that kops last applied.
func (f *fixture) setQuota(quota string) {
	f.t.Helper()
	key := f.Name + "/cluster-completed.spec"
	spec, _ := f.Account.Object(sandbox.Bucket, key)
	const name = "  - name: main\n"
	if !bytes.Contains(spec.Body, []byte(name)) {
		f.t.Fatalf("the spec is %s", spec.Body)
	}
	manager := "    manager: {env: [{name: ETCD_QUOTA_BACKEND_BYTES, value: \"" + quota + "\"}]}\n"
	f.Account.PutObject(sandbox.Bucket, key, bytes.Replace(spec.Body, []byte(name), []byte(name+manager), 1))
}

func TestOnlyTheKeysCountAgainstTheQuota(t *testing.T) {
	modelled(t, small, func(t *testing.T, f *fixture) {
		f.setQuota("1000000")
		imported, err := restore.Import(t.Context(), f.cluster, restore.Options{Set: f.burdenedFile()}) // an alarm would fail the reading back
		f.must(err)
		notes := strings.Join(imported.Notes, " ")
		if !strings.Contains(notes, "had an alarm") || !strings.Contains(notes, "had authentication on") {
			t.Errorf("the plan says: %s", notes)
		}
		if f.uploaded() > 24<<20 {
			t.Errorf("%d MiB were uploaded", f.uploaded()>>20)
		}
	})
}

func TestKeysThatFillTheQuotaAreRefused(t *testing.T) {
	for name, test := range map[string]struct{ quota, cause string }{
		"over":        {"1000000", "must stay free"},
		"near":        {"2200000", "must stay free"},
		"no number":   {"8Gi", "only with a number of bytes"},
		"raised":      {"8000000", ""},
		"the default": {"0", ""},
		"no limit":    {"-1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, small, func(_ *testing.T, f *fixture) {
				file := f.file("main")
				f.putVersion(file, 1000, &mvccpb.KeyValue{Key: []byte("/large"), Value: make([]byte, 2_000_000)})
				f.setQuota(test.quota)
				plan, err := f.planning(source.Parse(file), f.options())
				if err == nil {
					err = plan.Err()
				}
				if test.cause == "" {
					f.must(err)
				} else {
					f.wantRefusal(err, volumes.ErrRefused, test.cause)
				}
			})
		})
	}
}

func TestASetOfAnEmptyMainIsRefused(t *testing.T) {
	f := newFixture(t, realtest.NewWith(t, sandbox.Options{AWS: fakeaws.Settings{SnapshotInterval: -1}}, small))
	store, err := f.Store(t.Context(), "main")
	f.must(err)
	_, err = store.Apply(t.Context(), engine.Change{Key: "/registry/namespaces/kube-system"})
	f.must(err)
	options := restore.Options{Source: source.Parse(f.take().ID)}
	f.Account.ClearCalls()
	_, err = f.importing(t.Context(), options)
	f.wantRefusal(err, volumes.ErrRefused, "no namespace kube-system")
}
