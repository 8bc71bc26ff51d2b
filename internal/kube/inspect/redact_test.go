package inspect

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/kube/object"
)

func TestOnlyKnownAnnotationsOfASecretAreShown(t *testing.T) {
	secret := &object.Object{}
	secret.SetAnnotations(map[string]string{
		"kapp.k14s.io/original-diff": "+ password: hunter2",
		"example.com/copy":           "data:\n  password: hunter2",
		"meta.helm.sh/release-name":  "shop",
	})
	hidden := redact(secret)
	text, err := json.Marshal(secret.Object)
	if err != nil || !hidden || strings.Contains(string(text), "hunter2") || !strings.Contains(string(text), "shop") {
		t.Errorf("got %s, %v", text, err)
	}
	if len(object.Child(secret.Object, "data")) == 0 {
		t.Errorf("the API server would accept %s", text)
	}
}
