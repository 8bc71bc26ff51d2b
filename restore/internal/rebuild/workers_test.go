package rebuild_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func TestAfterARebuildOnlyTheWorkersWithNoNodeAreReplaced(t *testing.T) {
	modelled(t, sandbox.Spec{Masters: 1, Workers: 1, Etcd: []string{"main"}}, func(t *testing.T, f *fixture) {
		backup, older := f.backUp(), f.Instances(f.WorkerGroup)[0].ID
		f.EC2.Groups.Edit(f.WorkerGroup.Name, func(g *fakeaws.Group) { g.Max, g.Desired = 2, 2 })
		time.Sleep(2 * time.Minute)
		newer := slices.DeleteFunc(f.Instances(f.WorkerGroup), func(i fakeaws.Instance) bool { return i.ID == older })[0].ID

		task := f.mustRebuild(backup, f.options()).Tasks[0]
		if task.ID != "workers" || len(task.Commands) != 1 || !strings.HasPrefix(task.Commands[0], "kops delete instance "+newer) {
			t.Errorf("worker %s is newer than the backup, and the task is %+v", newer, task)
		}
	})
}

func TestAKeptWorkersLeaseStaysOutOfMainIfLeasesHaveTheirOwnEtcd(t *testing.T) {
	for want, etcds := range [][]string{{"main", "leases"}, {"main"}} {
		modelled(t, sandbox.Spec{Masters: 1, Workers: 1, Etcd: etcds}, func(t *testing.T, f *fixture) {
			const leases = "/registry/leases/kube-node-lease/"
			backup := f.backUp()
			time.Sleep(time.Minute)
			f.must(f.Replace(t.Context(), []sandbox.Group{f.WorkerGroup}, nil))
			f.MustBeHealthy()
			node := f.Workers()[0].ID
			store, err := f.Store(t.Context(), etcds[len(etcds)-1])
			f.must(err)
			lease := `{"kind":"Lease","apiVersion":"coordination.k8s.io/v1","metadata":{"name":"` + node + `","namespace":"kube-node-lease"}}`
			_, err = store.Apply(t.Context(), engine.Change{Key: leases + node, Value: []byte(lease)})
			f.must(err)

			f.mustRebuild(backup, f.options())
			store, err = f.Store(t.Context(), "main")
			f.must(err)
			found, _, err := store.List(t.Context(), leases)
			if f.must(err); len(found) != want {
				t.Errorf("with %v, main has %d Leases", etcds, len(found))
			}
		})
	}
}
