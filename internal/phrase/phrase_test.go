package phrase_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/phrase"
	"github.com/lifeboat/lifeboat/internal/typed"
)

func TestPhrases(t *testing.T) {
	for got, want := range map[string]string{
		phrase.Duration(0): "0s", phrase.Duration(59600 * time.Millisecond): "1m", phrase.Duration(125 * time.Second): "2m5s",
		phrase.Duration(76*time.Hour + time.Minute): "3d4h", phrase.Duration(-time.Hour): "-1h", phrase.Duration(40 * time.Millisecond): "40ms",
		phrase.Age(time.Time{}): "-", phrase.Count(1, "set"): "1 set", phrase.Count(0, "set"): "0 sets", phrase.Bytes(1023): "1023 B", phrase.Bytes(3 << 29): "1.5 GiB",
		phrase.Each(1, "master"): "the one master", phrase.Each(3, "master"): "each of 3 masters",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatIsPrintedCanBeTypedBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		moment := time.Unix(rapid.Int64Range(0, 1<<33).Draw(t, "moment"), 0).In(time.FixedZone("", 7200))
		if back, err := typed.Time(phrase.Time(moment), moment); err != nil || !back.Equal(moment) {
			t.Fatalf("%s came back as %v, %v", phrase.Time(moment), back, err)
		}
		d := time.Duration(rapid.Int64Range(0, 1<<55).Draw(t, "duration"))
		if back, err := typed.Duration(phrase.Duration(d)); err != nil || (d-back).Abs() > d/20+time.Second {
			t.Fatalf("%s came back as %v, %v", phrase.Duration(d), back, err)
		}
	})
}
