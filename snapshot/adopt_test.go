package snapshot_test

import (
	"fmt"
	"maps"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

var members = []string{"main/c", "main/a", "main/b", "events/a", "events/b", "events/c"}

// byHand snapshots a member as another tool would, with the volume's tags or with none.
func (f *fixture) byHand(member string, tagged bool) string {
	v := f.volume(member)
	reply, err := cloud.EC2(f.Config()).CreateSnapshot(f.t.Context(), &ec2.CreateSnapshotInput{VolumeId: &v.ID})
	f.must(err)
	f.EC2.Snapshots.Edit(*reply.SnapshotId, func(s *fakeaws.Snapshot) {
		if tagged {
			maps.Copy(s.Tags, v.Tags)
			s.Tags["aws:dlm:lifecycle-policy-id"], s.Tags["dlm:managed"] = "policy-1", "true"
		}
	})
	return *reply.SnapshotId
}

func (f *fixture) allByHand(tagged bool, gap time.Duration) (ids []string) {
	for _, member := range members {
		ids = append(ids, f.byHand(member, tagged))
		time.Sleep(gap)
	}
	return ids
}

func (f *fixture) deleteVolumes() {
	for _, v := range f.Volumes() {
		f.EC2.Volumes.Delete(v.ID)
	}
}

func (f *fixture) prepareAdopt(options snapshot.AdoptOptions) *snapshot.AdoptPlan {
	f.t.Helper()
	plan, err := snapshot.PrepareAdopt(f.t.Context(), f.cluster, options)
	f.must(err)
	return plan
}

func TestAdoptFindsMembers(t *testing.T) {
	for name, test := range map[string]struct {
		tagged  bool
		then    func(*fixture, []string) map[string]volumes.Member
		warning string
	}{
		"from live volumes": {then: func(*fixture, []string) map[string]volumes.Member { return nil }},
		"from retired volumes": {then: func(f *fixture, _ []string) map[string]volumes.Member {
			f.retire(&journal.Journal{ID: "restore-1"})
			return nil
		}},
		"from copied tags": {tagged: true, warning: "no volume of member main/a is left", then: func(f *fixture, _ []string) map[string]volumes.Member {
			f.deleteVolumes()
			f.cluster.State = ""
			return nil
		}},
		"from assignments": {warning: "taken to be all of them", then: func(f *fixture, ids []string) map[string]volumes.Member {
			f.deleteVolumes()
			f.cluster.State = ""
			assigned := map[string]volumes.Member{}
			for i, member := range members {
				assigned[ids[i]] = volumes.Member{Etcd: member[:len(member)-2], Name: member[len(member)-1:]}
			}
			return assigned
		}},
	} {
		t.Run(name, func(t *testing.T) {
			usual(t, func(t *testing.T, f *fixture) {
				begun, source := time.Now(), f.volume("main/a")
				ids := f.allByHand(test.tagged, time.Second)
				options := snapshot.AdoptOptions{Snapshots: ids, Members: test.then(f, ids), Label: "dlm"}
				f.Account.ClearCalls()
				plan := f.prepareAdopt(options)
				f.wantNoChange()
				contains(t, fmt.Sprint(plan.Warnings()), test.warning)
				set, err := plan.Execute(t.Context())
				f.must(err)
				same(t, "listed", f.choose("dlm").Set, plan.Set())
				same(t, "set", []any{set.State, set.Adopted, set.Time.Equal(begun)}, []any{snapshot.Complete, true, true})
				a := set.Snapshots[0]
				same(t, "main/a", []any{a.SnapshotID, a.Order, a.VolumeID, a.Tags["k8s.io/etcd/main"], a.Tags["dlm:managed"]}, []any{ids[1], 2, source.ID, "a/a,b,c", ""})
				if test.warning == "" {
					same(t, "warnings", plan.Warnings(), nil)
					same(t, "volume", []any{a.Shape.Zone, a.Shape.KMSKey, a.Tags}, []any{source.Zone, source.KMSKey, map[string]string(source.Tags)})
				}
			})
		})
	}
}

func TestAdoptedSnapshotsAreNeverDeletedAndStandInForNone(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		own := f.take()
		plan := f.prepareAdopt(snapshot.AdoptOptions{Snapshots: f.allByHand(true, time.Minute)})
		contains(t, fmt.Sprint(plan.Warnings()), "taken over 5m0s")
		adopted, err := plan.Execute(t.Context())
		f.must(err)
		partial := f.prepareAdopt(snapshot.AdoptOptions{Snapshots: []string{f.byHand("main/a", false)}})
		contains(t, fmt.Sprint(partial.Warnings()), "it lacks main/b")
		_, err = partial.Execute(t.Context())
		f.must(err)
		time.Sleep(2 * day)
		same(t, "removed", f.prune(keepOne), nil)
		f.take()
		same(t, "removed", f.prune(keepOne), setIDs(own))
		same(t, "a copy is lifeboat's own", f.copy(adopted, snapshot.CopyOptions{Region: elsewhere}).Adopted, false)
	})
}

func TestInterruptedAdoptionCanBeRepeated(t *testing.T) {
	usual(t, func(t *testing.T, f *fixture) {
		options := snapshot.AdoptOptions{Snapshots: f.allByHand(false, 0)}
		f.Account.Inject(fakeaws.Fault{Action: "CreateTags", Skip: 3, Times: 1, Code: "UnauthorizedOperation"})
		_, err := f.prepareAdopt(options).Execute(t.Context())
		fails(t, err, nil, "same command again")
		same(t, "state", f.list()[0].State, snapshot.Partial)
		set, err := f.prepareAdopt(options).Execute(t.Context())
		f.must(err)
		same(t, "listed", f.list(), []*snapshot.Set{set})
		same(t, "state", set.State, snapshot.Complete)
	})
}

func TestAdoptRefuses(t *testing.T) {
	modelled(t, fakeaws.Settings{SnapshotInterval: -1}, sandbox.Spec{FillTags: true}, func(t *testing.T, f *fixture) {
		neighbour := over(t, f.Neighbour(sandbox.Spec{Name: "x." + f.Name}))
		a, bare, ours := f.byHand("main/a", false), f.EC2.Snapshots.Add(fakeaws.Snapshot{}).ID, f.take()
		assign := func(id, name string) snapshot.AdoptOptions {
			return snapshot.AdoptOptions{Members: map[string]volumes.Member{id: {Etcd: "main", Name: name}}}
		}
		named := func(ids ...string) snapshot.AdoptOptions { return snapshot.AdoptOptions{Snapshots: ids} }
		tests := []struct {
			options snapshot.AdoptOptions
			kind    error
			text    string
		}{
			{named(), volumes.ErrUsage, "no snapshot is named"},
			{named("vol-0123"), volumes.ErrUsage, "not the id of a snapshot"},
			{assign(bare, "a,b"), volumes.ErrUsage, "is not a member"},
			{named(a, "snap-0123"), volumes.ErrRefused, "has no snapshot snap-0123"},
			{named(f.EC2.Snapshots.Add(fakeaws.Snapshot{Owner: "999999999999"}).ID), volumes.ErrRefused, "another account"},
			{named(f.EC2.Snapshots.Add(fakeaws.Snapshot{State: "error"}).ID), volumes.ErrRefused, "is error"},
			{named(bare), volumes.ErrRefused, "adopt main/a=" + bare},
			{named(a, f.byHand("main/a", false)), volumes.ErrRefused, "both of member main/a"},
			{assign(a, "b"), volumes.ErrRefused, "never be given to another"},
			{assign(bare, "z"), volumes.ErrRefused, "has no member main/z"},
			{assign(neighbour.byHand("main/a", false), "a"), volumes.ErrRefused, "is of cluster x."},
			{named(neighbour.byHand("main/b", true)), volumes.ErrRefused, "is of cluster x."},
			{named(ours.Snapshots[0].SnapshotID), volumes.ErrRefused, ours.ID},
			{named(f.byHand("main/c", true)), volumes.ErrRefused, "no room"},
		}
		f.Account.ClearCalls()
		for _, test := range tests {
			_, err := snapshot.PrepareAdopt(t.Context(), f.cluster, test.options)
			fails(t, err, test.kind, test.text)
		}
		f.wantNoChange()
	})
}
