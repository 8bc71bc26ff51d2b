package journal

import (
	"strings"

	"github.com/lifeboat/lifeboat/volumes"
)

// The kinds of run.
const (
	Restore  = "restore"
	Rollback = "rollback"
	// A Repair gives one member a blank volume, and stops only its master.
	Repair = "repair"
	// A Drill only stages and discards, and its journal is not stored.
	Drill = "drill"
)

// kind is all that differs between the kinds of run, apart from how they are planned.
type kind struct {
	steps []Step
	// again returns the command that plans such a run once more.
	again func(*Journal) string
	// reversible reports whether a rollback can return to the volumes that it replaced.
	reversible bool
	// online marks a kind that leaves a quorum serving.
	online bool
}

var kinds = map[string]kind{
	Restore: {
		steps: Steps, reversible: true,
		again: func(j *Journal) string { return "lifeboat restore " + j.Source().Words() + " --again" },
	},
	Repair: {
		steps: []Step{Preflight, Stage, Stop, Detach, Retire, Release, Remove, Start, Join, Verify}, online: true,
		again: func(j *Journal) string { return "lifeboat repair member " + j.Repaired().String() + " --again" },
	},
	Rollback: {
		steps: Steps, reversible: true,
		again: func(j *Journal) string { return "lifeboat rollback --to " + j.Undoes + " --again" },
	},
}

// Steps returns the steps of this kind of run, in order, or none for a kind that is not known.
func (j *Journal) Steps() []Step { return kinds[j.Kind].steps }

// StopsMasters reports whether this kind of run has a downtime.
func (j *Journal) StopsMasters() bool { return !kinds[j.Kind].online }

// Reversible reports whether this kind of run can be rolled back.
func (j *Journal) Reversible() bool { return kinds[j.Kind].reversible }

// Repaired returns the member that a repair gives a blank volume.
func (j *Journal) Repaired() volumes.Member {
	for _, p := range j.Placements {
		if !p.Existing {
			return p.Member
		}
	}
	return volumes.Member{}
}

// IsRepair reports whether a run id is a repair's.
func IsRepair(run string) bool { return strings.HasPrefix(run, Repair+"-") }

// Again returns the command that plans the run once more.
func (j *Journal) Again() string { return kinds[j.Kind].again(j) }
