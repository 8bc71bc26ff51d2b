package doctor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/ops/recovery"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// snapshotRead takes a set, and records a deep read that found damage in these members.
func (p *patient) snapshotRead(damage map[string]string) *snapshot.Set {
	set := p.snapshot()
	for _, one := range set.Snapshots {
		verdict := "verdict=sound revision=9"
		if kind := damage[one.String()]; kind != "" {
			verdict = "verdict=unsound damage=" + kind
		}
		p.EC2.Snapshots.Edit(one.SnapshotID, func(s *fakeaws.Snapshot) { s.Tags["lifeboat/proof"] = verdict })
	}
	return set
}

func (d diagnosis) advises(command string) diagnosis {
	d.t.Helper()
	if next := fmt.Sprint(failure.Steps(d.Err())); !strings.Contains(next, "`"+command+"`") {
		d.t.Errorf("want %s, got %s", command, next)
	}
	return d
}

func (d diagnosis) neverSays(phrase string) diagnosis {
	d.t.Helper()
	if strings.Contains(d.String(), phrase) {
		d.t.Errorf("%q is in %s", phrase, d)
	}
	return d
}

func TestTheSetThatIsAdvisedIsFromBeforeTheDamage(t *testing.T) {
	for name, cron := range map[string]func(*patient){
		"read": func(p *patient) {
			p.snapshotRead(map[string]string{"main/a": "blank-volume", "events/a": "blank-volume"})
		},
		"not read": func(p *patient) { p.snapshot() },
	} {
		t.Run(name, func(t *testing.T) {
			admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
				good := p.snapshot()
				p.MustCause("blank-volumes")
				cron(p)
				p.examine().is(doctor.Restore, "blank-volumes").advises("lifeboat restore " + good.ID).says("loses everything written after")
			})
		})
	}
}

func TestOneCorruptMemberIsReplacedAndNotRestored(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshotRead(nil)
		p.snapshotRead(map[string]string{"main/b": "bad-key-file"})
		p.examine().is(doctor.Healthy).says("warn corrupt-member [main/b]", "can pass")

		newest := p.snapshotRead(map[string]string{"main/b": "bad-wal"})
		p.examine().is(doctor.DoNotRestore, "corrupt-member").neverSays("Restore another set").
			says("A member's volume is corrupt", "`lifeboat repair member main/b`", newest.Snapshots[1].VolumeID)

		p.MustCause("blank-volumes")
		p.examine().is(doctor.Restore, "blank-volumes").advises("lifeboat restore " + newest.ID)
	})
}

func TestMissingControlFilesAreFixedWithNoDowntime(t *testing.T) {
	admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
		for _, file := range p.Account.Objects(sandbox.Bucket, p.Name+"/backups/etcd/main/control/") {
			p.Account.DeleteObject(sandbox.Bucket, file.Key)
		}
		var warnings []string
		p.cluster.Progress = func(e volumes.Event) {
			if e.Warning {
				warnings = append(warnings, e.Message)
			}
		}
		p.snapshot()
		if len(warnings) != 1 || !strings.Contains(warnings[0], "do not run `kops update cluster`") {
			p.t.Errorf("the cron warned of %q", warnings)
		}
		p.examine().is(doctor.DoNotRestore, "control-files").says("Do not run `kops update cluster`").neverSays("--fix-control-files").
			says("`lifeboat repair control-files --yes`")

		plan, err := recovery.PrepareControlRepair(p.t.Context(), p.cluster)
		p.must(err)
		p.must(plan.Execute(p.t.Context()))
		p.examine().is(doctor.Healthy).neverSays("warn control-files")
	})
}

func TestAClusterThatIsGoneHasOneWayOn(t *testing.T) {
	admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
		set := p.snapshot()
		p.must(p.Replace(p.t.Context(), p.MasterGroups, func() error {
			for _, v := range p.Volumes() {
				p.EC2.Volumes.Delete(v.ID)
			}
			return nil
		}))
		for _, g := range p.EC2.Groups.All() {
			p.EC2.Groups.Delete(g.Name)
		}
		time.Sleep(time.Hour)
		d := p.examine().is(doctor.Restore, "missing-groups").says("(2) Read the plan that replaces those volumes: `lifeboat restore " + set.ID + "`")
		if n := strings.Count(d.String(), "kops update cluster --yes"); n != 1 {
			p.t.Errorf("kops update is advised %d times in %s", n, d)
		}

		for _, file := range p.Account.Objects(sandbox.Bucket, p.Name+"/") {
			p.Account.DeleteObject(sandbox.Bucket, file.Key)
		}
		p.examine().is(doctor.Restore, "missing-groups").neverSays("Do not run").
			says("(2) Create the cluster again", "`lifeboat restore "+set.ID+" --skip-check identity`")
	})
}

func TestAnEditedNameIsAFaultThatARestorePutsRight(t *testing.T) {
	admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
		v := p.Volumes()[0]
		p.EC2.Volumes.Edit(v.ID, func(edited *fakeaws.Volume) { edited.Tags["Name"] = "do not delete" })
		p.snapshot()
		p.examine().is(doctor.DoNotRestore, "volume-tags").says("blank twin", "Key=Name,Value="+v.Tags["Name"])
		p.restore()
		p.must(p.KopsUpdate())
		p.examine().hasNoFinding()
	})
}
