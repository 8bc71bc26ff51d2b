package doctor

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// Brief is what needs attention in a report, each thing once.
type Brief struct {
	// Findings are shown whole, and Obstacles are those of them that would refuse a restore.
	Findings, Obstacles []check.Result
	// Effects are the ids of the checks that only fail because of a finding.
	Effects []string
	// Later are the ids of the warnings about the next disaster, while there is one now.
	Later    []string
	Consoles []Console
}

// Brief returns what fits on one screen.
func (r *Report) Brief() Brief {
	var b Brief
	var effects, later []check.Result
	for _, c := range lists.Filter(r.Causes, check.Result.NeedsAttention) {
		switch {
		case r.Err() != nil && (c.ID == check.Archives || c.ID == check.RecycleBin):
			later = append(later, c)
		case r.upgrade == nil || c.ID != check.Template:
			b.Findings = append(b.Findings, c)
		}
	}
	if r.upgrade != nil {
		b.Findings = slices.Insert(b.Findings, 0, *r.upgrade)
	}
	for _, c := range lists.Filter(r.Symptoms, check.Result.NeedsAttention) {
		repeats := slices.ContainsFunc(b.Findings, func(shown check.Result) bool { return shown.ID == c.ID && shown.Fix == c.Fix })
		if r.outage.explains(c) || repeats && c.ID != check.Workloads { // Each lost disk is another loss.
			effects = append(effects, c)
		} else {
			b.Findings = append(b.Findings, c)
		}
	}
	b.Effects, b.Later = check.IDs(effects), check.IDs(later)
	b.Obstacles = lists.Filter(r.Preflight, func(c check.Result) bool {
		repeats := slices.ContainsFunc(r.Causes, func(cause check.Result) bool { return c.Resource != "" && cause.Resource == c.Resource })
		return !repeats && (c.Waived || c.Status == check.Fail && c.Fix != "")
	})
	if len(r.Consoles) > 0 && r.Verdict != Restore { // Masters with no data have nothing more to say.
		first := r.Consoles[0]
		b.Consoles = []Console{{first.Instance, first.Lines[max(0, len(first.Lines)-briefLines):]}}
	}
	return b
}
