package doctor

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// symptoms returns what verify would say, but for the volumes, of which doctor says more.
func (s *examination) symptoms() []check.Result {
	return lists.Filter(s.Checks, func(r check.Result) bool { return r.ID != check.Volumes })
}

// outageCauses are the checks whose failure explains why machines or members are down.
var outageCauses = []string{
	check.Context, check.MissingGroups, check.MissingVolumes, check.MixedVolumes, check.BlankVolumes, check.Profile, check.ScaledDown,
	check.FailedLaunch, check.Zone, check.Route, check.Template, check.Record, check.Booting,
}

// dropFixesOfSymptoms leaves a fix only with what is a cause. To treat a symptom,
// as by replacing a member whose zone is down, does harm.
func (s *examination) dropFixesOfSymptoms(r *Report) {
	causes := findings(r.Causes)
	run := s.Journals.Unfinished()
	inRun := causes.failed(check.Unfinished) && run.Disruptive()
	if !inRun && !causes.failed(outageCauses...) {
		return
	}
	r.explained = true
	var own, effects []check.Result
	for _, result := range r.Causes {
		if r.follows(result, inRun) {
			effects = append(effects, result)
		} else {
			own = append(own, result)
		}
	}
	r.Causes, r.Symptoms = own, append(effects, r.Symptoms...)
	for i, result := range r.Symptoms {
		if result.Status != check.Skipped && result.ID != check.EtcdAlarms {
			r.Symptoms[i].Fix = ""
		}
	}
	if inRun || causes.failed(check.MissingGroups) { // no other restore can start yet
		for i := range r.Preflight {
			r.Preflight[i].Fix = ""
		}
	}
}

// follows reports whether one of doctor's own findings is an effect of another.
func (r *Report) follows(result check.Result, inRun bool) bool {
	causes := findings(r.Causes)
	switch {
	case result.Status == check.Pass || result.Status == check.Skipped || result.Waived:
		return false
	case slices.Contains([]string{check.NotJoined, check.Quorum}, result.ID):
		return true
	case slices.Contains([]string{check.Record, check.Booting}, result.ID) && result.Status == check.Warn:
		return true
	case result.ID == check.FailedLaunch:
		return causes.failed(check.Zone, check.Image, check.Profile, check.Launchable)
	case result.ID == check.MissingVolumes && causes.failed(check.MissingGroups), result.ID == check.DuplicateVolumes && causes.failed(check.MixedVolumes):
		return true
	case result.ID == check.ControlFiles:
		return r.Verdict == Restore // the restore puts them right
	}
	return inRun && slices.Contains([]string{check.MissingVolumes, check.ScaledDown, check.Booting, check.VolumeTags, check.BlankVolumes}, result.ID)
}
