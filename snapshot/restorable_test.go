package snapshot_test

import (
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

func TestSetsOfEveryOriginRestore(t *testing.T) {
	for name, save := range map[string]func(*fixture){
		"copied away and home": func(f *fixture) {
			set := f.take()
			copied := f.copy(set, snapshot.CopyOptions{Region: elsewhere})
			for _, one := range set.Snapshots {
				f.EC2.Snapshots.Delete(one.SnapshotID)
			}
			f.away().copy(copied, snapshot.CopyOptions{Region: sandbox.Region})
		},
		"adopted after the volumes were lost": func(f *fixture) {
			ids := f.allByHand(true, 0)
			f.MustCause("blank-volumes")
			_, err := f.prepareAdopt(snapshot.AdoptOptions{Snapshots: ids}).Execute(f.t.Context())
			f.must(err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, fakeaws.Settings{}, sandbox.Spec{KMS: true, Workers: -1}, func(t *testing.T, f *fixture) {
				f.MustPut("saved", "yes")
				save(f)
				f.MustCause("blank-volumes")
				plan, err := restore.Prepare(t.Context(), f.cluster, restore.Options{Set: snapshot.Latest, Access: restore.Access{Kubeconfig: f.KubeconfigPath(), Dial: f.Dial}})
				f.must(err)
				_, err = plan.Execute(t.Context())
				f.must(err)
				same(t, "value", f.MustGet("saved"), "yes")
				same(t, "key", f.volume("main/a").KMSKey, f.KMSKey)
			})
		})
	}
}
