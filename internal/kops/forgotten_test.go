package kops_test

import (
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

func TestARotationForgetsNoKey(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := sandboxtest.New(t, sandbox.Spec{Masters: 1, Workers: -1})
		state, err := kops.Read(t.Context(), sandbox.StateStore, c.Name, c.Config())
		if err != nil {
			t.Fatal(err)
		}
		old, err := state.Identity(t.Context(), kops.Public)
		if err != nil {
			t.Fatal(err)
		}
		for _, keyset := range []string{"kubernetes-ca", "service-account"} {
			c.CreateKeypair(keyset)
			c.PromoteKeypair(keyset)
			c.DistrustKeypairs(keyset)
		}
		for want, keys := range map[string][2]string{
			"":                    {old.CAs[0], old.SigningKey},
			"CA":                  {"another", old.SigningKey},
			"service-account key": {old.CAs[0], "another"},
		} {
			if got, err := state.Forgotten(t.Context(), keys[0], keys[1]); err != nil || got != want {
				t.Errorf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}
