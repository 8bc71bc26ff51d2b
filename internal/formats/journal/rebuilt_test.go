package journal_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
)

func TestFormat3OpensWhole(t *testing.T) {
	const fixture = "testdata/format3/rebuild.json"
	s, dir := frozen(t)
	if err := s.Put(t.Context(), "journals/000002.json", must(os.ReadFile(fixture))); err != nil {
		t.Fatal(err)
	}
	last := must(loadAll(t, s)).Last()
	if last.Selector.Relative == "" || !last.Source().IsMoment() || last.SourceSet() == last.Set || len(last.Objects) == 0 {
		t.Fatalf("journal: %+v", last)
	}
	if err := last.Save(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(fields(fixture), fields(filepath.Join(dir, "000002.json"))); diff != "" {
		t.Errorf("it changed on its way through: %s", diff)
	}
}

func TestRewindIsTheRunAfterWhichWorkersAreFrozen(t *testing.T) {
	done := func(id, kind string) *journal.Journal {
		return &journal.Journal{ID: id, Kind: kind, Outcome: journal.Verified}
	}
	plain, rebuilt, repair := done("plain", journal.Restore), done("rebuilt", journal.Restore), done("repair", journal.Repair)
	rebuilt.Rebuilt = &journal.Rebuilt{Bumped: true}
	back, backInOutage := done("back", journal.Rollback), done("in outage", journal.Rollback)
	backInOutage.Undoes, backInOutage.InOutage = rebuilt.ID, true
	for name, test := range map[string]struct {
		journals journal.List
		want     *journal.Journal
	}{
		"no run":                             {nil, nil},
		"own snapshots, then a repair":       {journal.List{plain, repair}, plain},
		"a rebuild cures it":                 {journal.List{plain, rebuilt}, nil},
		"old volumes after it served":        {journal.List{rebuilt, back}, back},
		"old volumes in the outage":          {journal.List{rebuilt, backInOutage}, nil},
		"the cure is undone before it works": {journal.List{plain, rebuilt, backInOutage}, plain},
	} {
		if got := test.journals.Rewind(); got != test.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}
