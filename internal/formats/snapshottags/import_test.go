package snapshottags_test

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
)

func TestFormat2IsFrozen(t *testing.T) {
	data, err := os.ReadFile("testdata/format2.json") // the file must never change
	var all map[string]string
	if err := errors.Join(err, json.Unmarshal(data, &all)); err != nil {
		t.Fatal(err)
	}
	stamp, err := snapshottags.Parse(all)
	want := &snapshottags.Import{From: "an empty store", Source: "./main.db", Digest: "5feceb66ffc86f38d952786c", Revision: 19459440000000}
	if diff := cmp.Diff(want, stamp.Import); err != nil || diff != "" {
		t.Errorf("read: %v\n%s", err, diff)
	}
	if diff := cmp.Diff(asWritten(all), stamp.Tags()); diff != "" {
		t.Errorf("written:\n%s", diff)
	}
}

func TestTheTagsOfAnImportFitTheEBSDirectAPI(t *testing.T) {
	stamp := example()
	stamp.Import = &snapshottags.Import{From: strings.Repeat("a b", 500), Source: strings.Repeat("é", 500), Revision: 1}
	tags := stamp.NewTags(map[string]string{"empty": "", "long": strings.Repeat("x", 256), "team": "a"})
	for key, value := range tags {
		if value == "" || len(value) > 255 {
			t.Errorf("%s has %d bytes", key, len(value))
		}
	}
	if _, err := snapshottags.Parse(tags); err != nil || tags["team"] != "a" || len(tags) > 50 {
		t.Errorf("%v, in %v", err, tags)
	}
}
