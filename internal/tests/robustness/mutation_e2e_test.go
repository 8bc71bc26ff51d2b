//go:build e2e

package robustness

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// edit replaces text that stands exactly once in a file of the repository.
type edit struct{ file, from, to string }

var (
	noRetire          = edit{"restore/internal/steps/run.go", "journal.Retire: r.retire,", "journal.Retire: func(context.Context) error { return nil },"}
	noReleaseReadBack = edit{"restore/internal/steps/swap.go", "v, err := r.readBack(ctx, nil)", "v, err := view{}, error(nil)"}
	noStartReadBack   = edit{"restore/internal/steps/start.go", "_, err := r.readBack(ctx, j.Placements)", "var err error"}
	noHoldBack        = edit{"restore/internal/steps/swap.go", "return p.Late && !p.Joined", "return false"}
	noJournal         = edit{"restore/internal/steps/run.go", "return r.Journal.Save(ctx, r.Store)", "return nil"}
	noWriteAhead      = edit{"restore/internal/steps/start.go", "j.ScaledUp = time.Now().UTC()\n\treturn r.save(ctx)", "j.ScaledUp = time.Now().UTC()\n\treturn nil"}
	noLease           = edit{"internal/store/lock/lease.go", "return age < Lease-callLimit-time.Second,", "return age >= 0,"}
)

// catchers are the tests that a mutant has to fail.
const catchers = "^TestUndisturbed$/^restore$|^TestStalledRunChangesNothing$/journals_5$"

// The harness is built again with a safeguard cut out of the source, and must
// then fail with the error of the guarantee that the safeguard keeps.
func TestE2ERemovingASafeguardIsCaught(t *testing.T) {
	for _, m := range []struct {
		name  string
		edits []edit
		want  []error
	}{
		{"retire step", []edit{noRetire}, []error{errNotRetired}},
		{"read-back before the release", []edit{noReleaseReadBack}, []error{errNoReadBack}},
		{"read-back before the scale-up", []edit{noStartReadBack}, []error{errNoReadBack}},
		{"retire step and both read-backs", []edit{noRetire, noReleaseReadBack, noStartReadBack}, []error{errTwoVolumes, errStartedOverTwo}},
		{"hold-back", []edit{noHoldBack}, []error{errWedged}},
		{"every journal write", []edit{noJournal}, []error{errNoIntent}},
		{"journal write before the scale-up", []edit{noWriteAhead}, []error{errNoIntent}},
		{"lease", []edit{noLease}, []error{errNoLease}},
	} {
		t.Run(m.name, func(t *testing.T) {
			test := exec.CommandContext(t.Context(), "go", "test", "-overlay", overlay(t, m.edits), "-vet=off", "-count=1", "-run", catchers, ".")
			output, err := test.CombinedOutput()
			for _, guarantee := range m.want {
				if err == nil || !strings.Contains(string(output), guarantee.Error()+": ") {
					t.Errorf("the harness did not report %q (%v):\n%s", guarantee, err, output)
				}
			}
		})
	}
}

// overlay returns the path of a file that makes the go command see the edits.
func overlay(t *testing.T, edits []edit) string {
	dir, replace := t.TempDir(), map[string]string{}
	for _, e := range edits {
		path, err := filepath.Abs(filepath.Join("../../..", e.file))
		if err != nil {
			t.Fatal(err)
		}
		source, err := os.ReadFile(path)
		if n := strings.Count(string(source), e.from); err != nil || n != 1 || replace[path] != "" {
			t.Fatalf("the mutation no longer applies: %s has %q %d times (%v), and takes one edit", e.file, e.from, n, err)
		}
		replace[path] = filepath.Join(dir, filepath.Base(e.file))
		writeFile(t, replace[path], []byte(strings.Replace(string(source), e.from, e.to, 1)))
	}
	body, err := json.Marshal(struct{ Replace map[string]string }{replace})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "overlay.json")
	writeFile(t, path, body)
	return path
}

func writeFile(t *testing.T, path string, body []byte) {
	if err := os.WriteFile(path, body, 0o600); err != nil {
		t.Fatal(err)
	}
}
