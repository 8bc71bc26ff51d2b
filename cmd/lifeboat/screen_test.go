package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
)

const screenRows, screenColumns = 24, 80

// varying is what differs from run to run, and what stands for it in a golden file.
var varying = []struct {
	pattern *regexp.Regexp
	fixed   string
}{
	{regexp.MustCompile(`(?m)^\S+Z .*( \(\d+/\d+, .* so far\)|verify: (waiting:|errors are normal).*)\n`), ""},
	{regexp.MustCompile(`\d{8}-\d{6}-[0-9a-f]{6}\b`), "20260102-150405-abcdef"},
	{regexp.MustCompile(`(restore|rollback)-\d{8}-\d{6}-\w{4}`), "$1-20260102-150405-abcd"},
	{regexp.MustCompile(`\d{4}-\d\d-\d\d([ T])\d\d:\d\d:\d\d`), "2026-01-02${1}15:04:05"},
	{regexp.MustCompile(`\b(vol|i|ami|subnet|lt)-[0-9a-f]{17}`), "$1-0123456789abcdef0"},
	{regexp.MustCompile(`\b[\d.]+m?s\b`), "1s"},
	{regexp.MustCompile(`(\S+Z verify: no check fails; checking again)( \(\d+/\d+\)\n(.*no check fails.*\n)*)`), "$1 (N/N)\n"},
	{regexp.MustCompile(`[\d.]+ MiB|MiB \(\d+/\d+\)`), "N MiB"},
}

var count = regexp.MustCompile(`(?m)^\S+Z .* \((\d+)/(\d+)\)\n`)

// fits runs a command, and holds all that it prints to a number of rows on a terminal, and to a golden file.
// It leaves out the progress that only a slow step prints.
func (o *operator) fits(rows int, golden, line string) {
	o.t.Helper()
	o.t.Setenv("KOPS_CLUSTER_NAME", o.Name)
	o.t.Setenv("KOPS_STATE_STORE", sandbox.StateStore)
	o.t.Setenv("KUBECONFIG", o.KubeconfigPath())
	_, screen := o.print(o.t.Context(), strings.Fields(line)[1:])
	screen = count.ReplaceAllStringFunc(screen, func(line string) string {
		if match := count.FindStringSubmatch(line); match[1] != match[2] {
			return ""
		}
		return line
	})
	used := 0
	for _, v := range varying {
		screen = v.pattern.ReplaceAllString(screen, v.fixed)
	}
	for line := range strings.Lines(screen) {
		used += 1 + max(len(line)-2, 0)/screenColumns
	}
	if used > rows {
		o.t.Errorf("%s takes %d rows, and may take %d:\n%s", line, used, rows, screen)
	}
	path := filepath.Join("testdata", "screens", golden+".txt")
	if *updateScripts {
		if err := os.WriteFile(path, []byte(screen), 0o644); err != nil {
			o.t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(path)
	if diff := cmp.Diff(string(want), screen); diff != "" {
		o.t.Errorf("%s differs from %s, which -update-scripts writes:\n%s", line, path, diff)
	}
}

func TestDoctorFitsOneScreen(t *testing.T) {
	operate(t, sandbox.Spec{}, func(o *operator) { o.fits(screenRows, "doctor-healthy", "lifeboat doctor") })
	for _, disaster := range []string{"blank-volumes", "quorum-lost", "zone-down", "still-booting"} {
		operate(t, sandbox.Spec{}, func(o *operator) {
			o.MustCause(disaster)
			time.Sleep(time.Second)
			o.fits(screenRows, "doctor-"+disaster, "lifeboat doctor")
		})
	}
}

// The six steps take a few rows more than a screen. They come last, so they are what stays in sight.
func TestTheWayBackFromAnUpgradeIsShort(t *testing.T) {
	operate(t, sandbox.Spec{}, func(o *operator) {
		o.MustCause("upgrade-failed")
		time.Sleep(time.Second)
		o.fits(screenRows+8, "doctor-upgrade-failed", "lifeboat doctor")
	})
}

func TestAPlanFitsOneScreenAndARestoreTwo(t *testing.T) {
	o := &operator{Cluster: realtest.NewWith(t, quickSandbox, sandbox.Spec{}), t: t}
	o.succeed("lifeboat snapshot")
	o.fits(screenRows, "plan", "lifeboat restore latest")
	o.fits(2*screenRows, "restore", "lifeboat restore latest --yes")
}

func TestAPlanLeadsToNewerDataOnlyIfThatCannotHoldTheDamage(t *testing.T) {
	for disaster, leads := range map[string]bool{"upgrade-failed": false, "blank-volumes": true} {
		t.Chdir(t.TempDir())
		fixture.Run(t, sandbox.Spec{}, func(c *fixture.Cluster) {
			o := &operator{Cluster: c.Cluster, t: c.T.(*testing.T)}
			o.succeed("lifeboat snapshot --label before")
			time.Sleep(time.Hour)
			o.backUp()
			o.MustCause(disaster)
			code, said := o.run(o.t.Context(), "lifeboat restore before --skip-check template-changed")
			if code != exitDone || !strings.Contains(said, "There is an archive") || strings.Contains(said, "Read the plan that loses less") != leads {
				o.t.Errorf("%s: exit code %d, and %s", disaster, code, said)
			}
		})
	}
}
