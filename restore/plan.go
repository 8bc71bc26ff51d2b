package restore

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Plan is a restore or rollback that is ready to be shown and executed, once.
type Plan struct {
	planner *planner
	action  runs.Action
	journal *journal.Journal
	// discards is an unfinished run that makes way first, or nil.
	discards *journal.Journal
	options  Options
	checks   []check.Result
	// dataChecks holds those of the checks that are about the data of a rebuild.
	dataChecks []check.Result
	notes      []string
	// set is the set that the run restores, where planning has looked it up.
	set *snapshot.Set
	// removeImport is nil until a set has been uploaded.
	removeImport func(context.Context) error
	// retired holds the volumes that a rollback takes a set of, to rebuild from that.
	retired []volumes.Volume
	// deleted holds the volumes that first come out of the Recycle Bin, and are then the retired ones.
	deleted []catalogue.Deleted
	// outOfBin holds the volumes and disks that have left the Recycle Bin for this run.
	outOfBin []string
	// taken is the id of the set that this run has taken of the old volumes, or "".
	taken string
	// verification says how the cluster will be verified, and gaps is the part about what it cannot show.
	verification, gaps []string
}

// Summary describes a plan.
type Summary struct {
	// Action is what Execute would do: "start" a run, "resume" one, only
	// "verify" a finished one, "discard" one that has caused no downtime, or
	// "abandon" one that the cluster has gone on without.
	Action string `json:"action"`
	Run
	Checks []Check `json:"checks"`
	// Notes holds what to know before saying yes, a sentence or two each.
	Notes []string `json:"notes"`
	// Attention holds those of Notes and Verification that are more than routine.
	Attention []string `json:"-"`
	// LosesLess is the command that plans the restore of newer data, if there is any that cannot hold the damage.
	LosesLess string `json:"-"`
	// Cost says whether masters that run are stopped, and which writes are lost.
	Cost
	// Applications says what becomes of the pods' disks and of the Jobs.
	Applications Applications `json:"applications"`
	// Outline holds the steps of a run that has not begun.
	Outline []PlannedStep `json:"outline"`
	// Verification says what is checked once the masters are back, and what cannot be.
	Verification []string `json:"verification"`
}

func (s *planner) plan(action runs.Action, j *journal.Journal, options Options) *Plan {
	return &Plan{planner: s, action: action, journal: j, options: options}
}

func (s *planner) probe(ctx context.Context, options Options) (*health.Probe, error) {
	return health.New(ctx, s.Cluster, options.Access)
}

// Summary returns what executing p would do.
func (p *Plan) Summary() Summary {
	summary := Summary{Action: string(p.action), Run: describe(p.journal), Checks: p.checks, Notes: slices.Clone(p.notes), Verification: p.verification}
	summary.Applications, summary.LosesLess = p.planner.applications, p.planner.losesLess
	summary.Attention = append(p.planner.needingAttention(p.notes), p.gaps...)
	if p.action == runs.Start || p.action == runs.Continue {
		summary.Cost = p.planner.forRuns().Cost(p.journal)
	}
	if p.action == runs.Start {
		summary.Outline = outline(p.journal, p.takesSet())
	}
	return summary
}

// takesSet reports whether the run begins with a set of retired volumes.
func (p *Plan) takesSet() bool { return len(p.retired)+len(p.deleted) > 0 }

// hasChanged reports whether the run has made a change that stays even if it goes no further.
func (p *Plan) hasChanged() bool { return len(p.outOfBin) > 0 || p.taken != "" }

// Err returns the refusal that Execute would give for a failed preflight, or nil.
func (p *Plan) Err() error { return p.refuseOn(p.checks) }

// Imports reports whether the run first uploads a set.
func (s Summary) Imports() bool {
	return slices.ContainsFunc(s.Members, func(p Placement) bool { return p.Snapshot == journal.ToBeImported })
}

// Set returns the set that the plan's data comes from, or nil for any other source.
func (p *Plan) Set() *snapshot.Set { return p.set }
