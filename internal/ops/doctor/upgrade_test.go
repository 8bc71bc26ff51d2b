package doctor_test

import (
	"context"
	"net"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/specs"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

func (d diagnosis) commands() []string {
	return lists.Map(d.Steps, func(step doctor.Step) string { return step.Command })
}

func (d diagnosis) hasSteps(commands ...string) {
	d.t.Helper()
	if got := d.commands(); !slices.Equal(got, commands) {
		d.t.Errorf("the steps are %q, want %q, in %s", got, commands, d)
	}
}

func (p *patient) replaces(master int) string {
	return "kops delete instance " + p.Instances(p.MasterGroups[master])[0].ID + " --cloudonly --yes"
}

// roll replaces masters, and gives their successors time to come up.
func (p *patient) roll(groups []sandbox.Group) {
	p.must(p.Replace(p.t.Context(), groups, nil))
	time.Sleep(20 * time.Minute)
}

// putBack is kops replace with a set's spec.
func (p *patient) putBack(set *snapshot.Set) {
	spec, err := specs.OfSet(p.t.Context(), open.ViewOf(p.cluster), set)
	p.must(err)
	text, err := spec.YAML()
	p.must(err)
	_, err = p.RunKops(p.t.Context(), sandbox.KopsCommand{Verb: "replace", Text: string(text)})
	p.must(err)
}

func saves(set *snapshot.Set) string {
	return "lifeboat show " + set.ID + " --spec --file old-spec.yaml"
}

const (
	replace   = "kops replace -f old-spec.yaml"
	downgrade = "kops update cluster --allow-kops-downgrade --yes"
	await     = "lifeboat verify --wait 15m"
)

func TestTheWayBackPassesOverSetsFromTheUpgradeAndShrinksAsItIsTaken(t *testing.T) {
	for _, launcher := range []sandbox.Launcher{sandbox.LaunchTemplate, sandbox.LaunchConfiguration} {
		t.Run(string(launcher), func(t *testing.T) {
			admit(t, sandbox.Spec{Launcher: launcher}, func(p *patient) {
				p.snapshot()
				good := p.snapshot()
				p.must(p.EditForUpgrade())
				p.snapshot()
				p.must(p.ApplyUpgrade(p.t.Context()))
				p.snapshot()
				p.roll(p.MasterGroups[2:])
				p.snapshot()

				d := p.examine().is(doctor.DoNotRestore, "template-changed")
				d.says("kops 1.36.2 is now 1.37.0", "kubernetesVersion 1.34.3 is now 1.35.0", "t3.nano in control-plane-us-east-1c")
				d.hasSteps(saves(good), replace, downgrade, p.replaces(2), await)
				p.putBack(good)
				p.snapshot()
				p.examine().hasSteps(downgrade, p.replaces(2), await)
				p.must(p.KopsApply(p.t.Context(), true))
				p.snapshot()
				p.examine().is(doctor.DoNotRestore, "template-changed").hasSteps(p.replaces(2), await)
				p.roll(p.MasterGroups[2:])
				p.examine().is(doctor.Healthy)
			})
		})
	}
}

func TestAnEditOfAMasterGroupAloneIsNoWayBack(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		good := p.snapshot()
		group, _ := p.Account.Object(sandbox.Bucket, p.Name+"/instancegroup/"+p.MasterGroups[0].InstanceGroup)
		_, err := p.RunKops(p.t.Context(), sandbox.KopsCommand{Verb: "replace", Text: strings.Replace(string(group.Body), "t3.medium", "t3.nano", 1)})
		p.must(err)
		p.snapshot()
		p.must(p.KopsApply(p.t.Context(), false))
		p.roll(p.MasterGroups[:1])
		p.examine().hasSteps(saves(good), replace, "kops update cluster --yes", p.replaces(0), await)
	})
}

func TestWithNoSetFromBeforeTheUpgradeNoSpecIsOffered(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.must(p.EditForUpgrade())
		p.snapshot()
		p.MustCause("upgrade-failed")
		p.examine().says("No set has the spec that worked").hasSteps("", "kops update cluster --yes", p.replaces(1), p.replaces(2), await)
	})
}

// changeMasters applies a spec on which masters take their volumes.
func (p *patient) changeMasters() {
	for _, g := range p.MasterGroups {
		group, _ := p.Account.Object(sandbox.Bucket, p.Name+"/instancegroup/"+g.InstanceGroup)
		_, err := p.RunKops(p.t.Context(), sandbox.KopsCommand{Verb: "replace", Text: strings.Replace(string(group.Body), "t3.medium", "m5.large", 1)})
		p.must(err)
	}
	p.must(p.KopsApply(p.t.Context(), false))
}

func TestAMasterThatEtcdMayNeedIsNotReplaced(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		good := p.snapshot()
		p.changeMasters()
		p.SetBoot(sandbox.Boot{Ready: sandbox.Never})
		p.roll(p.MasterGroups[2:])
		undo := []string{saves(good), replace, "kops update cluster --yes"}
		p.examine().hasSteps(append(undo, p.replaces(2), await)...)

		// With every master rolled, a set sees nothing wrong with the new spec.
		p.roll(p.MasterGroups[:2])
		p.snapshot()
		p.examine().says("for its quorum").hasSteps(append(undo, "")...)
	})
}

func TestAnUpgradeThatWorkedIsNotBlamed(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		p.changeMasters()
		p.roll(p.MasterGroups)
		p.snapshot()
		p.SetBoot(sandbox.Boot{Ready: sandbox.Never})
		p.roll(p.MasterGroups[2:])
		p.examine().is(doctor.DoNotRestore, "not-joined")
	})
}

func TestGoingBackEndsWithARestoreOnceEtcdHasMoved(t *testing.T) {
	admit(t, sandbox.Spec{EtcdVersion: "3.5.21", Workers: -1}, func(p *patient) {
		p.MustPut("data", "before")
		good := p.snapshot()
		p.must(p.Upgrade("", "3.6.12"))
		p.MustCause("upgrade-failed")
		p.snapshot()
		d := p.examine()
		if slices.ContainsFunc(d.commands(), func(c string) bool { return strings.Contains(c, "restore") }) {
			p.t.Errorf("nothing shows that the data has moved, and %s", d)
		}
		const backup = "/backups/etcd/main/2026-01-01T00:00:00Z-000001/_etcd_backup.meta"
		p.Account.PutObject(sandbox.Bucket, p.Name+backup, []byte(`{"etcdVersion":"3.6.12"}`))
		restore := "lifeboat restore " + good.ID
		p.examine().is(doctor.DoNotRestore, "template-changed").hasSteps(saves(good), replace, downgrade, restore)
		p.putBack(good)
		p.must(p.KopsApply(p.t.Context(), true))
		p.examine().is(doctor.Restore, "template-changed").hasSteps(restore)
		plan, err := restorePlan(p, good.ID)
		p.must(err)
		_, err = plan.Execute(p.t.Context())
		p.must(err)
		if p.MustBeHealthy(); p.MustGet("data") != "before" {
			p.t.Error("the data is not the set's")
		}
	})
}

func restorePlan(p *patient, set string) (*restore.Plan, error) {
	return restore.Prepare(p.t.Context(), p.cluster, restore.Options{Set: set, Wait: 20 * time.Minute, Access: p.options.Access})
}

func TestAMemberThatIsNotSeenToServeIsNotCountedOn(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		good := p.snapshot()
		p.changeMasters()
		p.SetBoot(sandbox.Boot{Ready: sandbox.Never})
		p.roll(p.MasterGroups[2:])
		silent := p.Instances(p.MasterGroups[1])[0].PrivateIP
		p.options.Access.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if host, _, _ := net.SplitHostPort(address); host == silent {
				return nil, syscall.ECONNREFUSED
			}
			return p.Dial(ctx, network, address)
		}
		p.examine().hasSteps(saves(good), replace, "kops update cluster --yes", "")
	})
}

func TestASetWithNoInstanceGroupsDoesNotPassForTheWholeWayBack(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		own, err := open.ViewOf(p.cluster).OwnStore()
		p.must(err)
		m, err := manifest.Load(p.t.Context(), own, p.snapshot().ID)
		p.must(err)
		m.InstanceGroups = nil
		p.must(m.Save(p.t.Context(), own))
		p.changeMasters()
		p.SetBoot(sandbox.Boot{Ready: sandbox.Never})
		p.roll(p.MasterGroups[2:])
		p.examine().says("kops edit instancegroup").hasSteps("", "kops update cluster --yes", p.replaces(2), await)
	})
}

func TestAClusterThatServesOnTheNewEtcdIsNotSentBack(t *testing.T) {
	admit(t, sandbox.Spec{EtcdVersion: "3.5.21"}, func(p *patient) {
		good := p.snapshot()
		p.changeMasters()
		p.SetBoot(sandbox.Boot{Ready: sandbox.Never})
		p.roll(p.MasterGroups[2:])
		const backup = "/backups/etcd/main/2026-01-01T00:00:00Z-000001/_etcd_backup.meta"
		p.Account.PutObject(sandbox.Bucket, p.Name+backup, []byte(`{"etcdVersion":"3.6.12"}`))
		d := p.examine().is(doctor.DoNotRestore, "template-changed")
		d.hasSteps("")
		if _, others := failure.Advice(d.Err()); len(others) != 1 || !strings.Contains(others[0], "`lifeboat restore "+good.ID+"`") {
			p.t.Errorf("the other ways are %q", others)
		}
	})
}
