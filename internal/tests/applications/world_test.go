package applications

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

// world is one master and two workers in one zone.
type world struct {
	*fixture.Cluster
	// disks holds the id of each claim's disk.
	disks map[string]string
}

// play runs a story, in which lifeboat may never delete a disk or force one off its worker.
func play(t *testing.T, story func(*world)) {
	t.Helper()
	fixture.Run(t, sandbox.Spec{Masters: 1, Etcd: []string{"main"}}, func(c *fixture.Cluster) {
		w := &world{c, map[string]string{}}
		story(w)
		for claim, id := range w.disks {
			for _, call := range c.Account.Calls() {
				if call.Params["VolumeId"] == id && (call.Action == "DeleteVolume" || call.Params["Force"] == "true") {
					t.Errorf("%s for the disk of %s: %v", call.Action, claim, call.Params)
				}
			}
		}
	})
}

func (w *world) claim(name string) string {
	id, err := w.AddClaim(w.T.Context(), "shop", name)
	w.Must(err)
	w.disks[name] = id
	return id
}

func (w *world) unclaim(name string) { w.Must(w.DeleteClaim(w.T.Context(), "shop", name)) }

func (w *world) move(disk, instance string) { w.Must(w.MoveDisk(w.T.Context(), disk, instance)) }

// take returns the id of a new set, which is a minute from anything else.
func (w *world) take() string {
	time.Sleep(time.Minute)
	defer time.Sleep(time.Minute)
	return w.Take().ID
}

func (w *world) store() engine.Store {
	store, err := w.Store(w.T.Context(), "main")
	w.Must(err)
	return store
}

// putJSON stores an object of a kind that the sandbox's API cannot write.
func (w *world) putJSON(key, format string, args ...any) {
	_, err := w.store().Apply(w.T.Context(), engine.Change{Key: key, Value: fmt.Appendf(nil, format, args...)})
	w.Must(err)
}

func (w *world) disk(id string) fakeaws.Volume {
	v, _ := w.EC2.Volumes.Get(id)
	return v
}

// attachments returns the names of the VolumeAttachments.
func (w *world) attachments() (names []string) {
	objects, _, err := standin.Attachments.List(w.T.Context(), w.store(), "")
	w.Must(err)
	for _, o := range objects {
		names = append(names, o.GetName())
	}
	return names
}

// calls counts the calls of an action that name a disk.
func (w *world) calls(action, disk string) (n int) {
	for _, call := range w.Account.Calls() {
		if call.Action == action && call.Params["VolumeId"] == disk && call.Mutating {
			n++
		}
	}
	return n
}

// restoreTroubled restores a set, which must bring etcd back and fail for the disks. It returns the failures.
func (w *world) restoreTroubled(options restore.Options) (details string) {
	w.T.Helper()
	result, err := w.Restore(options)
	if !errors.Is(err, volumes.ErrUnhealthy) || result == nil || result.State != restore.Verified {
		w.T.Fatalf("got %+v, %v", result, err)
	}
	for _, c := range result.Checks {
		if c.ID == "workloads" && c.Status == "fail" {
			details += c.Detail + "\n"
		}
	}
	return details
}

func (w *world) says(text string, parts ...string) {
	w.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.T.Errorf("no %q in:\n%s", part, text)
		}
	}
}

func equal[T any](w *world, got, want T) {
	w.T.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		w.T.Errorf("(-want +got)\n%s", diff)
	}
}

// workloads returns what verify says of each disk.
func (w *world) workloads() map[string]string {
	checks, _ := restore.Verify(w.T.Context(), w.Target, w.Access(), 0)
	statuses := map[string]string{}
	for _, c := range checks {
		if c.ID == "workloads" {
			statuses[c.Resource] = c.Status
		}
	}
	return statuses
}

// beforeVolumesAreListed calls hangUp for each list of PersistentVolumes from the next restore's new masters.
func (w *world) beforeVolumesAreListed(hangUp func() bool) {
	old := w.Instances(w.MasterGroups[0])[0].ID
	w.HangUp(func(r *http.Request) bool {
		master, _ := w.EC2.Instances.Get(old)
		return r.URL.Path == "/api/v1/persistentvolumes" && master.State != "running" && hangUp()
	})
}
