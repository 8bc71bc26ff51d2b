package rebuild_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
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
