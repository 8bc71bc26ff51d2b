package metrics_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
)

var (
	update = flag.Bool("update", false, "rewrite the golden files")
	noon   = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
)

const lastSuccess = `lifeboat_last_success_timestamp_seconds{cluster="a.example.com",command="snapshot"} 1.7723664e+09` + "\n"

func good(cluster, command string) metrics.Run {
	return metrics.Run{Cluster: cluster, Command: command, Started: noon.Add(-time.Minute), Ended: noon, Success: true}
}

func bad(cluster, command string) metrics.Run {
	return metrics.Run{Cluster: cluster, Command: command, Started: noon.Add(time.Hour), Ended: noon.Add(time.Hour)}
}

// full has a value for every metric.
func full() metrics.Run {
	run := good("a.example.com", "drill")
	run.Set = &metrics.Set{Time: noon.Add(-time.Hour), State: "complete", Spread: 1500 * time.Millisecond}
	run.Archive = &metrics.Archive{Time: noon.Add(-time.Hour), Size: 1 << 20}
	run.Set.LogSpan = 3 * time.Hour
	run.Set.ReachableFrom = noon.Add(-24 * time.Hour)
	run.RecoveryPoint, run.RecoveryTime = time.Hour, 7*time.Minute
	run.BytesRead = 545 << 20
	run.Checks = []check.Result{
		check.Failed("launch", "gone").On("a"), check.Passed("launch", "there").On("b"), check.Passed("set", "fine"),
		{ID: "groups", Status: check.Fail, Waived: true},
	}
	return run
}

func report(t testing.TB, targets metrics.Targets, runs ...metrics.Run) error {
	t.Helper()
	reporter, err := metrics.New(targets)
	if err != nil {
		t.Fatal(err)
	}
	return reporter.Report(t.Context(), runs...)
}

// record reports runs to the file at path, and returns what node_exporter finds there.
func record(t testing.TB, path string, runs ...metrics.Run) string {
	t.Helper()
	if err := report(t, metrics.Targets{File: path}, runs...); err != nil {
		t.Fatal(err)
	}
	body, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	if _, err := parser.TextToMetricFamilies(strings.NewReader(string(body))); err != nil {
		t.Fatalf("%v in:\n%s", err, body)
	}
	return string(body)
}

func fileWith(t testing.TB, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "lifeboat.prom")
	if err := os.WriteFile(path, []byte(body), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantAll(t testing.TB, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

func TestFileKeepsItsNames(t *testing.T) {
	const golden = "testdata/full.prom"
	path := filepath.Join(t.TempDir(), "lifeboat.prom")
	got := record(t, path, full())
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, _ := os.ReadFile(golden)
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Error(diff)
	}
	for _, metric := range metrics.Table {
		wantAll(t, got, "# TYPE "+metric.Name+" gauge\n")
	}
	if n := strings.Count(got, "# TYPE"); n != len(metrics.Table) {
		t.Errorf("%d metrics written, %d in the table", n, len(metrics.Table))
	}
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o644 {
		t.Errorf("mode %v: node_exporter runs as another user", info.Mode())
	}
	if left, _ := os.ReadDir(filepath.Dir(path)); len(left) != 1 {
		t.Errorf("the directory holds %v", left)
	}
}

func TestFailedRunKeepsTheLastSuccessAndOtherSeries(t *testing.T) {
	path := fileWith(t, "lifeboat_later{role=\"bastion\"} 1\n")
	record(t, path, good("a.example.com", "snapshot"), good("b.example.com", "snapshot"), full())
	wantAll(t, record(t, path, bad("a.example.com", "snapshot")), lastSuccess,
		`lifeboat_last_run_success{cluster="a.example.com",command="snapshot"} 0`,
		`lifeboat_last_run_success{cluster="b.example.com",command="snapshot"} 1`,
		`lifeboat_check_failed{check="launch",cluster="a.example.com",command="drill"} 1`,
		`lifeboat_later{role="bastion"} 1`)
}

func TestFailureThatIsGoneLeavesTheFile(t *testing.T) {
	path := fileWith(t, "")
	run := full()
	record(t, path, run)
	run.Checks = []check.Result{check.Passed("set", "fine")}
	if got := record(t, path, run); strings.Contains(got, "launch") {
		t.Errorf("the old failure is still in:\n%s", got)
	}
}

func TestDamagedFileCostsOnlyItsDamagedLines(t *testing.T) {
	for name, body := range map[string]string{
		"garbage":   "\x00\xff{{{\n" + lastSuccess + "x{a=\"\n",
		"edited":    strings.ReplaceAll(lastSuccess, "\n", " \r\n"),
		"repeated":  lastSuccess + lastSuccess,
		"cut short": lastSuccess + `lifeboat_last_success_timestamp_seconds{cluster="cut",command="snapshot"} 1.77`,
	} {
		t.Run(name, func(t *testing.T) {
			got := record(t, fileWith(t, body), bad("a.example.com", "snapshot"))
			wantAll(t, got, lastSuccess)
			if strings.Contains(got, `"cut"`) {
				t.Errorf("half a number was kept:\n%s", got)
			}
		})
	}
}

func FuzzOldFile(f *testing.F) {
	for _, seed := range []string{lastSuccess, "@{b=\"\"} 1\n@ 2\n", "@{__b=\"c\"} NaN 5\n", "{} 1\n", "@{\"b\"} 1\n", "@ 1\n@_sum 2\n"} {
		f.Add(strings.ReplaceAll(seed, "@", "lifeboat_a"))
	}
	f.Fuzz(func(t *testing.T, body string) {
		path := fileWith(t, body)
		if err := report(t, metrics.Targets{File: path}, bad("a.example.com", "snapshot")); err == nil {
			wantAll(t, record(t, path, good("a.example.com", "snapshot")), lastSuccess)
		} else if after, _ := os.ReadFile(path); string(after) != body {
			t.Errorf("the file was refused, and changed: %v", err)
		}
	})
}

func TestOverlappingRunsLoseNothing(t *testing.T) {
	path := fileWith(t, "")
	var runs sync.WaitGroup
	for i := range 6 {
		runs.Go(func() {
			if err := report(t, metrics.Targets{File: path}, good(fmt.Sprint("c", i), "snapshot")); err != nil {
				t.Error(err)
			}
		})
	}
	runs.Wait()
	got := record(t, path, good("last", "check"))
	if n := strings.Count(got, metrics.LastSuccessTimestamp+"{"); n != 7 {
		t.Errorf("%d of 7 successes in:\n%s", n, got)
	}
}

func TestNamesStayText(t *testing.T) {
	path, name := fileWith(t, ""), "a\"} 1\nforged{x=\"\\"
	record(t, path, good(name, "snapshot"))
	got := record(t, path, bad(name, "snapshot"))
	wantAll(t, got, metrics.LastSuccessTimestamp+`{cluster="a\"} 1\nforged{x=\"\\",command="snapshot"}`)
}

func TestInterruptedRunIsRecordedThroughALink(t *testing.T) {
	path, link := fileWith(t, ""), filepath.Join(t.TempDir(), "link.prom")
	if err := os.Symlink(path, link); err != nil {
		t.Fatal(err)
	}
	reporter, err := metrics.New(metrics.Targets{File: " " + link + "\r"})
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := reporter.Report(ctx, bad("a", "snapshot")); err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(path)
	wantAll(t, string(got), `lifeboat_last_run_success{cluster="a",command="snapshot"} 0`)
}

func TestUnusableFiles(t *testing.T) {
	dir := t.TempDir()
	for _, path := range []string{dir, dir + "/new/"} {
		if _, err := metrics.New(metrics.Targets{File: path}); !errors.Is(err, failure.ErrUsage) {
			t.Errorf("%s: %v, want a usage error", path, err)
		}
	}
	huge := fileWith(t, "")
	if err := os.Truncate(huge, 1<<30); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir + "/missing/lifeboat.prom", huge} {
		if err := report(t, metrics.Targets{File: path}, full()); len(failure.Steps(err)) == 0 {
			t.Errorf("%s: %v, want an error with a next step", path, err)
		}
	}
}

func TestAnotherToolsFileIsLeftAlone(t *testing.T) {
	for _, body := range []string{"# TYPE jobs_total counter\njobs_total 3\n", lastSuccess + "jobs_total 3\n", "[server]\nport = 80\n"} {
		file := filepath.Join(t.TempDir(), "other.prom")
		if err := os.WriteFile(file, []byte(body), 0o600); err != nil {
			t.Fatal(err)
		}
		err := report(t, metrics.Targets{File: file}, good("a.example.com", "snapshot"))
		if after, _ := os.ReadFile(file); err == nil || string(after) != body {
			t.Errorf("%q became %q: %v", body, after, err)
		}
	}
}
