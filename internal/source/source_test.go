package source_test

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/source"
)

var noon = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func draw(r *rand.Rand) source.Source {
	names := []string{"latest", "20260301-040000-9f2c1e", "etcd-manager:latest", "./it's --at 5.db", "s3://vault/a b.age", "pre upgrade"}
	s := source.Parse(names[r.IntN(len(names))])
	if r.IntN(2) == 0 {
		s.Before = noon.Add(time.Duration(r.IntN(1000)) * time.Second)
	}
	s.Moment = []source.Moment{{}, {At: noon}, {Revision: 1 + r.Int64N(1e14)}, {Etcd: "events"}}[r.IntN(4)]
	return s
}

func TestASourceSurvivesItsWordsAndItsJSON(t *testing.T) {
	for seed := range uint64(500) {
		want := draw(rand.New(rand.NewPCG(seed, 0)))
		if diff := cmp.Diff(want, source.FromWords(want.Words())); diff != "" {
			t.Fatalf("seed %d, %s: %s", seed, want.Words(), diff)
		}
		data, _ := json.Marshal(want)
		var got source.Source
		if err := json.Unmarshal(data, &got); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("seed %d: %s gave %+v, %v", seed, data, got, err)
		}
	}
}

func TestTheWordsOfOlderJournalsOpen(t *testing.T) {
	for words, want := range map[string]source.Source{
		`"latest --before 2026-03-01T12:00:00.5Z"`: {Name: "latest", Before: noon.Add(time.Second / 2)},
		`"etcd-manager:latest --rebuild"`:          {Kind: source.Backup, Name: "latest"},
		`"'./a b.db' --etcd events --rebuild"`:     {Kind: source.File, Name: "./a b.db", Moment: source.Moment{Etcd: "events"}},
		`"vault/latest --identity FILE --rebuild"`: {Kind: source.Archive, Name: "vault/latest"},
		`"pre upgrade --revision 314 --rebuild"`:   {Name: "pre upgrade", Moment: source.Moment{Revision: 314}},
	} {
		var got source.Source
		if err := json.Unmarshal([]byte(words), &got); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s gave %#v, %v", words, got, err)
		}
	}
}

func TestARelativeTimeCountsByItsWords(t *testing.T) {
	at := func(t time.Time, typed string) source.Source {
		return source.Source{Name: "latest", Moment: source.Moment{At: t}, Relative: typed}
	}
	later := noon.Add(time.Minute)
	switch first := at(noon, "--at 20m ago"); {
	case !first.TypedAlike(at(later, "--at 20m ago")):
		t.Error("the same words, a minute later, count as another command")
	case first.TypedAlike(at(noon, "--at 21m ago")), at(noon, "").TypedAlike(at(later, "")):
		t.Error("other words count as the same command")
	}
}

func FuzzFromWords(f *testing.F) {
	f.Add("'./a b.db' --etcd events --revision 3")
	f.Fuzz(func(t *testing.T, words string) {
		first := source.FromWords(words)
		if first.Kind != source.Backup && first.Name != "" && source.FromWords(first.Words()).Name != first.Name {
			t.Errorf("%q names %q, and its words %q name something else", words, first.Name, first.Words())
		}
	})
}

func TestTheNamesOfArchives(t *testing.T) {
	for name, want := range map[string]source.Kind{
		" s3://vault/prod/a.tar.zst.age ": source.Archive, "a.tar.zst.age": source.Archive, "s3://vault/prod/a.index.json": source.Archive,
		"s3://vault/Latest/": source.Archive, "./usb/latest": source.Archive,
		"latest": source.Set, "nightly/latest": source.Set, "etcd-manager:latest": source.Backup, "s3://vault/main.db": source.File,
	} {
		if got := source.Parse(name).Kind; got != want {
			t.Errorf("%q is of kind %q, not %q", name, got, want)
		}
	}
}
