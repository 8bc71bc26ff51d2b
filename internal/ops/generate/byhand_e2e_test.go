//go:build e2e

package generate_test

import (
	"maps"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/volumes"
)

// operator pastes the blocks of the runbook's part for the AWS CLI into bash.
type operator struct {
	t *testing.T
	*fixture.Cluster
	// functions is every block without the line that runs its step, and steps are those lines.
	functions string
	steps     []string
}

var stepLine = regexp.MustCompile(`(?m)^step .*$`)

func newOperator(t *testing.T, spec sandbox.Spec) *operator {
	t.Parallel()
	for _, program := range []string{"aws", "kubectl", "bash"} {
		must(exec.LookPath(program))
	}
	c := fixture.Of(t, sandboxtest.NewWith(t, sandbox.Options{Loopback: true}, spec))
	c.MustPut("greeting", "before")
	c.SetWriteLoad(true)
	set := c.Take()
	c.SetWriteLoad(false)
	c.MustPut("greeting", "after")

	_, text, _ := strings.Cut(runbookOf(t, c), "## Appendix: without lifeboat")
	var script string
	for _, block := range regexp.MustCompile("(?s)```sh\n(.*?\n)```").FindAllStringSubmatch(text, -1) {
		script += strings.Replace(block[1], "THE-ID-OF-THE-SET", set.ID, 1)
	}
	policy := policyOf(t, c.Target, generate.Grant{Role: generate.RoleRestore})
	if err := c.Account.SetPolicy("AKIDROLE", []byte(policy.String())); err != nil {
		t.Fatal(err)
	}
	return &operator{t, c, stepLine.ReplaceAllString(script, ""), stepLine.FindAllString(script, -1)}
}

// paste opens a new terminal, and runs steps that must all pass.
func (o *operator) paste(steps ...string) string {
	o.t.Helper()
	script := generate.File{Name: "paste.sh", Content: o.functions + strings.Join(steps, " && ")}
	return run(o.t, append(o.Env(), "AWS_ACCESS_KEY_ID=AKIDROLE"), "bash", save(o.t, o.t.TempDir(), script))
}

func (o *operator) tags() map[string]fakeaws.Tags {
	byName := map[string]fakeaws.Tags{}
	for _, volume := range o.Volumes() {
		byName[volume.Tags["Name"]] = volume.Tags
	}
	return byName
}

func (o *operator) wantData(value string, tags map[string]fakeaws.Tags) {
	o.t.Helper()
	o.MustBeHealthy()
	if got := o.MustGet("greeting"); got != value {
		o.t.Errorf("the cluster holds %q, want %q", got, value)
	}
	if diff := cmp.Diff(tags, o.tags()); diff != "" {
		o.t.Errorf("the live volumes' tags changed:\n%s", diff)
	}
	inventory, retired := must(volumes.Require(o.t.Context(), o.Target)), 0
	for _, volume := range inventory.Volumes {
		if volume.Status == volumes.Retired {
			retired++
		}
	}
	if retired != len(tags) || len(inventory.Volumes) != 2*len(tags) || len(inventory.Warnings) > 0 {
		o.t.Errorf("lifeboat sees %d retired volumes of %d, and %q", retired, len(inventory.Volumes), inventory.Warnings)
	}
}

func (o *operator) restore() (before map[string]fakeaws.Tags) {
	o.t.Helper()
	before = maps.Clone(o.tags())
	var twice sync.Once
	o.Account.Configure(func(s *fakeaws.Settings) {
		s.After = func(call fakeaws.Call) error {
			if both := o.Duplicates(); len(both) > 0 {
				twice.Do(func() { o.t.Errorf("after %s, two volumes answer for %s", call.Action, both) })
			}
			return nil
		}
	})
	wantText(o.t, o.paste(o.steps[:8]...), true, "OK: join_late")
	o.wantData("before", before)
	wantText(o.t, o.paste(o.steps[8]), true, "OK: verify")
	return before
}

func TestE2ERestoreByHand(t *testing.T) {
	o := newOperator(t, sandbox.Spec{Etcd: []string{"main"}, KMS: true, Tags: map[string]string{"note": hostile}})
	// Left to themselves, the two oldest members would elect the leader and wedge the third.
	o.SetBootOrder("a", "b", "c")
	o.restore()
}

func TestE2ERestoreByHandAndGoBackWithFiftyTags(t *testing.T) {
	o := newOperator(t, sandbox.Spec{Masters: 1, FillTags: true, Kops: "1.18.3"})
	before := o.restore()
	// Pasting the first steps again must not bar the way back.
	wantText(t, o.paste(o.steps[0], o.steps[1], o.steps[9]), true, "OK: join_late")
	o.wantData("after", before)
}

func TestE2EByHandStopsBeforeDowntime(t *testing.T) {
	for want, spoil := range map[string]func(*operator){
		"would erase the volumes":     func(o *operator) { o.Account.DeleteObject(sandbox.Bucket, o.MarkerKey("main")) },
		"would overwrite the volumes": func(o *operator) { must(o.QueueRestore(o.t.Context(), "main")) },
		"Scale nothing down":          func(o *operator) { o.MustCause("ami-gone") },
		"did not become available": func(o *operator) {
			o.EC2.Keys.Edit(o.KMSKey[strings.LastIndex(o.KMSKey, "/")+1:], func(k *fakeaws.Key) { k.Disabled = true })
		},
	} {
		t.Run(want, func(t *testing.T) {
			o := newOperator(t, sandbox.Spec{Masters: 1, Etcd: []string{"main"}, KMS: true, Launcher: sandbox.MixedInstances})
			spoil(o)
			// This operator pastes on, whatever the steps say.
			wantText(t, o.paste(strings.Join(o.steps[:8], "; ")+"; true"), true, want, "STOP: stop", "STOP: retire")
			if got := o.MustGet("greeting"); got != "after" {
				t.Errorf("the cluster holds %q", got)
			}
		})
	}
}
