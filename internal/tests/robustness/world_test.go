package robustness

import (
	"cmp"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// dataKey holds, in every etcd cluster, the goal that the data belongs to.
const dataKey = "/robustness"

// scenario is a cluster and the account that it lives in.
type scenario struct {
	Spec sandbox.Spec
	AWS  fakeaws.Settings
	// Boot is how long a master takes to look for its volumes; zero means a second.
	Boot time.Duration
	// Order is the order in which masters boot. The default is the worst one:
	// that of their snapshots, oldest first.
	Order  []string
	Mishap mishap
	// Rebuild makes a restore one of etcd-manager's backup, which holds the same data as the set.
	Rebuild bool
	// Disks gives the cluster claims, whose disks are deleted or moved after the set.
	Disks bool
	// StillMounted keeps the moved disk in use, so a restore must leave it where it is and say so.
	StillMounted bool
}

var (
	ordinary = scenario{Spec: sandbox.Spec{Workers: -1, Tags: map[string]string{"team": "platform"}, OpenAttachPolicy: true}}
	fullTags = scenario{Spec: sandbox.Spec{Workers: -1, FillTags: true, OpenAttachPolicy: true}}
)

// world is a scenario in play: a cluster with a set, writes made since, and a recorder.
type world struct {
	*sandboxtest.Cluster
	*recorder
	findings
	t        *testing.T
	scenario scenario

	set *snapshot.Set
	// selector is how the operator names the set.
	selector string
	// tags holds each member's tags when the set was taken, and old the volume
	// that it ran on when the recording began.
	tags map[string]fakeaws.Tags
	old  map[string]string
	// start is the state when the recording began.
	start     *state
	snapshots []fakeaws.Snapshot
	// foreign holds the ids and names of the neighbours' resources.
	foreign map[string]bool
	// disks holds the id of each claim's disk.
	disks map[string]string
}

// play runs story in a new world on a fake clock, and validates the record and
// the cluster against the goal that story returns.
func play(t *testing.T, s scenario, story func(*world) goal) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, s)
		want := story(w)
		w.checkCluster(want)
		w.checkDisks(want)
		w.checkRecord()
		if err := w.err(); err != nil {
			t.Fatalf("%v\n\n%s", err, w.transcript())
		}
	})
}

func newWorld(t *testing.T, s scenario) *world {
	kind := s.AWS
	kind.Unkindness, kind.NoLog = fakeaws.Unkindness{}, true
	w := &world{
		Cluster: sandboxtest.NewWith(t, sandbox.Options{AWS: kind}, s.Spec), t: t, scenario: s,
		selector: snapshot.Latest, tags: map[string]fakeaws.Tags{}, old: map[string]string{}, foreign: map[string]bool{},
		disks: map[string]string{},
	}
	w.addNeighbours()
	w.addDisks()
	w.write(restored)
	w.SetWriteLoad(true)
	w.set = w.take(cluster)
	if s.Rebuild {
		w.selector = "etcd-manager:latest"
		if _, err := w.Backup(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	w.disturbDisks()
	w.write(original)
	for _, v := range w.Volumes() {
		w.tags[membership(v.Tags)] = v.Tags
	}
	time.Sleep(time.Minute)
	s.Mishap.cause(w)
	for _, m := range w.Members(t.Context()) {
		w.old[m.Etcd+"/"+m.Name] = m.VolumeID
	}
	if s.Order == nil {
		s.Order = w.Spec().Members
	}
	w.SetBootOrder(s.Order...)
	w.SetBoot(sandbox.Boot{Delay: cmp.Or(s.Boot, time.Second)})
	time.Sleep(time.Minute)
	w.Account.Configure(func(settings *fakeaws.Settings) { settings.Unkindness = s.AWS.Unkindness })
	w.recorder = record(w.Sandbox)
	w.start, w.snapshots = w.state(), w.EC2.Snapshots.All()
	return w
}

// addNeighbours adds clusters whose names have ours as a prefix and as a suffix.
func (w *world) addNeighbours() {
	for _, name := range []string{cluster + ".eu", "eu." + cluster} {
		neighbour := w.Neighbour(sandbox.Spec{Name: name, Masters: 1, Workers: -1, Etcd: []string{"main"}})
		for _, v := range neighbour.Volumes() {
			w.foreign[v.ID] = true
		}
		for _, g := range neighbour.MasterGroups {
			w.foreign[g.Name] = true
		}
	}
}

// take takes a set before the recording begins.
func (w *world) take(name string) *snapshot.Set {
	set, err := snapshot.Take(w.t.Context(), volumes.Cluster{Name: name, AWS: w.Config(), State: sandbox.StateStore}, snapshot.TakeOptions{})
	if err != nil {
		w.t.Fatal(err)
	}
	return set
}

func (w *world) write(data goal) {
	for _, etcd := range w.Spec().Etcd {
		store, err := w.Store(w.t.Context(), etcd)
		if err == nil {
			_, err = store.Apply(w.t.Context(), engine.Change{Key: dataKey, Value: []byte(data)})
		}
		if err != nil {
			w.t.Fatal(err)
		}
	}
}

// members returns the roster, as "main/a".
func (w *world) members() []string { return slices.Sorted(maps.Keys(w.tags)) }

// unkind reports whether AWS fails calls or answers them from the past.
func (w *world) unkind() bool {
	u := w.scenario.AWS.Unkindness
	return u.Throttle+u.LostReply+u.StaleRead+u.TagConflict+u.S3Conflict > 0
}

// staleness is how long a change can stay unseen.
func (w *world) staleness() time.Duration { return w.scenario.AWS.Unkindness.StaleBound }
