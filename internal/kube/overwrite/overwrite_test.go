package overwrite_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/kube/overwrite"
)

func parse(t *testing.T, fields string) *object.Object {
	t.Helper()
	o := &object.Object{}
	if err := yaml.Unmarshal([]byte("{"+fields+"}"), &o.Object); err != nil {
		t.Fatal(err)
	}
	return o
}

func TestUndoMergesListsByKey(t *testing.T) {
	const routes = `metadata: {managedFields: [{manager: m, fieldsV1: {"f:routes": {"k:{\"host\":\"a\"}": {}}}}]}, `
	for name, c := range map[string]struct{ old, left, now, want, conflicts string }{
		"a later item stays": {
			"env: [{name: a, value: old}]", "env: [{name: a, value: bad}]", "env: [{name: b}, {name: a, value: bad}]",
			"env: [{name: b}, {name: a, value: old}]", "",
		},
		"an item returns to its place": {
			"env: [{name: a}, {name: b}, {name: c}]", "env: [{name: a}, {name: c}]", "env: [{name: a}, {name: c}, {name: d}]",
			"env: [{name: a}, {name: b}, {name: c}, {name: d}]", "",
		},
		"the order returns": {
			"env: [{name: a}, {name: b}]", "env: [{name: b}, {name: a}]", "env: [{name: b}, {name: a}]", "env: [{name: a}, {name: b}]", "",
		},
		"a new item that was changed stays whole": {
			"x: 1", "x: 1, containers: [{name: a, image: bad}]", "x: 1, containers: [{name: a, image: good}]",
			"x: 1, containers: [{name: a, image: good}]", `containers[name="a"]`,
		},
		"ports differ by protocol": {
			"ports: [{port: 53, protocol: TCP, name: old}]", "ports: [{port: 53, protocol: TCP, name: bad}]",
			"ports: [{port: 53, protocol: TCP, name: bad}, {port: 53, protocol: UDP}]", "ports: [{port: 53, protocol: TCP, name: old}, {port: 53, protocol: UDP}]", "",
		},
		"managedFields give the keys of any list": {
			"routes: [{host: a, to: old}]", "routes: [{host: a, to: bad}]", routes + "routes: [{host: a, to: bad}, {host: b}]",
			routes + "routes: [{host: a, to: old}, {host: b}]", "",
		},
		"a list without keys is one field": {"args: [a]", "args: [b]", "args: [b, c]", "args: [b, c]", "args"},
		"an empty map is a value":          {"emptyDir: {}", "hostPath: {path: x}", "hostPath: {path: x}", "emptyDir: {}", ""},
	} {
		t.Run(name, func(t *testing.T) {
			live, want := parse(t, c.now), parse(t, c.want)
			result := overwrite.Undo([]overwrite.Write{{Before: parse(t, c.old), After: parse(t, c.left)}}, live)
			if c.now != c.want && object.Child(want.Object, "metadata") == nil {
				want.Object["metadata"] = object.Fields{}
			}
			if diff := cmp.Diff(want.Object, live.Object); diff != "" || strings.Join(result.Conflicts, " ") != c.conflicts {
				t.Errorf("%+v\n%s", result, diff)
			}
		})
	}
}

// Each write gives a key a value of its own. So a key must end with its last good value, and is a
// conflict if a bad write is followed by a good one that no other bad one overwrote.
func TestSeededUndoLeavesTheLastGoodValue(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		now := object.Fields{"a": "old", "b": "old", "c": "old"}
		version := func() *object.Object { return &object.Object{Object: object.Fields{"data": maps.Clone(now)}} }
		good, spoiled := maps.Clone(now), map[string]bool{}
		var writes []overwrite.Write
		for step := range 8 {
			key, before := string(rune('a'+random.IntN(4))), version()
			now[key] = fmt.Sprint(step)
			if step == 0 || random.IntN(2) == 0 {
				writes, spoiled[key] = append(writes, overwrite.Write{Before: before, After: version()}), true
			} else {
				good[key] = now[key]
			}
		}
		var conflicts []string
		for _, key := range slices.Sorted(maps.Keys(spoiled)) {
			if now[key] == good[key] {
				conflicts = append(conflicts, "data."+key)
			}
		}
		live := version()
		first, second := overwrite.Undo(writes, live), overwrite.Undo(writes, live)
		if !cmp.Equal(object.Child(live.Object, "data"), good) || !slices.Equal(first.Conflicts, conflicts) ||
			len(second.Fields) > 0 || !slices.Equal(second.Conflicts, conflicts) {
			t.Fatalf("seed %d: got %v, %+v and then %+v; want %v and %v", seed, live.Object, first, second, good, conflicts)
		}
	}
}

// managed returns an object whose data.a has a value, with entries of "MANAGER SECOND KEY...".
func managed(t *testing.T, value string, entries ...string) *object.Object {
	var list []string
	for _, entry := range entries {
		words := strings.Fields(entry)
		list = append(list, fmt.Sprintf(`{manager: %s, operation: Update, time: "2026-01-01T00:00:0%sZ", fieldsV1: {"f:data": {"f:%s": {}}}}`,
			words[0], words[1], strings.Join(words[2:], `": {}, "f:`)))
	}
	return parse(t, "data: {a: "+value+", b: same}, metadata: {managedFields: ["+strings.Join(list, ",")+"]}")
}

func TestWriter(t *testing.T) {
	before := managed(t, "old", "helm 1 a", "team 2 b")
	for want, write := range map[string]overwrite.Write{
		"sync":     {Before: before, After: managed(t, "bad", "team 2 b", "sync 3 a")},
		"helm":     {Before: before, After: managed(t, "again", "helm 1 a", "team 2 b")},
		"":         {Before: before, After: managed(t, "null", "team 2 b")},
		"lifeboat": {Before: managed(t, "old", "lifeboat 4 a", "team 2 b"), After: before},
	} {
		if got := write.Writer().Manager; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestHandBackFinishesARunThatWasKilled(t *testing.T) {
	before := managed(t, "old", "helm 1 a b")
	writes := []overwrite.Write{{Before: before, After: managed(t, "bad", "helm 1 b", "sync 2 a b")}}
	live := managed(t, "old", "helm 1 b", "sync 2 b", "lifeboat 3 a")
	for _, want := range []bool{true, false} {
		changed, err := overwrite.HandBack(writes, live)
		if diff := cmp.Diff(before.GetManagedFields(), live.GetManagedFields()); diff != "" || changed != want || err != nil {
			t.Errorf("changed %v, %v\n%s", changed, err, diff)
		}
	}
}

func TestHandBackOverAnEarlierRevertChangesNothing(t *testing.T) {
	good, bad := managed(t, "old", "helm 1 a b"), managed(t, "bad", "helm 1 b", "sync 2 a")
	reverted := managed(t, "old", "helm 1 b", "lifeboat 3 a")
	writes := []overwrite.Write{{Before: good, After: bad}, {Before: bad, After: reverted}, {Before: reverted, After: good}}
	if changed, err := overwrite.HandBack(writes, good.DeepCopy()); changed || err != nil {
		t.Errorf("changed %v, %v", changed, err)
	}
}
