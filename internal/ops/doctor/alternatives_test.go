package doctor_test

import (
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/sandbox"
)

func (p *patient) backUpLater() string {
	time.Sleep(time.Hour)
	name, err := p.Backup(p.t.Context())
	p.must(err)
	time.Sleep(time.Minute)
	return "etcd-manager:" + name
}

func TestASurvivorLosesLeast(t *testing.T) {
	admit(t, sandbox.Spec{}, func(p *patient) {
		set := p.snapshot()
		backup := p.backUpLater()
		p.MustCause("quorum-lost")
		p.examine().is(doctor.Restore, "blank-volumes").
			advises("lifeboat snapshot --deep=false --label survivor; lifeboat restore survivor").
			says("still has its volume", "The last good set is "+set.ID, "`lifeboat restore "+backup+"`")

		kept := p.snapshot()
		p.examine().advises("lifeboat restore " + kept.ID)
	})
}

func TestANewerBackupIsAdvisedWhereItCannotHoldTheDamage(t *testing.T) {
	for name, before := range map[string]func(*patient){"with a set": func(p *patient) { p.snapshot() }, "with none": func(*patient) {}} {
		t.Run(name, func(t *testing.T) {
			admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
				before(p)
				backup := p.backUpLater()
				p.MustCause("blank-volumes")
				p.examine().is(doctor.Restore, "blank-volumes").advises("lifeboat restore " + backup)
			})
		})
	}
}
