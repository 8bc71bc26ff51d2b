package doctor

import (
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health"
)

// symptoms returns what verify would say, but for the volumes, of which doctor says more.
func (s *examination) symptoms() []check.Result {
	var results []check.Result
	for _, result := range s.Checks {
		sentences := slices.DeleteFunc(strings.SplitAfter(result.Fix, ". "), func(text string) bool { return strings.Contains(text, "lifeboat doctor") })
		if result.Fix = strings.TrimSpace(strings.Join(sentences, "")); result.ID != health.CheckVolumes {
			results = append(results, result)
		}
	}
	return results
}

// outageCauses are the checks whose failure explains why machines or members are down.
var outageCauses = []string{
	checkContext, checkGroups, checkMissing, checkMixed, checkBlank, checkProfile, checkScaledDown,
	checkLaunches, checkZone, checkRoute, checkTemplate, checkRecord, checkBooting,
}

// dropFixesOfSymptoms leaves a fix only with what is a cause. To treat a symptom,
// as by replacing a member whose zone is down, does harm.
func (s *examination) dropFixesOfSymptoms(r *Report) {
	causes := findings(r.Causes)
	run := s.Journals.Unfinished()
	inRun := causes.failed(checkUnfinished) && run.Disruptive()
	if !inRun && !causes.failed(outageCauses...) {
		return
	}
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
		if result.Status != check.Skipped && result.ID != health.CheckEtcdAlarms {
			r.Symptoms[i].Fix = ""
		}
	}
	if inRun || causes.failed(checkGroups) { // no other restore can start yet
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
	case slices.Contains([]string{checkJoined, checkQuorum}, result.ID):
		return true
	case slices.Contains([]string{checkRecord, checkBooting}, result.ID) && result.Status == check.Warn:
		return true
	case result.ID == checkLaunches:
		return causes.failed(checkZone, checkImage, checkProfile, checkLaunchable)
	case result.ID == checkMissing && causes.failed(checkGroups), result.ID == checkDuplicate && causes.failed(checkMixed):
		return true
	case result.ID == check.ControlFiles:
		return r.Verdict == Restore // the restore puts them right
	}
	return inRun && slices.Contains([]string{checkMissing, checkScaledDown, checkBooting, checkTags, checkBlank}, result.ID)
}
