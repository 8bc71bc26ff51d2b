package generate_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/volumes"
)

// standInTerraform keeps "ADDRESS ID" lines in the file "state". Like the real one, it refuses
// to remove an address that it lacks and to import one that it has, and it reads its input.
const standInTerraform = `#!/bin/sh
cat >/dev/null
case "$1 $2" in
"state list") awk -v id="${3#-id=}" 'id == "" || $2 == id { print $1 }' state ;;
"state rm") grep -qF "$3 " state || exit 1; grep -vF "$3 " state >next; mv next state; echo rm >>changes ;;
import*) [ "$3" = -var-file=prod.tfvars ] && ! grep -qF "$4 " state || exit 1; echo "$4 $5" >>state; echo import >>changes ;;
esac
`

// terraformDir is a working directory of the stand-in.
type terraformDir struct {
	t    *testing.T
	path string
}

func newTerraformDir(t *testing.T, state []string) terraformDir {
	dir := terraformDir{t, t.TempDir()}
	for name, content := range map[string]string{"terraform": standInTerraform, "state": strings.Join(state, "\n") + "\n", "changes": ""} {
		if err := os.WriteFile(filepath.Join(dir.path, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// pipe gives the script to a shell on its standard input.
func (d terraformDir) pipe(script string, args ...string) (string, error) {
	cmd := exec.Command("sh", append([]string{"-s", "--"}, args...)...)
	cmd.Dir, cmd.Stdin = d.path, strings.NewReader(script)
	cmd.Env = []string{"PATH=" + d.path + ":" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	return string(output), err
}

func (d terraformDir) lines(name string) []string {
	content, err := os.ReadFile(filepath.Join(d.path, name))
	if err != nil {
		d.t.Fatal(err)
	}
	return slices.Sorted(strings.FieldsFuncSeq(string(content), func(r rune) bool { return r == '\n' }))
}

// stateOf returns the state of a Terraform that knows the cluster's volumes of today.
func stateOf(c *fixture.Cluster, prefix string) (state []string) {
	for _, v := range c.Volumes() {
		state = append(state, prefix+"aws_ebs_volume."+strings.ReplaceAll(v.Tags["Name"], ".", "-")+" "+v.ID)
	}
	slices.Sort(state)
	return state
}

func TestTheImportScriptIsSafeToRepeat(t *testing.T) {
	const prefix = `module.kops["$HOME's"].`
	var before, after []string
	var script generate.File
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{})
		c.Take()
		before = stateOf(c, prefix)
		// The members of the zone that is left out get no volume, and Terraform must not revive their old ones.
		plan, err := restore.Prepare(t.Context(), c.Target, restore.Options{
			Set: "latest", Rebuild: new(false), LeaveOutZones: []string{"us-east-1c"}, Access: restore.Access{CloudOnly: true},
		})
		if err != nil {
			t.Fatal(err)
		}
		if result, err := plan.Execute(t.Context()); result == nil {
			t.Fatal(err)
		}
		after = stateOf(c, prefix)
		if script, err = generate.TerraformImport(t.Context(), c.Target, prefix); err != nil || len(after) != 4 {
			t.Fatalf("%v, with volumes %q", err, after)
		}
	})

	dir := newTerraformDir(t, before)
	if output, err := dir.pipe(script.Content); err == nil || !strings.Contains(output, "Do not run terraform apply") {
		t.Errorf("after a failed import: %v\n%s", err, output)
	}
	for range 2 {
		if output, err := dir.pipe(script.Content, "-var-file=prod.tfvars"); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		if got := dir.lines("state"); !slices.Equal(got, after) {
			t.Errorf("the state is %q, want %q", got, after)
		}
		if changes := dir.lines("changes"); len(changes) != 6+4 {
			t.Errorf("the changes were %q, want six removals and four imports", changes)
		}
	}
}

func TestNoImportScriptWhileAMemberHasTwoVolumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		twin := c.EC2.Volumes.Add(fakeaws.Volume{Zone: "us-east-1a", Tags: c.Volumes()[0].Tags})
		_, err := generate.TerraformImport(t.Context(), c.Target, "")
		if !errors.Is(err, volumes.ErrRefused) || !strings.Contains(err.Error(), twin.ID) {
			t.Errorf("got %v", err)
		}
	})
}

func TestModulesAsPeopleTypeThem(t *testing.T) {
	for typed, want := range map[string]string{
		"":                             "",
		"kops":                         "module.kops.",
		" module.kops. ":               "module.kops.",
		"prod.module.kops[0]":          "module.prod.module.kops[0].",
		`module.c["prod.example.com"]`: `module.c["prod.example.com"].`,
	} {
		if got, err := generate.ModulePrefix(typed); got != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", typed, got, err, want)
		}
	}
	for _, typed := range []string{"a.b", "./modules/kops", "kops[prod]", "a\nb", "module.kops.aws_ebs_volume.a"} {
		if _, err := generate.ModulePrefix(typed); !errors.Is(err, volumes.ErrUsage) {
			t.Errorf("%q gives %v", typed, err)
		}
	}
}
