package setlog_test

import (
	"bytes"
	"errors"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/setlog"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const firstOfMarch = "manifests/log/2026-03-01.json"

var taken = time.Date(2026, 3, 1, 11, 17, 0, 0, time.UTC)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newStore(t *testing.T) *store.Store {
	s, err := store.Open("file://"+t.TempDir(), aws.Config{})
	ok(t, err)
	return s
}

func TestFormat1IsReadAndANewerOneIsLeftAlone(t *testing.T) {
	frozen, err := os.ReadFile("testdata/format1.json")
	ok(t, err)
	s := newStore(t)
	ok(t, s.Put(t.Context(), firstOfMarch, frozen))
	got, err := setlog.Since(t.Context(), s, taken)
	ok(t, err)
	want := []setlog.Entry{{
		Set: "20260301-111700-k3vq", Region: "us-east-1", Time: taken, Ended: taken.Add(150 * time.Second),
		Verdict: "unsound", Unfit: "is corrupt in main/a", Break: true, Copies: []string{"us-west-2"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	newer := bytes.Replace(frozen, []byte(`"format": 1`), []byte(`"format": 2`), 1)
	ok(t, s.Put(t.Context(), firstOfMarch, newer))
	_, readErr := setlog.Since(t.Context(), s, taken)
	addErr := setlog.Add(t.Context(), s, want[0])
	left, _, _ := s.Get(t.Context(), firstOfMarch)
	if !errors.Is(readErr, failure.ErrRefused) || !errors.Is(addErr, failure.ErrRefused) || !bytes.Equal(left, newer) {
		t.Errorf("a newer format: read %v, add %v, left %s", readErr, addErr, left)
	}
}

func TestRunsThatOverlapAreAllRecorded(t *testing.T) {
	s := newStore(t)
	ok(t, wait.Each(make([]int, 5), func(i, _ int) error {
		return setlog.Add(t.Context(), s, setlog.Entry{Set: strconv.Itoa(i), Time: taken})
	}))
	if got, err := setlog.Since(t.Context(), s, taken); err != nil || len(got) != 5 {
		t.Errorf("%v, %v", got, err)
	}
}

func TestSinceGoesBackToTheLastRestorableSet(t *testing.T) {
	s := newStore(t)
	for i, id := range []string{"older", "last good", "found corrupt", "in the period"} {
		ok(t, setlog.Add(t.Context(), s, setlog.Entry{Set: id, Time: taken.AddDate(0, 0, 3*i)}))
	}
	ok(t, setlog.Correct(t.Context(), s, setlog.Entry{Set: "found corrupt", Time: taken.AddDate(0, 0, 6), Verdict: "unsound", Unfit: "is corrupt"}))
	ok(t, setlog.Correct(t.Context(), s, setlog.Entry{Set: "never logged", Time: taken.AddDate(0, 0, 9), Verdict: "unsound"}))
	got, err := setlog.Since(t.Context(), s, taken.AddDate(0, 0, 8))
	if err != nil || len(got) != 3 || got[0].Set != "last good" || got[1].Unfit == "" {
		t.Errorf("%+v, %v", got, err)
	}
}
