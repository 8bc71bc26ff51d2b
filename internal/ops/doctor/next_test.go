package doctor_test

import (
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/ops/recovery"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
	"github.com/lifeboat/lifeboat/snapshot"
)

func (p *patient) deleteMasterGroups() {
	for _, g := range p.MasterGroups {
		p.EC2.Groups.Delete(g.Name)
	}
	time.Sleep(time.Hour)
}

func TestKopsIsNotRunBeforeTheTagsAreRight(t *testing.T) {
	admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
		p.deleteMasterGroups()
		p.examine().hasSteps("kops update cluster --yes")
		p.EC2.Volumes.Edit(p.Volumes()[0].ID, func(v *fakeaws.Volume) { v.Tags["Name"] = "do not delete" })
		if d := p.examine(); !strings.HasPrefix(d.commands()[0], "aws ec2 create-tags") {
			p.t.Errorf("the steps are %q in %s", d.commands(), d)
		}
	})
}

func TestKopsIsNotRunWhileARestoreMayBeUnderWay(t *testing.T) {
	admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
		p.EC2.Groups.Edit(p.MasterGroups[0].Name, func(g *fakeaws.Group) { g.Min, g.Max, g.Desired = 0, 0, 0 })
		time.Sleep(time.Hour)
		p.examine().hasSteps("kops update cluster --yes")
		p.Account.Deny("", "s3:*")
		p.examine().says("fail scaled-down", "skipped unfinished-restore").hasSteps("")
	})
}

func TestTheMarkerIsWrittenBeforeKopsBootsTheLastVolume(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.snapshot()
		p.MustCause("quorum-lost")
		p.deleteMasterGroups()
		p.Account.DeleteObject(sandbox.Bucket, p.MarkerKey("main"))
		if d := p.examine(); d.Verdict != doctor.Restore || d.commands()[0] != "lifeboat repair control-files --yes" {
			p.t.Errorf("the steps are %q in %s", d.commands(), d)
		}
		plan, err := recovery.PrepareControlRepair(p.t.Context(), p.cluster)
		p.must(err)
		p.must(plan.Execute(p.t.Context()))
		if d := p.examine(); d.commands()[0] != "kops update cluster --yes" {
			p.t.Errorf("the steps are %q in %s", d.commands(), d)
		}
	})
}

func TestDeletedObjectsAreUndeletedEvenAfterASetHasSeenThem(t *testing.T) {
	fixture.Run(t, sandbox.Spec{Masters: 1}, func(c *fixture.Cluster) {
		p := newPatient(c.T.(*testing.T), c.Cluster)
		validate := func() {
			set := p.snapshot()
			proof, err := snapshot.Read(p.t.Context(), p.cluster, set)
			p.must(err)
			p.must(snapshot.Record(p.t.Context(), p.cluster, set, proof))
		}
		p.must(p.Load(p.t.Context(), 200))
		validate()
		p.MustCause("keys-deleted")
		validate()
		d := p.examine().says("changed abruptly")
		d.hasSteps("lifeboat history")
		if _, others := failure.Advice(d.Err()); len(others) == 0 || !strings.Contains(others[0], "`lifeboat restore ") {
			p.t.Errorf("the other ways are %q", others)
		}
	})
}
