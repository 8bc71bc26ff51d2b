package generate_test

import (
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

func restoreAs(t *testing.T, c *fixture.Cluster, as caller) error {
	t.Helper()
	cluster := c.Target
	cluster.AWS = as.cfg
	// Modelled snapshots have no blocks to rebuild from.
	plan, err := restore.Prepare(t.Context(), cluster, restore.Options{Set: snapshot.Latest, Rebuild: new(false), Access: restore.Access{CloudOnly: true}})
	if err != nil {
		return err
	}
	return errorOf(plan.Execute(t.Context()))
}

func TestVolumesThatVanishDoNotBlockTheNextRestore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1, KMS: true})
		c.Take()
		as := assume(t, c, policyOf(t, c.Target, generate.Grant{Role: generate.RoleRestore}))
		disable := func(disabled bool) {
			for _, key := range c.EC2.Keys.All() {
				c.EC2.Keys.Edit(key.ID, func(k *fakeaws.Key) { k.Disabled = disabled })
			}
		}
		disable(true)
		if err := restoreAs(t, c, as); err == nil {
			t.Fatal("a restore succeeded with a disabled key")
		}
		denied := false
		for _, call := range c.Account.Calls() {
			denied = denied || call.Action == "DeleteVolume" && call.Error == "UnauthorizedOperation"
		}
		disable(false)
		if err := restoreAs(t, c, as); err != nil || !denied {
			t.Fatalf("%v; the deletion of a vanished volume was denied: %t", err, denied)
		}
	})
}

func TestRestoreInAStrictAccount(t *testing.T) {
	const acl = "bucket-owner-full-control"
	t.Setenv(store.ACLVariable, acl)
	synctest.Test(t, func(t *testing.T) {
		c := fixture.Unreadable(t, sandbox.Spec{Masters: 1})
		c.Account.Configure(func(s *fakeaws.Settings) { s.Unkindness.OpaqueTagValues = true })
		c.Account.Buckets.Edit(sandbox.Bucket, func(b *fakeaws.Bucket) { b.DemandsACL, b.DemandsEncryption = acl, "AES256" })
		c.Take()
		grant := generate.Grant{Role: generate.RoleRestore}
		if err := restoreAs(t, c, assume(t, c, policyOf(t, c.Target, grant))); !cloud.Denied(err) {
			t.Errorf("without the grant of the ACL: %v", err)
		}
		grant.ACL = acl
		if err := restoreAs(t, c, assume(t, c, policyOf(t, c.Target, grant))); err != nil {
			t.Error(err)
		}
	})
}
