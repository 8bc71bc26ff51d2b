package keyspace

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/bolt"
	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// KubeSystemKey is the key of the namespace whose UID names a Kubernetes cluster.
const KubeSystemKey = registry.Prefix + "namespaces/kube-system"

// CompactionKey is kube-apiserver's note of its last compaction. Even an empty cluster has it.
const CompactionKey = "compact_rev_key"

// RevivedTTL is the life, in seconds, to give a lease that keys have and a database lacks. Without it they would never expire.
const RevivedTTL = 10

const (
	keyBucket = "key"
	// otherResource counts the keys outside Kubernetes's registry, such as Cilium's.
	otherResource = "other"
)

// Summary is what etcd would serve once it had applied the requests.
type Summary struct {
	Revision int64
	// Resources counts objects by registry.Key.Resource.
	Resources map[string]int
	// SystemUID is that of the namespace kube-system.
	SystemUID string
	// Alarms holds the kinds that are raised: NOSPACE, CORRUPT.
	Alarms []pb.AlarmType
	// Corrupt holds the Raft ids of the members that a CORRUPT alarm names.
	Corrupt []uint64
	// SecretKeys holds the encryption keys that the Secrets need.
	SecretKeys []SecretKey
	// HistoryFrom is about when the first writes after the last compaction were made, or zero.
	HistoryFrom time.Time
}

// item is the newest version of a key.
type item struct {
	created, modified, version, lease int64
	value                             []byte
	// secretKey is nil unless the key is a Secret's.
	secretKey *SecretKey
}

// model is the key space. Only the keys that the requests can touch are held
// whole; for all others a hash will do, which keeps millions of them small.
type model struct {
	revision int64
	reach    *reach
	items    map[string]item
	others   map[uint64]unique.Handle[string] // the resource, by the hash of the key
	seed     maphash.Seed
	leases   map[int64]bool
	alarms   map[alarm]bool

	// compacted is the revision of the last compaction, and oldest dates the writes that follow it.
	compacted int64
	oldest    clock.Estimate

	secretKeys   map[string]*SecretKey // by name
	otherSecrets map[uint64]*SecretKey // for the Secrets among others
}

// Summarize checks every page of the file, and sums up its keys with the requests applied.
func (db *Database) Summarize(ctx context.Context, requests []*pb.InternalRaftRequest) (Summary, error) {
	m := &model{
		revision: max(db.compacted, 1), reach: reachOf(requests), seed: maphash.MakeSeed(),
		items: map[string]item{}, others: map[uint64]unique.Handle[string]{},
		leases: maps.Clone(db.leases), alarms: maps.Clone(db.alarms),
		compacted:  db.compacted,
		secretKeys: map[string]*SecretKey{}, otherSecrets: map[uint64]*SecretKey{},
	}
	err := db.file.Walk(ctx, func(bucket string) bolt.Visitor {
		if bucket == keyBucket {
			return m.load
		}
		return func(_, _ []byte) error { return nil }
	})
	if err != nil {
		return Summary{}, err
	}
	for _, request := range requests {
		m.apply(request)
	}
	return m.summary(), nil
}

// load takes in one version of a key. They come oldest first.
func (m *model) load(revisionKey, stored []byte) error {
	revision, deleted, ok := parseRevision(revisionKey)
	if ok && len(stored) == 0 { // what `etcdutl snapshot restore --bump-revision` leaves
		m.revision = max(m.revision, revision)
		return nil
	}
	key, it, err := parseItem(stored)
	if !ok || err != nil || len(key) == 0 || !deleted && it.modified != revision {
		return badValue(keyBucket, revisionKey)
	}
	m.revision = max(m.revision, revision)
	hash := maphash.Bytes(m.seed, key)
	delete(m.others, hash)
	delete(m.otherSecrets, hash)
	delete(m.items, string(key))
	if deleted {
		return nil
	}
	if revision > m.compacted {
		m.oldest.Add(key, it.value)
	}
	it.secretKey = m.noteSecret(key, it.value)
	if m.reach.includes(key, it.lease) {
		if !m.reach.needsValue(key) {
			it.value = nil
		}
		it.value = slices.Clone(it.value)
		m.items[string(key)] = it
		return nil
	}
	if it.secretKey != nil {
		m.otherSecrets[hash] = it.secretKey
	}
	m.others[hash] = unique.Make(ResourceOf(string(key)))
	return nil
}

func parseItem(stored []byte) (key []byte, it item, err error) {
	err = wire.Each(stored, func(f wire.Field) {
		switch f.Number {
		case 1:
			key = f.Bytes
		case 2:
			it.created = int64(f.Int)
		case 3:
			it.modified = int64(f.Int)
		case 4:
			it.version = int64(f.Int)
		case 5:
			it.value = f.Bytes
		case 6:
			it.lease = int64(f.Int)
		}
	})
	return key, it, err
}

// ResourceOf returns the resource that a key is counted under, or "" for one that is not counted.
func ResourceOf(key string) string {
	if parsed, ok := registry.Parse(key); ok {
		return parsed.Resource
	}
	if key == CompactionKey || strings.HasPrefix(key, registry.Prefix) {
		return ""
	}
	return otherResource
}

func (m *model) summary() Summary {
	s := Summary{Revision: m.revision, Resources: map[string]int{}, SystemUID: registry.UID(m.items[KubeSystemKey].value)}
	s.HistoryFrom = m.oldest.Time()
	for _, resource := range m.others {
		s.Resources[resource.Value()]++
	}
	for key := range m.items {
		s.Resources[ResourceOf(key)]++
	}
	delete(s.Resources, "")
	s.SecretKeys = m.liveSecretKeys()
	for raised := range m.alarms {
		s.Alarms = append(s.Alarms, raised.kind)
		if raised.kind == pb.AlarmType_CORRUPT {
			s.Corrupt = append(s.Corrupt, raised.member)
		}
	}
	slices.Sort(s.Alarms)
	s.Alarms = slices.Compact(s.Alarms)
	return s
}
