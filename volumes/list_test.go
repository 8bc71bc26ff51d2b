package volumes_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/volumes"
)

func with(t *testing.T, spec sandbox.Spec, test func(*testing.T, *sandboxtest.Cluster, volumes.Cluster)) {
	synctest.Test(t, func(t *testing.T) {
		unkind := fakeaws.Settings{Unkindness: fakeaws.Unkindness{EmptyPage: 0.4, Shuffle: 1}}
		c := sandboxtest.NewWith(t, sandbox.Options{AWS: unkind}, spec)
		test(t, c, volumes.Cluster{Name: c.Name, AWS: c.Config()})
	})
}

func list(t *testing.T, cluster volumes.Cluster) *volumes.Inventory {
	t.Helper()
	inventory, err := volumes.List(t.Context(), cluster)
	if err != nil {
		t.Fatal(err)
	}
	return inventory
}

func TestEveryMemberIsFoundAndNoNeighbour(t *testing.T) {
	for want, spec := range map[string]sandbox.Spec{
		"[main/a events/a]": {Masters: 1, Kops: sandbox.KopsProtokube},
		"[main/1 main/2 main/3 events/1 events/2 events/3]": {Zones: 1, Members: []string{"1", "2", "3"}, Kops: sandbox.KopsMaster},
		"[main/a events/a cilium/a leases/a]":               {Masters: 1, Etcd: []string{"main", "events", "cilium", "leases"}},
	} {
		with(t, spec, func(t *testing.T, c *sandboxtest.Cluster, cluster volumes.Cluster) {
			names := []string{c.Name, c.Name + ".au", "x." + c.Name}
			for _, name := range names[1:] {
				c.Neighbour(sandbox.Spec{Name: name})
			}
			inventory := list(t, cluster)
			if fmt.Sprint(inventory.Roster) != want || len(inventory.Volumes) != len(inventory.Roster) || len(inventory.Warnings) > 0 {
				t.Errorf("want %s, got %+v", want, inventory)
			}
			if got, err := volumes.Clusters(t.Context(), cluster.AWS); !slices.Equal(got, names) || err != nil {
				t.Errorf("clusters %v, %v", got, err)
			}
		})
	}
}

func TestTagsEditedByHand(t *testing.T) {
	const key = "k8s.io/etcd/main"
	for name, test := range map[string]struct {
		edit      func(fakeaws.Tags)
		status    volumes.Status
		mountable bool
	}{
		"etcd-manager reads neither name": {func(t fakeaws.Tags) { t["KubernetesCluster"], t["Name"] = "old", "old" }, volumes.Live, true},
		"protokube reads no owner":        {func(t fakeaws.Tags) { delete(t, "kubernetes.io/cluster/"+sandbox.DefaultName) }, volumes.Live, true},
		"kops reads only the names":       {func(t fakeaws.Tags) { delete(t, key) }, volumes.Live, false},
		"a renamed key names no member":   {func(t fakeaws.Tags) { t[key+"-old"], t["Name"] = t[key], "old"; delete(t, key) }, volumes.Stray, false},
		"live tags win over a mark": {func(t fakeaws.Tags) {
			t["lifeboat/cluster"], t["lifeboat/retired"] = sandbox.DefaultName, "format=1 run=r"
		}, volumes.Live, true},
	} {
		with(t, sandbox.Spec{Masters: 1}, func(t *testing.T, c *sandboxtest.Cluster, cluster volumes.Cluster) {
			id := list(t, cluster).Volumes[0].ID
			c.EC2.Volumes.Edit(id, func(v *fakeaws.Volume) { test.edit(v.Tags) })
			inventory := list(t, cluster)
			i := slices.IndexFunc(inventory.Volumes, func(v volumes.Volume) bool { return v.ID == id })
			if i < 0 || inventory.Volumes[i].Status != test.status || inventory.Volumes[i].Mountable != test.mountable || len(inventory.Roster) > 2 {
				t.Errorf("%s: %+v", name, inventory)
			}
		})
	}
}

func TestTheRosterOutlivesTheVolumes(t *testing.T) {
	with(t, sandbox.Spec{}, func(t *testing.T, c *sandboxtest.Cluster, cluster volumes.Cluster) {
		for _, v := range list(t, cluster).Volumes[1:] {
			c.EC2.Volumes.Delete(v.ID)
		}
		if got := list(t, cluster); len(got.Roster) != 3 || len(got.Warnings) != 2 {
			t.Errorf("from tags: %+v", got)
		}
		cluster.State = sandbox.StateStore
		if got := list(t, cluster); len(got.Roster) != 6 || len(got.Warnings) != 5 {
			t.Errorf("from the spec: %+v", got)
		}
	})
}

func TestRequireSaysWhereToLook(t *testing.T) {
	with(t, sandbox.Spec{}, func(t *testing.T, c *sandboxtest.Cluster, cluster volumes.Cluster) {
		elsewhere, wildcard := cluster, cluster
		elsewhere.State, elsewhere.AWS.Region, wildcard.Name = sandbox.StateStore, "us-west-2", "*"
		for want, asked := range map[string]volumes.Cluster{"pass --region us-east-1": elsewhere, "are: " + c.Name: wildcard} {
			_, err := volumes.Require(t.Context(), asked)
			if !errors.Is(err, volumes.ErrRefused) || !strings.Contains(strings.Join(failure.Steps(err), " "), want) {
				t.Errorf("want %q, got %v: %v", want, err, failure.Steps(err))
			}
		}
	})
}
