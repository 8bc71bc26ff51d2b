package doctor_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// shows returns the findings with an id that are printed whole, and with their fix.
func (d diagnosis) shows(id string) []check.Result {
	return lists.Filter(d.Brief().Findings, func(c check.Result) bool { return c.ID == id && c.Fix != "" })
}

// starve leaves a group short of an instance that it cannot launch.
func (p *patient) starve(group sandbox.Group) {
	p.EC2.Groups.Edit(group.Name, func(g *fakeaws.Group) {
		g.Suspended = []string{"Launch"}
		g.Max++
		g.Desired++
	})
	time.Sleep(time.Hour)
}

func TestEachLostDiskIsShownBesideAnOutage(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		for _, name := range []string{"one", "two"} {
			disk, err := p.AddClaim(p.t.Context(), "default", name)
			p.must(err)
			p.EC2.Volumes.Delete(disk)
		}
		p.starve(p.MasterGroups[0])
		if d := p.examine().says("fail failed-launch"); len(d.shows(check.Workloads)) != 2 {
			p.t.Errorf("the screen has %+v of %s", d.Brief(), d)
		}
	})
}

func TestAWorkerThatCannotLaunchExplainsNoMaster(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		p.SetBoot(sandbox.Boot{Ready: sandbox.Never})
		p.roll(p.MasterGroups[2:])
		p.starve(p.WorkerGroup)
		d := p.examine().says("fail failed-launch")
		if len(d.shows(check.NotJoined)) != 1 || slices.Contains(d.Brief().Effects, check.NotJoined) {
			p.t.Errorf("the screen has %+v of %s", d.Brief(), d)
		}
	})
}
