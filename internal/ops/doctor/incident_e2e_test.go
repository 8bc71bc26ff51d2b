//go:build e2e

package doctor_test

import (
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/snapshot"
)

func realPatient(t *testing.T) *patient {
	t.Parallel()
	options := sandbox.Options{AWS: fakeaws.Settings{ShutdownTime: -1, SnapshotInterval: -1}}
	return newPatient(t, realtest.NewWith(t, options, sandbox.Spec{Etcd: []string{"main"}}))
}

// prove takes a set and records what is in it.
func (p *patient) prove() {
	set, err := snapshot.Take(p.t.Context(), p.cluster, snapshot.TakeOptions{})
	p.must(err)
	proof, err := snapshot.Read(p.t.Context(), p.cluster, set)
	p.must(err)
	p.must(snapshot.Record(p.t.Context(), p.cluster, set, proof))
}

// settled examines until the verdict is reached, since real members need a moment to elect.
func (p *patient) settled(verdict doctor.Verdict) diagnosis {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Second) {
		report, err := doctor.Examine(p.t.Context(), p.cluster, p.options)
		p.must(err)
		if report.Verdict == verdict || time.Now().After(deadline) {
			return diagnosis{report, p.t}
		}
	}
}

func TestE2EIncidentsOnRealEtcd(t *testing.T) {
	for _, incident := range incidents {
		t.Run(incident.name, func(t *testing.T) {
			p := realPatient(t)
			p.prove()
			p.MustCause(incident.name)
			d := p.settled(incident.verdict)
			for _, cause := range incident.causes {
				d.says("fail " + cause)
			}
			if d.Verdict != incident.verdict {
				t.Errorf("want %s, got %s", incident.verdict, d)
			}
		})
	}
}

func TestE2EAClusterThatStartedEmpty(t *testing.T) {
	p := realPatient(t)
	p.prove()
	good := p.settled(doctor.Healthy).Set
	p.Account.DeleteObject(sandbox.Bucket, p.MarkerKey("main"))
	p.must(p.Replace(t.Context(), p.MasterGroups, nil))
	p.MustBeHealthy()
	p.settled(doctor.Restore).is(doctor.Restore).says("fail system-uid")
	p.prove() // the cron goes on
	p.settled(doctor.Restore).is(doctor.Restore).says("fail system-uid", "The last good set is "+good)
}
