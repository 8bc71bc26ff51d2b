package drill_test

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
)

// scene is a cluster, and the drill that a test will hold on it.
type scene struct {
	*fixture.Cluster
	options drill.Options
}

func sceneOf(t *testing.T, c *sandboxtest.Cluster) *scene {
	s := &scene{Cluster: fixture.Of(t, c)}
	access := restore.Access{Kubeconfig: c.KubeconfigPath(), Dial: c.Dial}
	s.options = drill.Options{Version: "v1.2.3", Restore: restore.Options{Rebuild: new(false), Access: access}}
	return s
}

// modelled runs a test on a clock of its own, against a cluster whose snapshots cannot be read.
func modelled(t *testing.T, spec sandbox.Spec, test func(*testing.T, *scene)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, sceneOf(t, sandboxtest.New(t, spec))) })
}

// drill holds the drill, and checks its verdict and that the error agrees with it.
func (s *scene) drill(verdict string) *drill.Record {
	s.T.Helper()
	record, err := drill.Run(s.T.Context(), s.Target, s.options)
	kind := map[string]error{drill.Failed: failure.ErrUnhealthy, drill.Refused: failure.ErrRefused}[verdict]
	if record.Verdict != verdict || (err == nil) != (kind == nil) || !errors.Is(failure.Kind(err), kind) {
		s.T.Fatalf("verdict %s, want %s; error of kind %v: %v\n%+v", record.Verdict, verdict, failure.Kind(err), err, notPassed(record))
	}
	return record
}

// wantCheck looks for a check with this id and status whose detail or fix holds text.
func (s *scene) wantCheck(record *drill.Record, id, status, text string) {
	s.T.Helper()
	if !slices.ContainsFunc(record.Checks, func(c drill.Check) bool {
		return c.ID == id && c.Status == status && strings.Contains(c.Detail+" "+c.Fix, text)
	}) {
		s.T.Errorf("no check %s is %s with %q:\n%+v", id, status, text, notPassed(record))
	}
}

func (s *scene) wantText(got, want string) {
	s.T.Helper()
	if !strings.Contains(got, want) {
		s.T.Errorf("%q is not in: %s", want, got)
	}
}

// watchAccount returns a function that fails the test if volumes, snapshots, instances
// or stored files, other than the drills' own, are not as they are now.
func (s *scene) watchAccount() func() {
	look := func() map[string]any {
		things := map[string]any{}
		for _, v := range s.EC2.Volumes.All() {
			things[v.ID] = v
		}
		for _, snap := range s.EC2.Snapshots.All() {
			things[snap.ID] = snap.Tags
		}
		for _, instance := range s.EC2.Instances.All() {
			things[instance.ID] = instance.State
		}
		for _, object := range s.Account.Objects(sandbox.Bucket, "lifeboat/") {
			if !strings.Contains(object.Key, "/drill") {
				things[object.Key] = string(object.Body)
			}
		}
		return things
	}
	before := look()
	return func() {
		s.T.Helper()
		if after := look(); !reflect.DeepEqual(before, after) {
			s.T.Errorf("the account changed:\n%v\n%v", slices.Sorted(maps.Keys(before)), slices.Sorted(maps.Keys(after)))
		}
	}
}

// onFirst calls do before the first call of an action that is no dry run.
func (s *scene) onFirst(action string, do func()) {
	once := make(chan struct{}, 1)
	once <- struct{}{}
	done := make(chan struct{})
	s.Account.Configure(func(settings *fakeaws.Settings) {
		settings.Before = func(call fakeaws.Call) error {
			if call.Action != action || !call.Mutating {
				return nil
			}
			select {
			case <-once:
				defer close(done)
				do()
			case <-done:
			}
			return nil
		}
	})
}

func (s *scene) wantNoChangingCall() {
	s.T.Helper()
	for _, call := range s.Account.Calls() {
		if call.Mutating {
			s.T.Errorf("a changing call was made: %s %v", call.Action, call.Params)
		}
	}
}

func stepNames(record *drill.Record) string {
	var names []string
	for _, step := range record.Steps {
		names = append(names, step.Name)
	}
	return strings.Join(names, ", ")
}

func notPassed(record *drill.Record) []drill.Check {
	return slices.DeleteFunc(slices.Clone(record.Checks), func(c drill.Check) bool { return c.Status == "pass" })
}
