package doctor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// cost is what one command asked of AWS.
type cost struct{ calls, journalListings, mostReadsOfAJournal, specReads int }

func (p *patient) costOf(command func() error) cost {
	p.t.Helper()
	time.Sleep(time.Minute) // EC2 limits how often a volume is snapshotted
	p.Account.ClearCalls()
	p.must(command())
	var c cost
	reads := map[string]int{}
	for _, call := range p.Account.Calls() {
		c.calls++
		switch key := call.Params["Key"]; {
		case strings.HasPrefix(call.Action, "ListObjects") && strings.Contains(fmt.Sprint(call.Params), "/journals/"):
			c.journalListings++
		case call.Action == "GetObject" && strings.Contains(key, "/journals/"):
			reads[key]++
			c.mostReadsOfAJournal = max(c.mostReadsOfAJournal, reads[key])
		case call.Action == "GetObject" && key == p.Name+"/config":
			c.specReads++
		}
	}
	return c
}

// repeatJournal fills the store with copies of its first journal.
func (p *patient) repeatJournal(total int) {
	const key = "lifeboat/%s/journals/%06d.json"
	first, _ := p.Account.Object(sandbox.Bucket, fmt.Sprintf(key, p.Name, 1))
	for n := 2; n <= total; n++ {
		p.Account.PutObject(sandbox.Bucket, fmt.Sprintf(key, p.Name, n), first.Body)
	}
}

func TestOldJournalsCostNothing(t *testing.T) {
	admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
		ctx := p.t.Context()
		p.snapshot()
		p.restore()
		p.snapshot()
		commands := map[string]func() error{
			"list":   func() error { _, err := snapshot.List(ctx, p.cluster); return err },
			"check":  func() error { _, err := scheduled.Check(ctx, p.cluster, scheduled.CheckOptions{}); return err },
			"doctor": func() error { return p.examine().Err() },
			"snapshot": func() error {
				_, err := scheduled.Run(ctx, p.cluster, scheduled.Options{SkipValidation: true, Keep: &snapshot.Rules{Last: 9}})
				return err
			},
		}
		p.repeatJournal(20)
		few := map[string]cost{}
		for name, command := range commands {
			few[name] = p.costOf(command)
		}
		p.repeatJournal(1000)
		for name, command := range commands {
			many := p.costOf(command)
			p.t.Logf("%s: %+v with 20 journals, %+v with 1,000", name, few[name], many)
			looks := 1
			if name == "snapshot" { // It looks again before it prunes, as a run may have begun meanwhile.
				looks = 2
			}
			if many.calls > few[name].calls+3 || many.journalListings != looks || many.mostReadsOfAJournal != looks || many.specReads > 1 {
				p.t.Errorf("%s reads too much", name)
			}
		}
		status := p.costOf(func() error { _, err := restore.Status(ctx, p.cluster); return err })
		if status.journalListings != 1 || status.mostReadsOfAJournal != 1 {
			p.t.Errorf("status: %+v", status)
		}
		restored := p.costOf(func() error { p.restore(); return nil })
		if restored.journalListings > 2 || restored.mostReadsOfAJournal > 2 || restored.calls > 1000 {
			p.t.Errorf("restore: %+v", restored)
		}
	})
}
