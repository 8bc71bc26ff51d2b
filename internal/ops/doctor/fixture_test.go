package doctor_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// patient is a sandbox cluster, and the options with which it is examined.
type patient struct {
	*sandboxtest.Cluster
	t       *testing.T
	cluster volumes.Cluster
	options doctor.Options
}

func admit(t *testing.T, spec sandbox.Spec, test func(*patient)) {
	t.Helper()
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(newPatient(t, sandboxtest.New(t, spec))) })
}

func newPatient(t *testing.T, c *sandboxtest.Cluster) *patient {
	return &patient{
		Cluster: c, t: t, cluster: volumes.Cluster{Name: c.Name, AWS: c.Config(), State: sandbox.StateStore},
		options: doctor.Options{Access: restore.Access{Kubeconfig: c.KubeconfigPath(), EtcdEndpoints: c.EtcdEndpoints(), Dial: c.Dial}},
	}
}

func (p *patient) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

// snapshot takes a set, and lets an hour pass.
func (p *patient) snapshot() *snapshot.Set {
	p.t.Helper()
	set, err := snapshot.Take(p.t.Context(), p.cluster, snapshot.TakeOptions{})
	p.must(err)
	time.Sleep(time.Hour)
	return set
}

func (p *patient) plan() *restore.Plan {
	p.t.Helper()
	plan, err := restore.Prepare(p.t.Context(), p.cluster, restore.Options{Set: snapshot.Latest, Rebuild: new(false), Wait: 20 * time.Minute, Access: p.options.Access})
	p.must(err)
	return plan
}

func (p *patient) restore() {
	p.t.Helper()
	_, err := p.plan().Execute(p.t.Context())
	p.must(err)
	p.must(p.Replace(p.t.Context(), []sandbox.Group{p.WorkerGroup}, nil)) // as after any run that is no rebuild
	p.MustBeHealthy()
}

// examine also holds every diagnosis to the promise that nothing is changed.
func (p *patient) examine() diagnosis {
	p.t.Helper()
	p.Account.ClearCalls()
	before := p.revision()
	report, err := doctor.Examine(p.t.Context(), p.cluster, p.options)
	p.must(err)
	for _, call := range p.Account.Calls() {
		if call.Mutating {
			p.t.Errorf("doctor called %s", call.Action)
		}
	}
	if after := p.revision(); after != before {
		p.t.Errorf("etcd went from revision %d to %d", before, after)
	}
	return diagnosis{report, p.t}
}

func (p *patient) revision() int64 {
	synctest.Wait()
	store, err := p.Store(p.t.Context(), "main")
	if err != nil {
		return 0
	}
	_, revision, _ := store.List(p.t.Context(), "/")
	return revision
}

type diagnosis struct {
	*doctor.Report
	t *testing.T
}

func (d diagnosis) String() string {
	text := fmt.Sprintf("%s: %s\n", d.Verdict, d.Summary)
	for _, r := range d.Checks {
		if r.Status != check.Pass {
			text += fmt.Sprintf("%s %s [%s] %s -> %s\n", r.Status, r.ID, r.Resource, r.Detail, r.Fix)
		}
	}
	return text + fmt.Sprint(d.Consoles)
}

// is checks the verdict, and that exactly these of doctor's own checks failed.
func (d diagnosis) is(verdict doctor.Verdict, causes ...string) diagnosis {
	d.t.Helper()
	var got []string
	for _, r := range check.Failures(d.Causes) {
		if got = append(got, r.ID); r.Fix == "" {
			d.t.Errorf("%s has no fix", r.ID)
		}
	}
	slices.Sort(got)
	if d.Verdict != verdict || !slices.Equal(slices.Compact(got), slices.Sorted(slices.Values(causes))) {
		d.t.Errorf("want %s for %v, got %s", verdict, causes, d)
	}
	if healthy := d.Err() == nil; healthy != (verdict == doctor.Healthy) {
		d.t.Errorf("error = %v with verdict %s", d.Err(), d.Verdict)
	}
	return d
}

func (d diagnosis) says(phrases ...string) diagnosis {
	d.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(d.String(), phrase) {
			d.t.Errorf("no word of %q in %s", phrase, d)
		}
	}
	return d
}

func (d diagnosis) hasNoFinding() {
	d.t.Helper()
	warns := func(r check.Result) bool {
		return r.Status == check.Warn && r.ID != check.Archives && r.ID != check.RecycleBin
	}
	if d.is(doctor.Healthy); slices.ContainsFunc(d.Checks, warns) {
		d.t.Errorf("there is a warning in %s", d)
	}
}
