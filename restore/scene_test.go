package restore_test

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// scene is a cluster whose value "data" was "saved" when its set was taken
// under load, and is "later" now.
type scene struct {
	*sandboxtest.Cluster
	t      *testing.T
	target volumes.Cluster
	set    *snapshot.Set
	// old holds each member's volume as it was then.
	old map[string]fakeaws.Volume

	mu     sync.Mutex
	events []volumes.Event
}

// play runs a test on a simulated clock.
func play(t *testing.T, spec sandbox.Spec, test func(*scene)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		s := &scene{Cluster: sandboxtest.New(t, spec), t: t}
		s.target = volumes.Cluster{Name: s.Name, AWS: s.Config(), State: sandbox.StateStore, Progress: func(e volumes.Event) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.events = append(s.events, e)
		}}
		s.MustPut("data", "saved")
		s.SetWriteLoad(true)
		s.set = s.take()
		s.SetWriteLoad(false)
		s.MustPut("data", "later")
		s.old = s.live()
		test(s)
	})
}

func (s *scene) take() *snapshot.Set {
	s.t.Helper()
	set, err := snapshot.Take(s.t.Context(), s.target, snapshot.TakeOptions{})
	s.must(err)
	return set
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// live returns the volumes that a master would mount, by "main/a".
func (s *scene) live() map[string]fakeaws.Volume {
	found := map[string]fakeaws.Volume{}
	for _, v := range s.Volumes() {
		for key, value := range v.Tags {
			if etcd, ok := strings.CutPrefix(key, "k8s.io/etcd/"); ok {
				member, _, _ := strings.Cut(value, "/")
				found[etcd+"/"+member] = v
			}
		}
	}
	return found
}

func (s *scene) options(o restore.Options) restore.Options {
	if o.Set == "" {
		o.Set = s.set.ID
	}
	o.Rebuild = cmp.Or(o.Rebuild, new(false)) // modelled snapshots have no blocks
	o.Access.Kubeconfig, o.Access.Dial = s.KubeconfigPath(), s.Dial
	return o
}

func (s *scene) prepare(o restore.Options) *restore.Plan {
	s.t.Helper()
	plan, err := restore.Prepare(s.t.Context(), s.target, s.options(o))
	s.must(err)
	return plan
}

func (s *scene) restore(o restore.Options) (*restore.Result, error) {
	s.t.Helper()
	return s.prepare(o).Execute(s.t.Context())
}

func (s *scene) mustRestore(o restore.Options) *restore.Result {
	s.t.Helper()
	result, err := s.restore(o)
	s.must(err)
	s.holds("saved")
	return result
}

func (s *scene) rollback(to string) (*restore.Result, error) {
	plan, err := restore.PrepareRollback(s.t.Context(), s.target, to, s.options(restore.Options{}))
	if err != nil {
		return nil, err
	}
	return plan.Execute(s.t.Context())
}

func (s *scene) mustRollBack(to string) *restore.Result {
	s.t.Helper()
	result, err := s.rollback(to)
	s.must(err)
	return result
}

// holds asserts that the cluster is healthy now, with this data and no duplicate.
func (s *scene) holds(data string) {
	s.t.Helper()
	s.must(s.Healthy(s.t.Context()))
	if got := s.MustGet("data"); got != data {
		s.t.Errorf("the cluster holds %q, want %q", got, data)
	}
	if duplicates := s.Duplicates(); len(duplicates) > 0 {
		s.t.Errorf("duplicates: %v", duplicates)
	}
}

// replacedAlike asserts that each member has a new volume just like its old one.
func (s *scene) replacedAlike() {
	s.t.Helper()
	now := s.live()
	for member, old := range s.old {
		v := now[member]
		if v.ID == old.ID || v.ID == "" {
			s.t.Errorf("%s has volume %q, and had %s", member, v.ID, old.ID)
		}
		if !maps.Equal(v.Tags, old.Tags) {
			s.t.Errorf("%s has tags %v, want %v", member, v.Tags, old.Tags)
		}
		if v.Zone != old.Zone || v.Type != old.Type || v.Size != old.Size || v.Iops != old.Iops ||
			v.Throughput != old.Throughput || v.Encrypted != old.Encrypted || v.KMSKey != old.KMSKey {
			s.t.Errorf("%s is %+v, want it like %+v", member, v, old)
		}
	}
}

// lose deletes volumes while no master holds them.
func (s *scene) lose(members ...string) {
	s.t.Helper()
	s.must(s.Replace(s.t.Context(), s.MasterGroups, func() error {
		for _, member := range members {
			s.EC2.Volumes.Delete(s.old[member].ID)
		}
		return nil
	}))
}

func (s *scene) everyMember() []string { return slices.Sorted(maps.Keys(s.old)) }

func (s *scene) snapshotOf(member string) string {
	i := slices.IndexFunc(s.set.Snapshots, func(snap snapshot.Snapshot) bool { return snap.String() == member })
	return s.set.Snapshots[i].SnapshotID
}

func (s *scene) master(i int) fakeaws.Instance { return s.Instances(s.MasterGroups[i])[0] }

func (s *scene) editGroup(i int, edit func(*fakeaws.Group)) {
	s.EC2.Groups.Edit(s.MasterGroups[i].Name, edit)
}

func (s *scene) scaleToZero() {
	for i := range s.MasterGroups {
		s.editGroup(i, func(g *fakeaws.Group) { g.Min, g.Max, g.Desired = 0, 0, 0 })
	}
	time.Sleep(10 * time.Minute)
}

func (s *scene) deleteManifests() {
	objects := s.Account.Objects(sandbox.Bucket, "lifeboat/")
	if len(objects) == 0 {
		s.t.Fatal("there is no manifest to delete")
	}
	for _, object := range objects {
		s.Account.DeleteObject(sandbox.Bucket, object.Key)
	}
}

// changes returns the changing calls since the log was cleared.
func (s *scene) changes() []fakeaws.Call {
	return slices.DeleteFunc(s.Account.Calls(), func(c fakeaws.Call) bool { return !c.Mutating })
}

func (s *scene) warned(text string) {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.ContainsFunc(s.events, func(e volumes.Event) bool { return e.Warning && strings.Contains(e.Message, text) }) {
		s.t.Errorf("no warning says %q", text)
	}
}

func (s *scene) fails(err, kind error, text string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		s.t.Fatalf("error %v, want one that says %q", err, text)
	}
	for _, k := range []error{volumes.ErrUsage, volumes.ErrRefused, volumes.ErrLocked, volumes.ErrUnhealthy} {
		if errors.Is(err, k) != errors.Is(kind, k) {
			s.t.Errorf("error %q: is %q = %t", err, k, errors.Is(err, k))
		}
	}
	var advised interface{ NextStep() string }
	if !errors.As(err, &advised) || advised.NextStep() == "" {
		s.t.Errorf("error %q has no next step", err)
	}
}

// finding returns the check with this id and status whose detail says text.
func (s *scene) finding(checks []restore.Check, id, status, text string) restore.Check {
	s.t.Helper()
	for _, c := range checks {
		if c.ID == id && c.Status == status && strings.Contains(c.Detail, text) {
			return c
		}
	}
	s.t.Fatalf("no %s check %s says %q: %+v", status, id, text, checks)
	return restore.Check{}
}

// rollWorkers replaces the workers, as the operator must after a run that is no rebuild.
func (s *scene) rollWorkers() {
	s.t.Helper()
	s.must(s.Replace(s.t.Context(), []sandbox.Group{s.WorkerGroup}, nil))
	s.MustBeHealthy()
}
