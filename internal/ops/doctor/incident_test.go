package doctor_test

import (
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

var incidents = []struct {
	name    string
	verdict doctor.Verdict
	causes  []string
	says    []string
}{
	{"mixed-volumes", doctor.Restore, []string{"mixed-volumes"}, []string{`KubernetesCluster="old.`}},
	{"bad-rollout", doctor.DoNotRestore, []string{"template-changed"},
		[]string{"a restore would boot the same template", "since set ", "t3.medium is now m5.large", "the user data changed", "Hash validation of nodeup failed"}},
	{"ami-gone", doctor.DoNotScaleDown, []string{"image"}, []string{"Do not scale anything down", "fail launch [ami-"}},
	{"dns-placeholder", doctor.DoNotRestore, []string{"api-record"}, []string{"placeholder 203.0.113.123", "would not help"}},
	{"no-nat-route", doctor.DoNotRestore, []string{"route"}, []string{"us-east-1c has no way out", "would not help", "Connection timed out"}},
	{"profile-no-role", doctor.DoNotRestore, []string{"instance-profile"}, []string{"has no role", "would not help"}},
	{"terraform-recreated", doctor.Restore, []string{"blank-volumes"}, []string{`"attachment point already in use" is harmless`}},
	{"zone-down", doctor.DoNotRestore, []string{"zone"}, []string{"zone us-east-1c", "has a quorum, with 2 of 3", "Do not restore"}},
	{"still-booting", doctor.Wait, []string{"booting"}, []string{"launched 4m", "11 minutes"}},
	{"quorum-lost", doctor.Restore, []string{"blank-volumes"}, nil},
	{"keys-deleted", doctor.Healthy, nil, []string{"`lifeboat history`"}},
}

func TestEachIncidentGetsItsOwnCauseAndVerdict(t *testing.T) {
	for _, incident := range incidents {
		t.Run(incident.name, func(t *testing.T) {
			admit(t, sandbox.Spec{}, func(p *patient) {
				p.snapshot()
				p.MustCause(incident.name)
				time.Sleep(time.Second)
				d := p.examine().is(incident.verdict, incident.causes...).says(incident.says...)
				for _, symptom := range check.Failures(d.Symptoms) {
					if symptom.Fix != "" {
						t.Errorf("the symptom %s has the fix %q", symptom.ID, symptom.Fix)
					}
				}
				if incident.verdict == doctor.Restore {
					p.restore()
					p.examine().is(doctor.Healthy)
				}
			})
		})
	}
}

func TestVerdictsFromAWSAlone(t *testing.T) {
	for name, verdict := range map[string]doctor.Verdict{
		"mixed-volumes": doctor.Restore, "bad-rollout": doctor.DoNotRestore, "ami-gone": doctor.DoNotScaleDown, "dns-placeholder": doctor.DoNotRestore,
		"no-nat-route": doctor.DoNotRestore, "profile-no-role": doctor.DoNotRestore, "terraform-recreated": doctor.Restore, "zone-down": doctor.DoNotRestore,
		"still-booting": doctor.Wait,
	} {
		t.Run(name, func(t *testing.T) {
			admit(t, sandbox.Spec{}, func(p *patient) { // and with no set
				time.Sleep(time.Hour)
				p.MustCause(name)
				p.options.Access.CloudOnly = true
				if d := p.examine(); d.Verdict != verdict {
					p.t.Errorf("want %s, got %s", verdict, d)
				}
			})
		})
	}
}

func TestHealthyClustersGetNoFinding(t *testing.T) {
	for name, spec := range map[string]sandbox.Spec{
		"default":   {},
		"one":       {Masters: 1, Name: "one.k8s.local", Workers: -1},
		"crowded":   {Masters: 5, Zones: 2, Etcd: []string{"main", "events", "cilium", "leases"}, Launcher: sandbox.MixedInstances},
		"protokube": {Kops: sandbox.KopsProtokube},
	} {
		t.Run(name, func(t *testing.T) {
			admit(t, spec, func(p *patient) {
				p.snapshot()
				p.Neighbour(sandbox.Spec{Name: "x." + p.Name}).MustCause("mixed-volumes")
				p.examine().hasNoFinding()
			})
		})
	}
}

func TestEveryMixedVolumeIsNamed(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.MustCause("mixed-volumes")
		d := p.examine().says("there is no set to restore")
		for _, v := range p.Volumes() {
			d.says(v.ID)
		}
	})
}

func TestBadRolloutIsFoundWhenTheNewestSetAlreadyHoldsIt(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.MustCause("bad-rollout")
		p.snapshot()
		p.examine().is(doctor.DoNotRestore, "template-changed").says("since its version 1")
	})
}

func TestADamagedJournalDoesNotHideWhatASetLaunched(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		p.MustCause("bad-rollout")
		p.Account.PutObject(sandbox.Bucket, "lifeboat/"+p.Name+"/journals/000001.json", nil)
		p.examine().says("template-changed", "since set ")
	})
}

func TestBlankVolumesAreStillTheCauseWhenTheMastersAreOld(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		p.MustCause("terraform-recreated")
		time.Sleep(time.Hour)
		if d := p.examine().says("blank volumes", "/dev/xvdu is already in use"); d.Verdict != doctor.Restore {
			p.t.Errorf("got %s", d)
		}
	})
}

func TestAGoneImageComesBeforeARestoreThatIsNeeded(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		p.MustCause("mixed-volumes")
		p.MustCause("ami-gone")
		p.examine().is(doctor.DoNotScaleDown, "mixed-volumes", "image").says("do not restore yet", "The data is damaged too")
		if p.plan().Err() == nil {
			p.t.Error("restore does not refuse")
		}
	})
}

func TestTheWorkersTroubleDoesNotHoldUpARestoreThatIsNeeded(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.MustCause("mixed-volumes")
		p.Account.Profiles.Edit(p.WorkerGroup.Profile, func(profile *fakeaws.Profile) { profile.Roles = nil })
		p.examine().is(doctor.Restore, "mixed-volumes", "instance-profile")
	})
}

func TestWaitingEnds(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		p.MustCause("still-booting")
		time.Sleep(9 * time.Minute)
		p.examine().hasNoFinding()
	})
}
