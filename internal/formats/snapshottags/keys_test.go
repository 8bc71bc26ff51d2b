package snapshottags_test

import (
	"encoding/json"
	"errors"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
)

// The keys are further fields of two tags, which a reader that does not know them passes over.
func TestTheKeysOfFormat1AreFrozen(t *testing.T) {
	all := frozen(t)
	data, err := os.ReadFile("testdata/format1-keys.json")
	if err := errors.Join(err, json.Unmarshal(data, &all)); err != nil {
		t.Fatal(err)
	}
	want := example()
	want.Keys = snapshottags.Keys{
		ServiceAccounts:  []string{"6b86b273ff34fce1", "d4735e3a265e16ee"},
		Signer:           "7587123456789012345678901234",
		EncryptionConfig: "4e07408562bedb8b",
	}
	want.Proof = &snapshottags.Proof{Revision: 987654, Objects: 4200, SecretKeys: []string{"aescbc:v1:key1", "identity"}}
	got, err := snapshottags.Parse(all)
	if diff := cmp.Diff(want, got) + cmp.Diff(asWritten(all), want.Tags()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}
