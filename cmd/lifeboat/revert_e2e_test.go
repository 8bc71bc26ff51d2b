//go:build e2e

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/ops/undelete"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
)

// settings is the values of some objects, by name and key. A name's number tells its kind.
type settings map[string]map[string]string

func settingsObject(name string, values map[string]string) object.Fields {
	o := object.Fields{"apiVersion": "v1", "metadata": object.Fields{"name": name, "namespace": "shop"}}
	switch name[len(name)-1] % 3 {
	case 0:
		o["kind"], o["data"] = "ConfigMap", values
	case 1:
		data := map[string][]byte{}
		for key, value := range values {
			data[key] = []byte(value)
		}
		o["kind"], o["data"] = "Secret", data
	default:
		var env []object.Fields
		for _, key := range slices.Sorted(maps.Keys(values)) {
			env = append(env, object.Fields{"name": key, "value": values[key]})
		}
		labels := object.Fields{"app": name}
		o["apiVersion"], o["kind"] = "apps/v1", "Deployment"
		o["spec"] = object.Fields{"selector": object.Fields{"matchLabels": labels}, "template": object.Fields{
			"metadata": object.Fields{"labels": labels},
			"spec":     object.Fields{"containers": []object.Fields{{"name": "web", "image": "web", "env": env}}},
		}}
	}
	return o
}

func (k kubectl) applyAs(manager string, s settings, flags ...string) {
	k.t.Helper()
	var items []object.Fields
	for _, name := range slices.Sorted(maps.Keys(s)) {
		items = append(items, settingsObject(name, s[name]))
	}
	list, err := json.Marshal(object.Fields{"apiVersion": "v1", "kind": "List", "items": items})
	if err != nil {
		k.t.Fatal(err)
	}
	k.run(string(list), append([]string{"apply", "--server-side", "--validate=false", "--field-manager", manager, "-f", "-"}, flags...)...)
}

func (k kubectl) settings() settings {
	var list object.Fields
	if err := json.Unmarshal([]byte(k.run("", "get", "cm,secret,deploy", "-n", "shop", "-o", "json")), &list); err != nil {
		k.t.Fatal(err)
	}
	found := settings{}
	for _, o := range object.Children(list, "items") {
		values := map[string]string{}
		for key := range object.Child(o, "data") {
			values[key] = object.Text(o, "data", key)
			if decoded, _ := base64.StdEncoding.DecodeString(values[key]); o["kind"] == "Secret" {
				values[key] = string(decoded)
			}
		}
		for _, container := range object.Children(object.Child(o, "spec", "template", "spec"), "containers") {
			for _, variable := range object.Children(container, "env") {
				values[object.Text(variable, "name")] = object.Text(variable, "value")
			}
		}
		found[object.Text(o, "metadata", "name")] = values
	}
	return found
}

// mixedWrites is what three managers apply, and what must be left of it.
type mixedWrites struct {
	usual, bad, earlier, later, want, next settings
	conflicts                              []string
}

func mixWrites(random *rand.Rand, objects int) mixedWrites {
	m := mixedWrites{usual: settings{}, bad: settings{}, earlier: settings{}, later: settings{}, want: settings{}, next: settings{}}
	for i := range objects {
		name := fmt.Sprint("o", i)
		for _, s := range []settings{m.usual, m.bad, m.earlier, m.later, m.want, m.next} {
			s[name] = map[string]string{}
		}
		for _, key := range []string{"a", "b", "c", "d", "e"} {
			m.mixField(random, name, key)
		}
	}
	slices.Sort(m.conflicts)
	return m
}

func (m *mixedWrites) mixField(random *rand.Rand, name, key string) {
	old := key == "a" || random.IntN(4) > 0
	if old {
		m.usual[name][key], m.want[name][key], m.next[name][key] = "value-old", "value-old", "value-next"
	}
	switch random.IntN(6) {
	case 0, 1:
		m.bad[name][key] = "value-bad"
	case 2:
		if old {
			m.bad[name][key] = "value-old" // It only comes to share the field.
		}
	case 3:
		m.bad[name][key] = "value-bad"
		m.later[name][key], m.want[name][key] = "value-later", "value-later"
		m.conflicts = append(m.conflicts, name+" "+key)
		delete(m.next[name], key)
	case 4:
		m.earlier[name][key], m.want[name][key] = "value-meanwhile", "value-meanwhile"
		delete(m.next[name], key)
	}
}

func conflictsIn(t *testing.T, output string) (conflicts []string) {
	var plan undelete.Plan
	if err := json.Unmarshal([]byte(output), &plan); err != nil {
		t.Fatal(err, output)
	}
	key := regexp.MustCompile(`^data\.(\w)$|\.env\[name="(\w)"\]`)
	for _, w := range plan.Writes {
		for _, path := range w.Conflicts {
			conflicts = append(conflicts, w.Name+" "+strings.Join(key.FindStringSubmatch(path)[1:], ""))
		}
	}
	slices.Sort(conflicts)
	return conflicts
}

func TestE2ERevertUndoesExactlyTheBadWrites(t *testing.T) {
	apiServer, err := exec.LookPath("kube-apiserver")
	if err != nil {
		t.Fatal(err)
	}
	options := quickSandbox
	options.APIServer = apiServer
	c := realtest.NewWith(t, options, sandbox.Spec{Masters: 1})
	k := kubectl{t, c.KubeconfigPath(), t.TempDir()}
	lifeboat := func(code int, args string) string {
		output := newProcess(t, c.Env(), strings.Fields(args)...).exits(code).stdout.String()
		if strings.Contains(output, "value-") || strings.Contains(output, "dmFsdWUt") {
			t.Errorf("%s shows a value:\n%s", args, output)
		}
		return output
	}
	nextSecond := func() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) } // Kubernetes has no finer times.

	m := mixWrites(rand.New(rand.NewPCG(1, 2)), 24)
	k.run("", "create", "namespace", "shop")
	k.applyAs("helm", m.usual)
	k.run("", "create", "-n", "shop", "serviceaccount", "lost")
	nextSecond()
	since := time.Now().UTC().Format(time.RFC3339)
	k.applyAs("bad-sync", m.bad, "--force-conflicts")
	k.applyAs("team-a", m.earlier, "--force-conflicts")
	k.run(`{"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "extra", "labels": {"new": "yes"}}}`,
		"create", "-n", "shop", "--field-manager", "bad-sync", "--validate=false", "-f", "-")
	k.run("", "delete", "-n", "shop", "serviceaccount", "lost")
	k.applyAs("team-b", m.later, "--force-conflicts")

	history := lifeboat(0, "history")
	offered := regexp.MustCompile(`lifeboat (revert \S+ -n shop --since \S+ --until \S+ --manager bad-sync)`).FindStringSubmatch(history)
	if offered == nil {
		t.Fatalf("history offers no revert:\n%s", history)
	}
	before := k.settings()
	if preview := lifeboat(0, offered[1]); !strings.Contains(preview, "Conflicts") || !cmp.Equal(before, k.settings()) {
		t.Errorf("the preview changed something, or names no conflict:\n%s", preview)
	}
	for _, command := range []string{offered[1], "revert -n shop --manager bad-sync --prune --since " + since} {
		if diff := cmp.Diff(m.conflicts, conflictsIn(t, lifeboat(1, command+" --yes -o json"))); diff != "" || len(m.conflicts) == 0 {
			t.Errorf("the conflicts of %s: %s", command, diff)
		}
		if diff := cmp.Diff(m.want, k.settings()); diff != "" {
			t.Errorf("after %s: %s", command, diff)
		}
	}
	if accounts := k.run("", "get", "-n", "shop", "serviceaccounts", "-o", "name"); accounts != "" {
		t.Errorf("the new account is not pruned, or the deleted one is back: %s", accounts)
	}
	k.applyAs("helm", m.next)

	// Without --manager all of it goes, and a second run sees the first one's writes.
	for _, conclusion := range []string{"Reverted ", "There is nothing to revert."} {
		if output := lifeboat(0, "revert -n shop --prune --yes --since "+since); !strings.Contains(output, conclusion) {
			t.Errorf("it does not say %q:\n%s", conclusion, output)
		}
		if diff := cmp.Diff(m.usual, k.settings()); diff != "" {
			t.Errorf("after a revert of everything: %s", diff)
		}
		if accounts := k.run("", "get", "-n", "shop", "serviceaccounts", "-o", "name"); accounts != "serviceaccount/lost\n" {
			t.Errorf("the accounts are %s", accounts)
		}
	}
	for _, values := range m.usual {
		for key := range values {
			values[key] = "value-last"
		}
	}
	k.applyAs("helm", m.usual)
}
