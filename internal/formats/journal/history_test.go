package journal_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/store"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// frozen returns a store with the journals of format 1: a finished restore, and
// a rollback that was killed in mid-outage.
func frozen(t testing.TB) (*store.Store, string) {
	dir := t.TempDir()
	if err := os.CopyFS(filepath.Join(dir, "journals"), os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	return must(store.Open("file://"+dir, aws.Config{})), filepath.Join(dir, "journals")
}

func fields(path string) (document map[string]any) {
	if err := json.Unmarshal(must(os.ReadFile(path)), &document); err != nil {
		panic(err)
	}
	delete(document, "writes")
	delete(document, "format")
	if name, isWords := document["selector"].(string); isWords {
		document["selector"] = map[string]any{"name": name}
	}
	return document
}

func TestFormat1OpensWhole(t *testing.T) {
	s, dir := frozen(t)
	journals := must(loadAll(t, s))
	if len(journals) != 2 || !journals[0].Completed() || journals.Unfinished() != journals[1] || journals[1].Undoes != journals[0].ID || journals[1].Step() != journal.Stop {
		t.Fatalf("history: %+v", journals)
	}
	for i, name := range []string{"000001.json", "000002.json"} {
		if err := journals[i].Save(t.Context(), s); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(fields("testdata/format1/"+name), fields(filepath.Join(dir, name))); diff != "" {
			t.Errorf("%s changed on its way through: %s", name, diff)
		}
	}
}

func TestAJournalThatCannotBeUnderstoodIsRefused(t *testing.T) {
	for body, want := range map[string]string{
		`{"format": 4, "trail": "new"}`: "has format 4",
		`{"id": "restore-1"}`:           "no format version",
		`{"format": 1, "id": "rest`:     "is damaged",
		`{"format": 1}`:                 "is damaged",
	} {
		s, _ := frozen(t)
		if err := s.Put(t.Context(), "journals/000003.json", []byte(body)); err != nil {
			t.Fatal(err)
		}
		if _, err := loadAll(t, s); !errors.Is(err, failure.ErrRefused) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestOnlyOneRunWritesAJournal(t *testing.T) {
	s, _ := frozen(t)
	mine, theirs := must(loadAll(t, s)), must(loadAll(t, s))
	theirs.Last().Notes = []string{"taken over"}
	next, rival := *mine.Last(), *theirs.Last()
	mine.Append(&next)
	theirs.Append(&rival)
	for _, pair := range [][2]*journal.Journal{{theirs.Last(), mine.Last()}, {&rival, &next}} {
		if first, second := pair[0].Save(t.Context(), s), pair[1].Save(t.Context(), s); first != nil || !errors.Is(second, store.ErrConflict) {
			t.Errorf("saves gave %v and %v", first, second)
		}
	}
	if outcome := must(loadAll(t, s))[1].Outcome; outcome != journal.Superseded {
		t.Errorf("the run that was taken over is %q", outcome)
	}
}

func loadAll(t *testing.T, s *store.Store) (journal.List, error) {
	return journal.Reader{Store: s}.Since(t.Context(), time.Time{})
}
