package sandbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

var oneMember = sandbox.Spec{Masters: 1, Etcd: []string{"main"}}

func (o operator) reboot() {
	o.t.Helper()
	o.check(o.Replace(o.t.Context(), o.MasterGroups, nil))
}

func TestAMissingMarkerDiscardsTheData(t *testing.T) {
	inBoth(t, mainOnly, func(t *testing.T, o operator) {
		o.MustPut("key", "value")
		o.Account.DeleteObject(sandbox.Bucket, o.MarkerKey("main"))
		o.reboot()
		o.MustBeHealthy()
		o.wantValue("key", "")
		if _, ok := o.Account.Object(sandbox.Bucket, o.MarkerKey("main")); !ok {
			t.Error("the marker was not written again")
		}
	})
}

func TestAQueuedCommandOverridesTheVolumes(t *testing.T) {
	inBoth(t, oneMember, func(t *testing.T, o operator) {
		o.MustPut("key", "backed up")
		command, err := o.QueueRestore(t.Context(), "main")
		o.check(err)
		o.MustPut("key", "on the volume")
		o.stays(sandbox.Serving, "main/a")
		o.wantValue("key", "on the volume")
		o.reboot()
		o.MustBeHealthy()
		o.wantValue("key", "backed up")
		if _, ok := o.Account.Object(sandbox.Bucket, command); ok {
			t.Error("the command is still queued")
		}
	})
}

func (o operator) blankOneMember() {
	o.t.Helper()
	id := o.held()[2]
	o.check(o.Replace(o.t.Context(), o.MasterGroups[2:], func() error {
		o.EC2.Volumes.Delete(id)
		return o.KopsUpdate()
	}))
}

func TestOneBlankMemberIsAddedBack(t *testing.T) {
	inBoth(t, mainOnly, func(_ *testing.T, o operator) {
		o.MustPut("key", "value")
		o.blankOneMember()
		o.MustBeHealthy()
		o.wantValue("key", "value")
	})
}

func TestOlderKopsLeavesABlankMemberIdle(t *testing.T) {
	modelled(t, sandbox.Spec{Kops: sandbox.KopsMaster}, func(_ *testing.T, o operator) {
		o.blankOneMember()
		o.stays(sandbox.Idle, "main/c")
	})
}

func TestProtokubeStartsEmptyOnBlankVolumes(t *testing.T) {
	inBoth(t, sandbox.Spec{Masters: 1, Etcd: []string{"main"}, Kops: sandbox.KopsProtokube}, func(_ *testing.T, o operator) {
		o.MustPut("key", "value")
		o.reboot()
		o.MustBeHealthy()
		o.wantValue("key", "value")
		o.MustCause("blank-volumes")
		o.MustBeHealthy()
		o.wantValue("key", "")
	})
}

func (o operator) wantIdle(reason string) {
	o.t.Helper()
	o.waitFor(sandbox.Idle, "main/a")
	o.stays(sandbox.Idle, "main/a")
	if got := o.Members(o.t.Context())[0].Reason; !strings.Contains(got, reason) {
		o.t.Errorf("reason = %q, want %q in it", got, reason)
	}
}

func TestAVersionThatIsNotShippedNeverStarts(t *testing.T) {
	spec := sandbox.Spec{Masters: 1, Etcd: []string{"main"}, Kops: sandbox.KopsMaster, EtcdVersion: "3.4.13"}
	inBoth(t, spec, func(_ *testing.T, o operator) {
		set := o.snapshot()
		o.check(o.Upgrade(sandbox.KopsControlPlane, "3.6.12"))
		o.reboot()
		o.MustBeHealthy()
		set[0].of = o.Volumes()[0] // with today's role tags
		o.swap(set)
		o.scale(1)
		o.wantIdle("unknown etcd version v3.4.13")
	})
}

func TestIdentityComesFromTheTag(t *testing.T) {
	modelled(t, mainOnly, func(t *testing.T, o operator) {
		set := o.snapshot()
		set[2].id = set[0].id
		o.swap(set)
		o.scale(1)
		o.stays(sandbox.Wedged, "main/c")

		stranger := o.held()[0]
		o.stop()
		o.tag(stranger, "k8s.io/etcd/main", "z/a,b,c")
		o.scale(1)
		o.stays(sandbox.Serving)
		if console := o.Instances(o.MasterGroups[0])[0].Console; !strings.Contains(console, "etcd-z is not among the nodes") {
			t.Errorf("console = %q", console)
		}
	})
}

func TestNodesTurnReadyWhenTold(t *testing.T) {
	modelled(t, sandbox.Spec{}, func(t *testing.T, o operator) {
		o.SetBoot(sandbox.Boot{Delay: 2 * time.Minute, Ready: 11 * time.Minute})
		o.stop()
		o.scale(1)
		time.Sleep(119 * time.Second)
		if got := o.InState(t.Context(), sandbox.Down); len(got) != 6 {
			t.Errorf("only %v are down before the masters boot", got)
		}
		time.Sleep(9 * time.Minute)
		if len(o.InState(t.Context(), sandbox.Serving)) != 6 || o.Healthy(t.Context()) == nil {
			t.Error("want etcd serving and no Node Ready a second short of eleven minutes")
		}
		time.Sleep(2 * time.Second)
		o.check(o.Healthy(t.Context()))

		o.SetBoot(sandbox.Boot{Ready: sandbox.Never}, "b")
		o.reboot()
		if time.Sleep(24 * time.Hour); o.Healthy(t.Context()) == nil {
			t.Error("a master that never turns Ready did")
		}
	})
}

func TestBadSpecsAreRefused(t *testing.T) {
	for want, spec := range map[string]sandbox.Spec{
		"1, 3 or 5":      {Masters: 2},
		"zones":          {Zones: 4},
		"cluster name":   {Name: "A B"},
		"member names":   {Members: []string{"a", "a", "b"}},
		"etcd clusters":  {Etcd: []string{"events"}},
		"launcher":       {Launcher: "spot"},
		"kops version":   {Kops: "latest"},
		"does not ship":  {EtcdVersion: "3.4.13"},
		"volume type":    {VolumeType: "st1"},
		"IOPS":           {VolumeType: "gp2", Iops: 100},
		"kops sets that": {Tags: fakeaws.Tags{"k8s.io/etcd/x": "y"}},
	} {
		if err := spec.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error %v, want %q in it", spec, err, want)
		}
	}
}
