package encryption_test

import (
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/encryption"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

func TestAConfigAndAStoredValueNameAKeyAlike(t *testing.T) {
	for entries, values := range map[string][]string{
		`{resources: [secrets], providers: [{aesgcm: {keys: [{name: a}, {name: "b:c"}]}}, {identity: {}}]}`: {
			"k8s:enc:aesgcm:v1:a:\xff:", "k8s:enc:aesgcm:v1:b:c:data", "k8s\x00plain",
		},
		`{resources: ["*.*"], providers: [{kms: {name: old}}, {kms: {apiVersion: v2, name: new}}]}`: {
			"k8s:enc:kms:v1:old:data", "k8s:enc:kms:v2:new:data",
		},
		`{resources: [secrets], providers: [{identity: {}}]}, {resources: ["*."], providers: [{kms: {name: rest}}]}`: {"{}"},
		`{resources: [configmaps], providers: [{kms: {name: maps}}]}`:                                                {"{}"},
	} {
		var want []string
		for _, value := range values {
			want = append(want, registry.KeyName([]byte(value)))
		}
		if got, err := encryption.SecretKeyNames([]byte("resources: [" + entries + "]")); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s gives %q, %v; want %q", entries, got, err, want)
		}
	}
}
