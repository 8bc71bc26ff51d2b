package sandbox_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

func TestWhichTagsHideAVolume(t *testing.T) {
	const owner, member = "kubernetes.io/cluster/" + sandbox.DefaultName, "k8s.io/etcd/main"
	protokube, master, controlPlane := sandbox.KopsProtokube, sandbox.KopsMaster, sandbox.KopsControlPlane
	for _, test := range []struct {
		kops       sandbox.Kops
		openPolicy bool
		key, value string // an empty value removes the key
		want       sandbox.MemberState
	}{
		{controlPlane, false, "Name", "old", sandbox.Serving},
		{controlPlane, true, "KubernetesCluster", "old", sandbox.Serving},
		{controlPlane, false, "KubernetesCluster", "old", sandbox.Down},
		{controlPlane, false, owner, "shared", sandbox.Down},
		{controlPlane, false, member, "", sandbox.Down},
		{controlPlane, false, "k8s.io/role/control-plane", "", sandbox.Down},
		{controlPlane, false, "k8s.io/role/master", "", sandbox.Down},
		{controlPlane, true, "k8s.io/role/master", "", sandbox.Serving},
		{master, true, "k8s.io/role/master", "0", sandbox.Down},
		{protokube, false, "k8s.io/role/master", "0", sandbox.Serving},
		{protokube, false, owner, "", sandbox.Serving},
		{protokube, true, "KubernetesCluster", "old", sandbox.Down},
		{protokube, false, "k8s.io/etcd/retired", "yes", sandbox.Down},
	} {
		t.Run(fmt.Sprint(test), func(t *testing.T) {
			spec := sandbox.Spec{Masters: 1, Etcd: []string{"main"}, Kops: test.kops, OpenAttachPolicy: test.openPolicy}
			modelled(t, spec, func(_ *testing.T, o operator) {
				id := o.held()[0]
				o.stop()
				o.EC2.Volumes.Edit(id, func(v *fakeaws.Volume) {
					if v.Tags[test.key] = test.value; test.value == "" {
						delete(v.Tags, test.key)
					}
				})
				o.scale(1)
				o.stays(test.want, "main/a")
			})
		})
	}
}

func TestTheSeedDecidesBetweenDuplicates(t *testing.T) {
	oldWins := func(seed uint64) (won bool) {
		synctest.Test(t, func(t *testing.T) {
			options := sandbox.Options{AWS: fakeaws.Settings{Seed: seed}}
			o := operate(t, sandboxtest.NewWith(t, options, sandbox.Spec{Masters: 1, Etcd: []string{"main"}}))
			set := o.snapshot()
			o.stop()
			o.createVolumes(set)
			if got := o.Duplicates(); len(got) != 3 {
				t.Errorf("duplicates = %q, want one for each of three readers", got)
			}
			o.scale(1)
			o.MustBeHealthy()
			won = o.held()[0] == set[0].of.ID
		})
		return won
	}
	outcomes := map[bool]int{}
	for seed := range uint64(16) {
		won := oldWins(seed)
		if outcomes[won]++; oldWins(seed) != won {
			t.Errorf("seed %d gave both outcomes", seed)
		}
	}
	if len(outcomes) != 2 {
		t.Errorf("outcomes = %v, want both", outcomes)
	}
}

func TestAMasterKeepsLookingForItsVolume(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(_ *testing.T, o operator) {
		late := o.held()[2]
		o.stop()
		o.EC2.Volumes.Edit(late, func(v *fakeaws.Volume) { delete(v.Tags, "k8s.io/etcd/main") })
		o.scale(1)
		o.stays(sandbox.Down, "main/c")
		o.MustPut("quorum", "serves")
		o.tag(late, "k8s.io/etcd/main", "c/a,b,c")
		o.MustBeHealthy()
	})
}

func TestProtokubeMountsARenamedEtcdKey(t *testing.T) {
	modelled(t, sandbox.Spec{Kops: sandbox.KopsProtokube}, func(t *testing.T, o operator) {
		tags := o.Volumes()[0].Tags
		tags["k8s.io/etcd/main-old"] = tags["k8s.io/etcd/main"]
		delete(tags, "k8s.io/etcd/main")
		id := o.EC2.Volumes.Add(fakeaws.Volume{Tags: tags}).ID
		o.stays(sandbox.Down)
		if v, _ := o.EC2.Volumes.Get(id); v.State != "in-use" {
			t.Errorf("the renamed volume is %s, want in-use", v.State)
		}
	})
}

func TestEveryShapeRestores(t *testing.T) {
	for name, spec := range map[string]sandbox.Spec{
		"one master": {Masters: 1, Workers: -1},
		"one zone":   {Members: []string{"etcd-1", "etcd-2", "etcd-3"}, Zones: 1},
		"five":       {Masters: 5, Zones: 2, Etcd: []string{"main", "events", "cilium", "leases"}, Launcher: sandbox.MixedInstances},
		"protokube":  {Kops: sandbox.KopsProtokube},
		"gossip":     {Name: "c.k8s.local", Kops: sandbox.KopsMaster, KMS: true, VolumeType: "io2", FillTags: true},
	} {
		t.Run(name, func(t *testing.T) {
			modelled(t, spec, func(t *testing.T, o operator) {
				neighbour := o.Neighbour(sandbox.Spec{Name: "x." + o.Name})
				o.MustPut("key", "saved")
				set := o.snapshot()
				if spec.FillTags && len(set[0].of.Tags) != 50 {
					t.Errorf("a volume has %d tags, want 50", len(set[0].of.Tags))
				}
				o.MustPut("key", "overwritten")
				o.swap(set)
				o.check(neighbour.Healthy(t.Context()))
				o.scale(1)
				o.MustBeHealthy()
				o.wantValue("key", "saved")
			})
		})
	}
}

func TestKopsUpdate(t *testing.T) {
	modelled(t, mainOnly, func(t *testing.T, o operator) {
		set := o.snapshot()
		o.stop()
		o.EC2.Volumes.Edit(set[0].of.ID, func(v *fakeaws.Volume) { delete(v.Tags, "k8s.io/etcd/main"); v.Tags["extra"] = "x" })
		o.tag(set[1].of.ID, "Name", "hidden")
		o.check(o.KopsUpdate())
		if revived, _ := o.EC2.Volumes.Get(set[0].of.ID); !maps.Equal(revived.Tags, set[0].of.Tags) {
			t.Errorf("tags = %v, want %v", revived.Tags, set[0].of.Tags)
		}
		if n := len(o.Volumes()); n != 4 {
			t.Errorf("%d volumes, want the three and a blank twin", n)
		}
		if g, _ := o.EC2.Groups.Get(o.MasterGroups[0].Name); g.Min != 1 || g.Desired != 1 {
			t.Errorf("group is at %d/%d, want 1/1", g.Min, g.Desired)
		}
		o.createVolumes(set[2:])
		if o.KopsUpdate() == nil {
			t.Error("kops accepted two volumes of one name")
		}
	})
}

func TestTerraformFollowsVolumeIDs(t *testing.T) {
	modelled(t, mainOnly, func(t *testing.T, o operator) {
		set := o.snapshot()
		o.stop()
		o.EC2.Volumes.Edit(set[0].of.ID, func(v *fakeaws.Volume) { clear(v.Tags) })
		o.EC2.Volumes.Delete(set[1].of.ID)
		o.EC2.Volumes.Delete(set[2].of.ID)
		o.TerraformImport("main", "c", o.createVolumes(set)[2])
		o.TerraformApply()
		var members []string
		for _, v := range o.Volumes() {
			members = append(members, v.Tags["k8s.io/etcd/main"][:1])
		}
		if slices.Sort(members); !slices.Equal(members, []string{"a", "a", "b", "b", "c"}) {
			t.Errorf("volumes answer for %v, want a revived, b twinned and c left alone", members)
		}
	})
}

func BenchmarkModelledCluster(b *testing.B) {
	for _, clusters := range []int{1, 100} {
		b.Run(fmt.Sprint(clusters), func(b *testing.B) {
			for b.Loop() {
				s, err := sandbox.New(sandbox.Options{})
				for i := 0; i < clusters && err == nil; i++ {
					_, err = s.AddCluster(b.Context(), sandbox.Spec{Name: fmt.Sprintf("c%d.example.com", i)})
				}
				if err != nil {
					b.Fatal(err)
				}
				s.Close()
			}
		})
	}
}
