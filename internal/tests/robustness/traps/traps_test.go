package traps_test

import (
	"slices"
	"testing"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// The rigging is that under which the sandbox's naive restores mount the old
// volumes and wedge the member that was snapshotted last.
func TestOldVolumesAreNotMountedAndNoMemberIsWedged(t *testing.T) {
	for name, denied := range map[string][]string{"first quorum by Raft log": nil, "first quorum by snapshot order": {"ebs:*"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := realtest.New(t, sandbox.Spec{Etcd: []string{"main"}, OpenAttachPolicy: true})
			c.Account.Deny(sandbox.AccessKey, denied...)
			cluster := volumes.Cluster{Name: c.Name, AWS: c.Config(), State: sandbox.StateStore}
			c.MustPut("before", "kept")
			c.SetWriteLoad(true)
			if _, err := snapshot.Take(t.Context(), cluster, snapshot.TakeOptions{}); err != nil {
				t.Fatal(err)
			}
			c.MustPut("after", "lost")
			var old []string
			for _, v := range c.Volumes() {
				old = append(old, v.ID)
			}
			c.Prefer(old...)
			c.SetBootOrder("a", "b", "c")

			access := restore.Access{Kubeconfig: c.KubeconfigPath(), EtcdEndpoints: c.EtcdEndpoints(), Dial: c.Dial}
			plan, err := restore.Prepare(t.Context(), cluster, restore.Options{Set: snapshot.Latest, Rebuild: new(bool), Access: access})
			if err != nil {
				t.Fatal(err)
			}
			if _, err := plan.Execute(t.Context()); err != nil {
				t.Fatal(err)
			}
			wantRestored(t, c, old)
		})
	}
}

func wantRestored(t *testing.T, c *sandboxtest.Cluster, old []string) {
	t.Helper()
	c.MustBeHealthy() // a write goes through every member
	for _, m := range c.Members(t.Context()) {
		if slices.Contains(old, m.VolumeID) {
			t.Errorf("%s runs on its old volume, %s", m.Name, m.VolumeID)
		}
	}
	if duplicates := c.Duplicates(); len(duplicates) > 0 {
		t.Errorf("duplicates: %q", duplicates)
	}
	if before, after := c.MustGet("before"), c.MustGet("after"); before != "kept" || after != "" {
		t.Errorf("the value from before the set is %q and the one from after it %q", before, after)
	}
}
