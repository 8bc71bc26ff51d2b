package sandbox_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func (o operator) wantConsole(g sandbox.Group, text string) {
	o.t.Helper()
	if console := o.Instances(g)[0].Console; !strings.Contains(console, text) {
		o.t.Errorf("console of %s = %q, want %q in it", g.Name, console, text)
	}
}

func (o operator) wantFailedLaunch(g sandbox.Group) {
	o.t.Helper()
	if group, _ := o.EC2.Groups.Get(g.Name); !slices.ContainsFunc(group.Activities, func(a fakeaws.Activity) bool { return a.Status == "Failed" }) {
		o.t.Errorf("%s has no failed launch: %+v", g.Name, group.Activities)
	}
}

// evidence checks what each disaster leaves in a cluster of three members of etcd main.
var evidence = map[string]func(*testing.T, operator){
	"keys-deleted": func(t *testing.T, o operator) {
		o.MustBeHealthy()
		if counts, err := o.Count(t.Context()); err != nil || counts["secrets"] != 0 || counts["namespaces"] != 4 {
			t.Errorf("counts = %v, %v; want the system namespaces alone", counts, err)
		}
		o.wantValue("key", "")
	},
	"namespace-deleted": func(t *testing.T, o operator) {
		o.MustBeHealthy()
		counts, err := o.Count(t.Context())
		if _, gone := o.Contents(t.Context(), sandbox.Shop); gone == nil || err != nil || counts["secrets"] != 6 {
			t.Errorf("counts = %v, %v; want shop and its Secret gone, and nothing else", counts, err)
		}
		o.wantValue("key", "value")
	},
	"bad-sync": func(t *testing.T, o operator) {
		o.MustBeHealthy()
		lines, err := o.Contents(t.Context(), sandbox.Billing)
		for _, want := range []string{"configmap/app-1 staging owner=payments", "configmap/release v2", "secret/app-1 staging-password", "role/app-1 *"} {
			if err != nil || !slices.Contains(lines, want) {
				t.Errorf("billing holds %q, %v; want %q in it", lines, err, want)
			}
		}
	},
	"quorum-lost": func(_ *testing.T, o operator) {
		o.stays(sandbox.Waiting, "main/a")
		o.stays(sandbox.Idle, "main/b", "main/c")
	},
	"blank-volumes": func(_ *testing.T, o operator) {
		o.stays(sandbox.Idle, "main/a", "main/b", "main/c")
		o.wantConsole(o.MasterGroups[0], "0 members registered")
	},
	"mixed-volumes": func(t *testing.T, o operator) {
		o.MustBeHealthy()
		old, _ := o.EC2.Volumes.Get(o.held()[0])
		restored, _ := o.EC2.Volumes.Get(o.held()[1])
		if old.SnapshotID != "" || old.Tags["KubernetesCluster"] == o.Name || restored.SnapshotID == "" || len(o.Duplicates()) != 3 {
			t.Errorf("held %+v and %+v, duplicates %q", old, restored, o.Duplicates())
		}
	},
	"bad-rollout": func(t *testing.T, o operator) {
		o.stays(sandbox.Down, "main/b", "main/c")
		o.wantConsole(o.MasterGroups[1], "Hash validation")
		for i, want := range []string{"1", "2", "2"} {
			if got := o.Instances(o.MasterGroups[i])[0].Tags["aws:ec2launchtemplate:version"]; got != want {
				t.Errorf("master %d runs template version %q, want %s", i, got, want)
			}
		}
	},
	"upgrade-failed": func(t *testing.T, o operator) {
		o.stays(sandbox.Down, "main/b", "main/c")
		o.wantConsole(o.MasterGroups[1], "kubelet: v1.35.0")
		o.wantConsole(o.MasterGroups[2], "Out of memory")
		if version, _ := o.Account.Object(sandbox.Bucket, o.Name+"/kops-version.txt"); string(version.Body) != "1.37.0" {
			t.Errorf("kops is %q", version.Body)
		}
	},
	"cluster-deleted": func(t *testing.T, o operator) {
		o.stays(sandbox.Down, "main/a", "main/b", "main/c")
		if len(o.Volumes())+len(o.EC2.Groups.All()) > 0 || o.KopsApply(t.Context(), false) == nil {
			t.Error("volumes, groups or the spec are left")
		}
	},
	"ami-gone": func(_ *testing.T, o operator) {
		o.wantFailedLaunch(o.WorkerGroup)
		o.stays(sandbox.Serving, "main/a", "main/b", "main/c")
	},
	"dns-placeholder": func(t *testing.T, o operator) {
		o.stays(sandbox.Serving, "main/a", "main/b", "main/c")
		o.wantConsole(o.WorkerGroup, "203.0.113.123")
		if zone, _ := o.Account.HostedZones.Get(o.HostedZone); zone.Records[0].Values[0] != "203.0.113.123" {
			t.Errorf("records = %+v", zone.Records)
		}
	},
	"no-nat-route": func(_ *testing.T, o operator) {
		o.stays(sandbox.Down, "main/c")
		o.wantConsole(o.MasterGroups[2], "timed out")
	},
	"profile-no-role": func(_ *testing.T, o operator) {
		o.stays(sandbox.Down, "main/c")
		o.wantConsole(o.MasterGroups[2], "NoCredentialProviders")
		o.Account.Profiles.Edit(o.MasterGroups[2].Profile, func(p *fakeaws.Profile) { p.Roles = []string{"masters"} })
		o.MustBeHealthy()
	},
	"terraform-recreated": func(_ *testing.T, o operator) {
		o.stays(sandbox.Idle, "main/a", "main/b", "main/c")
		o.wantConsole(o.MasterGroups[0], "is already in use")
		o.wantConsole(o.MasterGroups[0], "127.0.0.1:4001: connect: connection refused")
	},
	"zone-down": func(_ *testing.T, o operator) {
		o.wantFailedLaunch(o.MasterGroups[2])
		o.waitFor(sandbox.Serving, "main/a", "main/b")
		o.stays(sandbox.Down, "main/c")
	},
	"still-booting": func(t *testing.T, o operator) {
		age := time.Since(o.Instances(o.MasterGroups[0])[0].Launched)
		if age < 4*time.Minute || age > 7*time.Minute || o.Healthy(t.Context()) == nil {
			t.Errorf("want masters four minutes old and not Ready; they are %s old", age)
		}
	},
}

func checkDisaster(name string) func(*testing.T, operator) {
	return func(t *testing.T, o operator) {
		o.check(o.Load(t.Context(), 20))
		o.MustPut("key", "value")
		o.MustCause(name)
		evidence[name](t, o)
	}
}

func TestDisastersLeaveTheirEvidence(t *testing.T) {
	for _, d := range sandbox.Disasters() {
		t.Run(d.Name, func(t *testing.T) { modelled(t, mainOnly, checkDisaster(d.Name)) })
	}
}

func TestDisastersEndOnEveryShape(t *testing.T) {
	for _, d := range sandbox.Disasters() {
		for _, spec := range []sandbox.Spec{{Masters: 1}, {Masters: 5, Zones: 2}, {Kops: "1.18.3", Workers: -1}} {
			t.Run(d.Name, func(t *testing.T) {
				modelled(t, spec, func(t *testing.T, o operator) {
					o.MustCause(d.Name)
					for _, i := range o.EC2.Instances.All() {
						if !strings.HasPrefix(i.PrivateIP, "127.") {
							t.Errorf("%s has the address %s", i.ID, i.PrivateIP)
						}
					}
				})
			})
		}
	}
}
