package snapshot_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestTakeDescribesEveryKindOfCluster(t *testing.T) {
	long := func(letter string) string { return strings.Repeat(letter, 45) }
	for name, spec := range map[string]sandbox.Spec{
		"protokube":          {Kops: sandbox.KopsProtokube},
		"master role":        {Kops: sandbox.KopsMaster},
		"control plane":      {Tags: map[string]string{"team": "a = b, 100%", "empty": ""}},
		"one master":         {Masters: 1, Unencrypted: true, VolumeType: "gp2"},
		"five in two zones":  {Masters: 5, Zones: 2, Launcher: sandbox.MixedInstances},
		"four etcd clusters": {Etcd: []string{"main", "events", "cilium", "leases"}, KMS: true, VolumeType: "io2", Iops: 4000},
		"long names":         {Name: long("x") + "." + long("y") + ".example", Masters: 5, Members: []string{long("a"), long("b"), long("c"), long("d"), long("e")}},
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, fakeaws.Settings{SnapshotTime: time.Minute}, spec, func(t *testing.T, f *fixture) {
				set := f.take()
				same(t, "state", set.State, snapshot.Complete)
				same(t, "snapshots", len(set.Snapshots), f.Spec().Masters*len(f.Spec().Etcd))
				same(t, "warnings", f.warnings, nil)
				for _, one := range set.Snapshots {
					v := f.volume(one.String())
					same(t, "volume", one.VolumeID, v.ID)
					same(t, "tags", one.Tags, v.Tags)
					same(t, "shape", one.Shape, volumes.Shape{Zone: v.Zone, Type: v.Type, SizeGiB: v.Size, IOPS: v.Iops, Throughput: v.Throughput, Encrypted: v.Encrypted, KMSKey: v.KMSKey})
					same(t, "key", one.SnapshotKMSKey, v.KMSKey)
				}
				// The set needs nothing but its own tags.
				for _, v := range f.Volumes() {
					f.EC2.Volumes.Delete(v.ID)
				}
				f.cluster.State = ""
				same(t, "listed", f.list(), []*snapshot.Set{set})
				same(t, "latest", f.choose(snapshot.Latest).Set, set)
			})
		})
	}
}

func TestTakeRecordsVersionsAndManifest(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		set := f.takeWith(snapshot.TakeOptions{Label: " pre-upgrade\r\n", Pin: true})
		state, err := kops.Read(t.Context(), sandbox.StateStore, f.Name, f.Config())
		f.must(err)
		authority, err := state.ClusterCA(t.Context())
		f.must(err)
		same(t, "facts", []any{set.Label, set.Pinned, set.KopsVersion, set.KubernetesVersion, set.Snapshots[0].EtcdVersion, set.CA, set.Verdict},
			[]any{"pre-upgrade", true, string(sandbox.KopsControlPlane), state.Spec.KubernetesVersion, f.Spec().EtcdVersion, authority.Fingerprints()[0], snapshot.Unread})

		m, err := manifest.Load(t.Context(), f.store(), set.ID)
		f.must(err)
		same(t, "spec", m.ClusterSpec, string(state.Config))
		same(t, "size", m.Groups[f.MasterGroups[2].Name].Desired, 1)
		same(t, "launches", []any{len(m.Launches), m.Launches[0].Image}, []any{3, f.ImageID})
		same(t, "tags", m.Tags(volumes.Member{Etcd: "events", Name: "b"}), f.volume("events/b").Tags)
	})
}

func TestSnapshotsCarryNoLiveIdentityAndLeaveRoom(t *testing.T) {
	modelled(t, fakeaws.Settings{}, sandbox.Spec{FillTags: true, Tags: map[string]string{"CostCentre": "42"}}, func(t *testing.T, f *fixture) {
		f.EC2.Volumes.Edit(f.volume("main/a").ID, func(v *fakeaws.Volume) { v.Tags["aws:cloudformation:stack-name"] = "stack" })
		set := f.takeWith(snapshot.TakeOptions{Label: strings.Repeat("語", 100)})
		same(t, "label", set.Label, strings.Repeat("語", 100))
		for _, s := range f.EC2.Snapshots.All() {
			same(t, "tags", len(s.Tags), 46)
			same(t, "cost tag", s.Tags["CostCentre"], "42")
			contains(t, s.Tags["Name"], set.ID)
			for key := range s.Tags {
				if key != "Name" && volumetags.IsIdentity(key, f.Name) || strings.HasPrefix(key, "aws:") {
					t.Errorf("snapshot %s has the tag %s", s.ID, key)
				}
			}
		}
		f.must(snapshot.Pin(t.Context(), f.cluster, set))
		copied, err := snapshot.Copy(t.Context(), f.cluster, set, snapshot.CopyOptions{Region: elsewhere})
		f.must(err)
		same(t, "copy's tags", copied.Snapshots[0].Tags, set.Snapshots[0].Tags)
		m, err := manifest.Load(t.Context(), f.store(), set.ID)
		f.must(err)
		same(t, "manifest's tags", len(m.Tags(set.Roster[1])), 50)
	})
}

func TestNeighboursAreNeverTouched(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		var theirs []*snapshot.Set
		var neighbours []*fixture
		for _, name := range []string{"x." + f.Name, f.Name + ".au"} {
			neighbour := over(t, f.Neighbour(sandbox.Spec{Name: name, Masters: 1}))
			neighbours, theirs = append(neighbours, neighbour), append(theirs, neighbour.take(), neighbour.take())
		}
		before := f.EC2.Snapshots.All()
		f.take()
		ours := f.take()
		same(t, "removed", len(f.prune(snapshot.Rules{Last: 1})), 1)
		f.wantSets(ours)
		neighbours[0].wantSets(theirs[:2]...)
		neighbours[1].wantSets(theirs[2:]...)
		_, err := snapshot.Select(t.Context(), f.cluster, theirs[0].ID, time.Time{})
		fails(t, err, volumes.ErrRefused, "has no set")
		fails(t, snapshot.Pin(t.Context(), f.cluster, theirs[0]), volumes.ErrRefused, "x."+f.Name)
		for _, was := range before {
			is, _ := f.EC2.Snapshots.Get(was.ID)
			same(t, "tags", is.Tags, was.Tags)
		}
		f.cluster.Name = "*"
		f.wantSets()
	})
}

func TestTakeRefusesBadInput(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		f.Account.ClearCalls()
		for _, label := range []string{"latest", "LATEST", "20000101-000000-abcdef", "20000101-000000", "snap-0123456789abcdef0", "--yes", "s3://b/k", "a\nb", "\x1b[31m", "\xff", strings.Repeat("x", 101)} {
			_, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{Label: label})
			fails(t, err, volumes.ErrUsage, "cannot be a label")
		}
		take := func(cluster volumes.Cluster) error {
			set, err := snapshot.Take(t.Context(), cluster, snapshot.TakeOptions{})
			same(t, "set", set, nil)
			return err
		}
		fails(t, take(volumes.Cluster{AWS: f.Config()}), volumes.ErrUsage, "--name")
		fails(t, take(volumes.Cluster{Name: "typo.example.com", AWS: f.Config()}), volumes.ErrRefused, f.Name)
		fails(t, take(f.away().cluster), volumes.ErrRefused, "--region "+sandbox.Region)
		f.wantNoChange()
	})
}

func TestTakeChoosesAmongDuplicates(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		held := f.volume("main/b")
		twin := f.EC2.Volumes.Add(fakeaws.Volume{Zone: held.Zone, Tags: maps.Clone(held.Tags), Created: held.Created.Add(-day)})
		f.must(f.EC2.Attach(twin.ID, f.Instances(f.WorkerGroup)[1].ID, "/dev/xvdz"))
		same(t, "volume", f.take().Snapshots[1].VolumeID, held.ID)
		f.wantWarning("taking " + held.ID)

		f.EC2.Volumes.Edit(held.ID, func(v *fakeaws.Volume) {
			v.Attachment, v.State, v.Zone = fakeaws.Attachment{}, "available", sandbox.Region+"f"
		})
		set, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
		fails(t, err, nil, "partial", "main/b")
		same(t, "missing", set.Missing(), []volumes.Member{{Etcd: "main", Name: "b"}})
	})
}

func TestTakeSavesTheOtherMembers(t *testing.T) {
	for name, test := range map[string]struct {
		cause func(*fixture)
		state snapshot.State
		text  string
	}{
		"a volume is gone": {func(f *fixture) { f.EC2.Volumes.Delete(f.volume("main/a").ID) }, snapshot.Partial, "main/a"},
		"a snapshot fails": {func(f *fixture) {
			f.EC2.Volumes.Edit(f.volume("main/a").ID, func(v *fakeaws.Volume) { v.SnapshotFailure = "the key is disabled" })
		}, snapshot.Failed, "the key is disabled"},
		"a request is refused": {func(f *fixture) {
			f.Account.Inject(fakeaws.Fault{Action: "CreateSnapshot", Times: 1, Code: "ConcurrentSnapshotLimitExceeded"})
		}, snapshot.Partial, "too many snapshots"},
	} {
		t.Run(name, func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				good := f.take()
				test.cause(f)
				set, err := snapshot.Take(t.Context(), f.cluster, snapshot.TakeOptions{})
				fails(t, err, nil, test.text)
				same(t, "state", []any{set.State, f.list()[0].State, len(set.Roster)}, []any{test.state, test.state, 6})
				for _, one := range set.Snapshots[len(set.Snapshots)-5:] {
					same(t, one.String(), one.State, "completed")
				}
				latest := f.choose(snapshot.Latest)
				same(t, "latest", latest.Set.ID, good.ID)
				contains(t, fmt.Sprint(latest.Skipped), set.ID)
			})
		})
	}
}

func TestTakeDoesWithoutTheStore(t *testing.T) {
	for name, test := range map[string]struct {
		cause   func(*fixture)
		warning string
	}{
		"unnamed":    {func(f *fixture) { f.cluster.State = "" }, "neither --state nor --store"},
		"no bucket":  {func(f *fixture) { f.cluster.Store = "s3://typo" }, "has no manifest"},
		"unwritable": {func(f *fixture) { f.Account.Deny("", "s3:PutObject") }, "has no manifest"},
		"unreadable": {func(f *fixture) { f.Account.Deny("", "s3:*") }, "the journals were not read"},
		"silent":     {func(f *fixture) { f.Account.Inject(fakeaws.Fault{Action: "PutObject", Hang: true}) }, "has no manifest"},
		"no groups":  {func(f *fixture) { f.Account.Deny("", "autoscaling:*") }, "what the masters launch"},
	} {
		t.Run(name, func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				test.cause(f)
				set := f.take()
				f.wantWarning(test.warning)
				same(t, "latest", f.choose(snapshot.Latest).Set.ID, set.ID)
			})
		})
	}
}

func TestSetTakenDuringARestoreIsPassedOver(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		good := f.take()
		run := f.begin(&journal.Journal{Kind: journal.Restore, Set: good.ID, SetTime: good.Time}, journal.Stop)
		during := f.take()
		same(t, "during", during.During, run.ID)
		f.wantWarning(run.ID + " is unfinished")
		same(t, "latest", f.choose(snapshot.Latest).Set.ID, good.ID)
	})
}

func TestHalfSwappedVolumesShowARestoreWithoutItsJournal(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		mark := volumetags.Mark{Run: "restore-7", Etcd: "main", Member: "a"}
		f.EC2.Volumes.Add(fakeaws.Volume{Tags: volumetags.Staged(nil, f.Name, "s3://other", mark)})
		same(t, "staged only, as in a drill", f.take().During, "")
		f.EC2.Volumes.Add(fakeaws.Volume{Tags: volumetags.Retired(f.volume("main/a").Tags, f.Name, mark)})
		same(t, "staged and retired", f.take().During, "restore-7")
	})
}
