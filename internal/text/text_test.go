package text_test

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
)

func TestPhrases(t *testing.T) {
	for got, want := range map[string]string{
		text.Duration(0): "0s", text.Duration(59600 * time.Millisecond): "1m", text.Duration(125 * time.Second): "2m5s",
		text.Duration(76*time.Hour + time.Minute): "3d4h", text.Duration(-time.Hour): "-1h", text.Duration(40 * time.Millisecond): "40ms",
		text.Age(time.Time{}): "-", text.Count(1, "set"): "1 set", text.Count(0, "set"): "0 sets", text.Bytes(1023): "1023 B", text.Bytes(3 << 29): "1.5 GiB",
		text.Each(1, "master"): "the one master", text.Each(3, "master"): "each of 3 masters",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatIsPrintedCanBeTypedBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		moment := time.Unix(rapid.Int64Range(0, 1<<33).Draw(t, "moment"), 0).In(time.FixedZone("", 7200))
		if back, err := parse.Time(text.Time(moment), moment); err != nil || !back.Equal(moment) {
			t.Fatalf("%s came back as %v, %v", text.Time(moment), back, err)
		}
		d := time.Duration(rapid.Int64Range(0, 1<<55).Draw(t, "duration"))
		if back, err := parse.Duration(text.Duration(d)); err != nil || (d-back).Abs() > d/20+time.Second {
			t.Fatalf("%s came back as %v, %v", text.Duration(d), back, err)
		}
	})
}
