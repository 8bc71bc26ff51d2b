package journal_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
)

func TestAnAbandonedRunOpensWhole(t *testing.T) {
	const fixture = "testdata/format2/abandoned.json"
	s, dir := frozen(t)
	if err := s.Put(t.Context(), "journals/000002.json", must(os.ReadFile(fixture))); err != nil {
		t.Fatal(err)
	}
	journals := must(loadAll(t, s))
	if journals.Last().Outcome != journal.Abandoned || journals.Unfinished() != nil || journals.Current() != journals[0] {
		t.Fatalf("history: %+v", journals)
	}
	if err := journals.Last().Save(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(fields(fixture), fields(filepath.Join(dir, "000002.json"))); diff != "" {
		t.Errorf("it changed on its way through: %s", diff)
	}
}

func TestARepairOpensWhole(t *testing.T) {
	const fixture = "testdata/format2/repair.json"
	s, dir := frozen(t)
	if err := s.Put(t.Context(), "journals/000002.json", must(os.ReadFile(fixture))); err != nil {
		t.Fatal(err)
	}
	journals := must(loadAll(t, s))
	if last := journals.Last(); last.Repaired().String() != "main/b" || last.StopsMasters() || journals.Current() != journals[0] {
		t.Fatalf("history: %+v", journals)
	}
	if err := journals.Last().Save(t.Context(), s); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(fields(fixture), fields(filepath.Join(dir, "000002.json"))); diff != "" {
		t.Errorf("it changed on its way through: %s", diff)
	}
}
