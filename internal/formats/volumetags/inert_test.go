package volumetags_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
)

// The fixture is frozen: volumes with these tags are out there.
func TestFormat1(t *testing.T) {
	data, err := os.ReadFile("testdata/format1.json")
	if err != nil {
		t.Fatal(err)
	}
	var frozen struct{ Live, Staged, Retired map[string]string }
	if err := json.Unmarshal(data, &frozen); err != nil {
		t.Fatal(err)
	}
	diff := cmp.Diff(frozen.Staged, volumetags.Staged(frozen.Live, cluster, "s3://state/lifeboat/"+cluster, mark)) +
		cmp.Diff(frozen.Retired, volumetags.Retired(frozen.Live, cluster, mark))
	if diff != "" {
		t.Errorf("format 1 changed: %s", diff)
	}
	want := mark
	want.Format = 1
	for _, value := range []string{frozen.Staged[volumetags.StagedKey], frozen.Retired[volumetags.RetiredKey]} {
		if got, err := volumetags.ParseMark(value); got != want || err != nil {
			t.Errorf("%q reads as %+v, %v", value, got, err)
		}
	}
}

func TestANewerMarkIsRefused(t *testing.T) {
	if _, err := volumetags.ParseMark("format=2 anything;at=%all"); err == nil || !strings.Contains(err.Error(), "has format 2") {
		t.Errorf("error: %v", err)
	}
}

func FuzzMark(f *testing.F) {
	f.Add("restore-1", "main", "a b=&%")
	f.Fuzz(func(t *testing.T, run, etcd, member string) {
		_, _ = volumetags.ParseMark(run)
		want := volumetags.Mark{Format: volumetags.Format, Run: "r" + run, Etcd: etcd, Member: member}
		if got, err := volumetags.ParseMark(want.String()); got != want || err != nil {
			t.Errorf("%+v reads back as %+v, %v", want, got, err)
		}
	})
}

func FuzzMembership(f *testing.F) {
	for _, value := range []string{"a/a,b,c", "us-east-1a/us-east-1a", "a/b,c", "a/a,", "/", "a/a, b", "a/a/a"} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		member, all, err := volumetags.ParseMembership(value)
		if err != nil {
			return
		}
		identity := volumetags.Identity(cluster, "main", member, all)
		again, allAgain, err := volumetags.ParseMembership(identity[volumetags.EtcdPrefix+"main"])
		etcd, named, ok := volumetags.ParseVolumeName(identity[volumetags.Name], cluster)
		if err != nil || again != member || !slices.Equal(all, allAgain) || !slices.Contains(all, member) || !ok || etcd != "main" || named != member {
			t.Errorf("%q gives %v, which reads back as %q %q and %q %q (%v)", value, identity, again, allAgain, etcd, named, err)
		}
	})
}
