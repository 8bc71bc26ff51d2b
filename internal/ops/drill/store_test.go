package drill_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/store"
)

func (s *scene) key(id string) string { return "lifeboat/" + s.Name + "/drills/" + id + ".json" }

func (s *scene) stored(id string) *drill.Record {
	s.T.Helper()
	object, _ := s.Account.Object(sandbox.Bucket, s.key(id))
	record, err := store.Decode[drill.Record](id, object.Body, drill.Format)
	s.Must(err)
	return record
}

func TestFrozenRecordsAreReadWhole(t *testing.T) {
	for _, name := range []string{"testdata/rehearsal-1.json", "testdata/live-1.json"} {
		frozen, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		record, err := store.Decode[drill.Record](name, frozen, drill.Format)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := store.Encode(record); err != nil || !bytes.Equal(again, frozen) {
			t.Errorf("%s is written back as: %v\n%s", name, err, again)
		}
	}
}

func TestRecordNamesThePreviousDrill(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, s *scene) {
		s.Take()
		s.Account.PutObject(sandbox.Bucket, s.key("notes"), []byte("not a record"))
		first := s.drill(drill.Partial)
		time.Sleep(time.Hour)
		if second := s.stored(s.drill(drill.Partial).ID); first.Previous != nil || second.Previous.ID != first.ID || len(second.Warnings) > 0 {
			t.Errorf("previous = %+v and %+v; warnings %q", first.Previous, second.Previous, second.Warnings)
		}

		time.Sleep(time.Hour)
		s.Account.PutObject(sandbox.Bucket, s.key("drill-99990101-000000-zzzz"), []byte(`{"format": 2, "verdict": "passed"}`))
		third := s.stored(s.drill(drill.Partial).ID)
		s.wantText(strings.Join(third.Warnings, " "), "has format 2, and this lifeboat reads up to format 1")
		if third.Previous != nil {
			t.Errorf("previous = %+v", third.Previous)
		}
	})
}

func TestUnwritableStoreFailsTheDrill(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(_ *testing.T, s *scene) {
		s.Take()
		s.Account.Deny("", "s3:PutObject")
		unchanged := s.watchAccount()
		record := s.drill(drill.Failed)
		unchanged()
		s.wantCheck(record, "new-volumes", check.Pass, "")
		s.wantText(strings.Join(record.Warnings, " "), "the drill's record was not stored")
	})
}
