package doctor_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/doctor"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// noteArchive writes the note of format 1 by which lifeboat's store knows of archives.
func (p *patient) noteArchive(at time.Time) {
	note := fmt.Sprintf(`{"format": 1, "url": "s3://vault/%s", "time": %q}`, p.Name, at.Format(time.RFC3339))
	p.Account.PutObject(sandbox.Bucket, "lifeboat/"+p.Name+"/archive.json", []byte(note))
}

func TestDoctorWarnsUntilItKnowsOfARecentArchive(t *testing.T) {
	admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
		p.snapshot()
		p.examine().is(doctor.Healthy).says("warn archives", "no archive is known")
		p.noteArchive(time.Now().Add(-9 * 24 * time.Hour))
		p.examine().is(doctor.Healthy).says("warn archives", "is 9d old")

		p.MustCause("cluster-deleted")
		report, err := doctor.Examine(p.t.Context(), p.cluster, p.options)
		p.must(err)
		next := strings.Join(failure.Steps(report.Err()), " ")
		if report.Verdict != doctor.Recover || !strings.Contains(next, "lifeboat recover s3://vault/"+p.Name+"/latest") {
			p.t.Errorf("for a deleted cluster: %s; %s", report.Verdict, next)
		}
	})
}

func TestDoctorNamesTheWayOutOfALostRegionOrAccount(t *testing.T) {
	admit(t, sandbox.Spec{Masters: 1}, func(p *patient) {
		for code, advice := range map[string]string{"Unavailable": "If the region us-east-1 is lost", "AuthFailure": "replace every key"} {
			p.Account.ClearFaults()
			p.Account.Inject(fakeaws.Fault{Action: "Describe*", Code: code})
			_, err := doctor.Examine(p.t.Context(), p.cluster, p.options)
			_, others := failure.Advice(err)
			if next := strings.Join(others, " "); !strings.Contains(next, advice) {
				p.t.Errorf("%s: %v; %s", code, err, next)
			}
		}
	})
}
