package snapshottags_test

import (
	"encoding/json"
	"errors"
	"math"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
)

func reachingProof() *snapshottags.Proof {
	return &snapshottags.Proof{
		Revision:    987654,
		Objects:     42,
		LogFrom:     time.Unix(1767350000, 0).UTC(),
		HistoryFrom: time.Unix(1767364500, 0).UTC(),
		Onset:       snapshottags.Onset{Revision: 987000, Time: time.Unix(1767364320, 0).UTC()},
	}
}

// The reach is further fields of the proof, which a reader that does not know them passes over.
func TestTheReachOfFormat1IsFrozen(t *testing.T) {
	all := frozen(t)
	data, err := os.ReadFile("testdata/format1-reach.json")
	if err := errors.Join(err, json.Unmarshal(data, &all)); err != nil {
		t.Fatal(err)
	}
	want := example()
	want.Proof = reachingProof()
	got, err := snapshottags.Parse(all)
	if diff := cmp.Diff(want, got) + cmp.Diff(asWritten(all), want.Tags()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestTheReachNeverOverfillsItsTag(t *testing.T) {
	for length := range volumetags.MaxValue {
		p := reachingProof()
		p.Onset.Revision = math.MaxInt64
		p.SecretKeys = []string{strings.Repeat("k", length+1)}
		if value := p.String(); len(value) > volumetags.MaxValue {
			t.Fatalf("%d characters: %s", len(value), value)
		}
	}
}
