//go:build e2e

package timeline_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
)

// story drives a cluster, and records the truth as etcd itself tells it. Its clock is its own: a write takes a second.
type story struct {
	*cluster
	random *rand.Rand
	now    time.Time
	writes int

	past    past
	volumes string
	sets    []takenSet
	backups []timeline.Backup
}

// past is one history, from its first revision on.
type past struct {
	// states and times have every revision's keys and values, and when it was written.
	states map[int64]map[string]string
	times  map[int64]time.Time
	newest int64
	// compacted is the revision of the last compaction, and copies are the databases that were kept.
	compacted int64
	copies    []keptCopy
}

// keptCopy is what a set or a backup holds, by etcd's word and the names of its files.
type keptCopy struct {
	compacted, revision int64
	// index is the last that it has applied. A set's log begins at logStart, and a backup has none.
	index, logStart uint64
}

type takenSet struct {
	timeline.Set
	volumes map[string]string
	past    past
}

func (p past) clone() past {
	p.states, p.times, p.copies = maps.Clone(p.states), maps.Clone(p.times), slices.Clone(p.copies)
	return p
}

func (s *story) client() *clientv3.Client { return s.running()[0].client }

// record reads every revision that is new.
func (s *story) record() {
	s.retry(func(ctx context.Context) error {
		head, err := s.client().Get(ctx, "/")
		for err == nil && s.past.newest < head.Header.Revision {
			var all *clientv3.GetResponse
			revision := s.past.newest + 1
			if all, err = s.client().Get(ctx, "/", clientv3.WithPrefix(), clientv3.WithRev(revision)); err != nil {
				break
			}
			state := map[string]string{}
			for _, kv := range all.Kvs {
				state[string(kv.Key)] = string(kv.Value)
			}
			s.past.states[revision], s.past.times[revision], s.past.newest = state, s.now, revision
		}
		return err
	})
}

// write makes n random changes. Whether each succeeds does not matter, since record asks etcd.
func (s *story) write(n int) {
	for range n {
		s.now = s.now.Add(time.Second)
		ctx, cancel := context.WithTimeout(s.ctx, 10*time.Second)
		s.change(ctx, fmt.Sprintf("/registry/configmaps/ns%d/cm%d", s.random.IntN(3), s.random.IntN(6)))
		_, _ = s.client().Put(ctx, "/registry/leases/kube-system/heartbeat", s.value(s.now))
		cancel()
		s.record()
	}
}

func (s *story) change(ctx context.Context, key string) {
	client := s.client()
	var seen int64
	if got, err := client.Get(ctx, key); err == nil && len(got.Kvs) > 0 {
		seen = got.Kvs[0].ModRevision
	}
	guarded := func(revision int64, ops ...clientv3.Op) {
		_, _ = client.Txn(ctx).If(clientv3.Compare(clientv3.ModRevision(key), "=", revision)).Then(ops...).Else(clientv3.OpGet(key)).Commit()
	}
	switch s.random.IntN(10) {
	case 0:
		guarded(seen, clientv3.OpDelete(key))
	case 1: // It lost a race.
		guarded(seen+1, clientv3.OpPut(key, s.value(s.now)))
	case 2:
		_, _ = client.Delete(ctx, filepath.Dir(key), clientv3.WithPrefix())
	case 3:
		if lease, err := client.Grant(ctx, 1); err == nil {
			guarded(seen, clientv3.OpPut(key, s.value(s.now), clientv3.WithLease(lease.ID)))
		}
	case 4: // Its client's clock is wrong.
		guarded(seen, clientv3.OpPut(key, s.value(s.now.Add(time.Duration(s.random.IntN(7200)-3600)*time.Second))))
	case 5: // It fails, as there is no such lease.
		guarded(seen, clientv3.OpPut(key, s.value(s.now), clientv3.WithLease(1)))
	default:
		guarded(seen, clientv3.OpPut(key, s.value(s.now)))
	}
}

func (s *story) value(at time.Time) string {
	s.writes++
	return fmt.Sprintf(`{"metadata":{"managedFields":[{"time":%q}]},"n":%d}`, at.Format(time.RFC3339), s.writes)
}

// expire waits until every lease has run out.
func (s *story) expire() {
	s.retry(func(ctx context.Context) error {
		leases, err := s.client().Leases(ctx)
		if err == nil && len(leases.Leases) > 0 {
			err = errors.New("a lease is left")
		}
		return err
	})
	s.record()
}

func (s *story) compact() {
	s.write(3)
	s.past.compacted = s.past.newest - s.random.Int64N(3)
	s.retry(func(ctx context.Context) error {
		if _, err := s.client().Compact(ctx, s.past.compacted); err != nil && !strings.Contains(err.Error(), "has been compacted") {
			return err
		}
		return nil
	})
}

// rotate fills the WAL file with transactions that fail, and so leave the database small.
func (s *story) rotate() {
	filler := strings.Repeat("x", 4_000_000)
	last := func() string { return slices.Max(segmentsOf(s.t, s.members[0].volume)) }
	for before := last(); last() == before; {
		s.retry(func(ctx context.Context) error {
			_, err := s.client().Txn(ctx).If(clientv3.Compare(clientv3.Version("none"), "=", 1)).Then(clientv3.OpPut("none", filler)).Commit()
			return err
		})
	}
	s.write(5)
}

// restart changes the leader, and has the old WAL files purged.
func (s *story) restart() {
	s.write(12) // A WAL file can go only once a Raft snapshot has followed it.
	s.stop(s.members...)
	s.start(s.members...)
	s.retry(func(context.Context) error {
		if slices.ContainsFunc(s.members, func(m *member) bool { return len(segmentsOf(s.t, m.volume)) > 2 }) {
			return errors.New("the WAL files are not purged")
		}
		return nil
	})
}

func (s *story) backUp() {
	s.expire()
	leader, status := s.settle()
	path := filepath.Join(s.t.TempDir(), "backup.db")
	stream, err := leader.client.Snapshot(s.ctx)
	must(s.t, err)
	must(s.t, errors.Join(save(path, stream), stream.Close()))
	s.past.copies = append(s.past.copies, keptCopy{compacted: s.past.compacted, revision: s.past.newest, index: status.RaftIndex})
	s.backups = append(s.backups, timeline.Backup{
		Name: fmt.Sprint("backup-", len(s.backups)),
		Time: s.now,
		Open: func(ctx context.Context) (*embedded.Etcd, error) {
			file, err := os.Open(path)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			return embedded.OpenFile(ctx, file)
		},
	})
}

func (s *story) takeSet(name string) takenSet {
	s.write(2)
	s.expire()
	_, status := s.settle()
	return s.keepSet(name, status.RaftIndex, s.copyVolumes())
}

func (s *story) keepSet(name string, index uint64, volumes map[string]string) takenSet {
	set := takenSet{Set: timeline.Set{Name: name, Time: s.now, Quorum: 2, Volumes: []string{s.volumes}}, volumes: volumes}
	kept := keptCopy{compacted: s.past.compacted, revision: s.past.newest, index: index, logStart: index}
	for _, member := range memberNames {
		set.Members = append(set.Members, disk.OnVolume(os.DirFS(volumes[member]), "main", member))
		kept.logStart = min(kept.logStart, max(1, firstIndexOf(s.t, volumes[member])))
	}
	s.past.copies = append(s.past.copies, kept)
	set.past = s.past.clone()
	s.sets = append(s.sets, set)
	return set
}

// takeSetWithLostTail takes a set whose most advanced member holds a write that a later leader overwrites.
func (s *story) takeSetWithLostTail(name string) {
	s.write(2)
	s.expire()
	leader, status := s.settle()
	followers := slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return m == leader })
	s.stop(followers...)
	ctx, cancel := context.WithTimeout(s.ctx, 300*time.Millisecond)
	_, _ = leader.client.Put(ctx, "/registry/configmaps/never/acknowledged", s.value(s.now))
	cancel()
	s.stop(leader)
	volumes := map[string]string{}
	for _, m := range s.members {
		volumes[m.name] = copyVolume(s.t, m.volume)
	}
	s.keepSet(name, status.RaftIndex, volumes)
	s.start(followers...)
	s.write(3)
	s.start(leader)
}

// restore puts the cluster on new volumes, made from a set.
func (s *story) restore(set takenSet, volumes string) {
	s.stop(s.members...)
	for _, m := range s.members {
		m.volume = copyVolume(s.t, set.volumes[m.name])
	}
	s.past, s.volumes = set.past.clone(), volumes
	s.now = s.now.Add(time.Minute)
	s.start(s.members...)
}

// copies returns what there was when a set had been taken.
func (s *story) copies(named takenSet) timeline.Copies {
	c := timeline.Copies{Backups: func() []timeline.Backup { return s.backups }, Step: logTo(s.t)}
	for _, set := range slices.Backward(s.sets) {
		if !set.Time.After(named.Time) {
			c.Sets = append(c.Sets, set.Set)
		}
	}
	return c
}
