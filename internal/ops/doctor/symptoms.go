package doctor

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud/masters"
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

// outage says whose trouble the causes account for.
type outage struct{ masters, workers, data bool }

// explains reports whether a symptom needs no attention of its own.
func (o outage) explains(symptom check.Result) bool {
	switch symptom.ID {
	case check.EtcdAlarms, check.Workloads:
		return false
	case check.Objects, check.SystemUID, check.EtcdHashes:
		return o.data
	case check.WorkerNodes, check.FailedLaunch:
		return o.workers
	case check.NotJoined:
		return o.masters || o.workers && symptom.Resource == lateWorkers
	}
	return o.masters
}

func (s *examination) outageOf(r *Report, inRun bool) outage {
	causes := lists.Filter(check.Failures(r.Causes), func(c check.Result) bool { return slices.Contains(outageCauses, c.ID) })
	if !inRun && len(causes) == 0 {
		return outage{}
	}
	ofMasters := func(c check.Result) bool {
		if c.ID == check.FailedLaunch {
			return slices.ContainsFunc(s.Groups, func(g masters.Group) bool { return g.Name == c.Resource })
		}
		return !s.workersOnly(c, r.Preflight)
	}
	return outage{
		masters: inRun || slices.ContainsFunc(causes, ofMasters),
		workers: true,
		data:    inRun || s.damage(slices.Concat(r.Causes, r.Symptoms)) != "" || findings(causes).failed(check.Context),
	}
}

// dropFixesOfSymptoms leaves a fix only with what is a cause. To treat a symptom,
// as by replacing a member whose zone is down, does harm.
func (s *examination) dropFixesOfSymptoms(r *Report) {
	causes := findings(r.Causes)
	run := s.Journals.Unfinished()
	inRun := causes.failed(check.Unfinished) && run.Disruptive()
	if r.outage = s.outageOf(r, inRun); r.outage == (outage{}) {
		return
	}
	var own, effects []check.Result
	for _, result := range r.Causes {
		if r.follows(result, inRun) && r.outage.explains(result) {
			effects = append(effects, result)
		} else {
			own = append(own, result)
		}
	}
	r.Causes, r.Symptoms = own, append(effects, r.Symptoms...)
	for i, result := range r.Symptoms {
		replacesWorkers := result.ID == check.Workloads && result.Cure != "" // New ones might not come up.
		if result.Status != check.Skipped && r.outage.explains(result) || replacesWorkers {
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
