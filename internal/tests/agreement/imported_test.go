package agreement

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// storeAsFormat2 gives every snapshot the frozen tags of an imported set of format 2, and returns that set's id.
func (w *world) storeAsFormat2() string {
	data, err := os.ReadFile("../../formats/snapshottags/testdata/format2.json")
	w.Must(err)
	var frozen map[string]string
	w.Must(json.Unmarshal(data, &frozen))
	for _, s := range w.EC2.Snapshots.All() {
		tags := maps.Clone(s.Tags)
		maps.DeleteFunc(tags, func(key, _ string) bool { return strings.HasPrefix(key, "lifeboat/") })
		maps.Copy(tags, frozen)
		tags["lifeboat/member"] = s.Tags["lifeboat/member"]
		tags["lifeboat/proof"] = "verdict=sound"
		w.EC2.Snapshots.Edit(s.ID, func(s *fakeaws.Snapshot) {
			s.Tags = tags
			s.Description = "lifeboat set " + tags["lifeboat/set"] + ", member " + tags["lifeboat/member"] + " of " + w.Name
		})
	}
	return frozen["lifeboat/set"]
}

func TestAnImportedSetOfFormat2ListsRestoresAndIsPruned(t *testing.T) {
	spec := sandbox.Spec{Name: "prod.example.com", Masters: 1, Workers: 1, EtcdVersion: "3.6.12"}
	fixture.Run(t, spec, func(c *fixture.Cluster) {
		w := &world{Cluster: c}
		w.MustRestore(restore.Options{Set: w.save(aBackup)})
		w.deleteObjects("lifeboat/") // The snapshots alone must do.
		id := w.storeAsFormat2()

		sets := w.Sets()
		if len(sets) != 1 || sets[0].ID != id || sets[0].State != snapshot.Complete || sets[0].Import == nil || sets[0].Import.Source != "./main.db" {
			w.T.Fatalf("the list is %+v", sets)
		}

		w.write()
		w.MustCause("blank-volumes")
		w.MustRestore(restore.Options{Set: id})
		if w.holds() != 1 {
			w.T.Errorf("the cluster holds write %d", w.holds())
		}

		time.Sleep(30 * 24 * time.Hour)
		w.save(aSet)
		if pruning := w.prune(snapshot.Rules{Last: 1}); !slices.Contains(pruning.Removed, id) {
			w.T.Errorf("prune keeps it: %+v", pruning.Sets)
		}
	})
}
