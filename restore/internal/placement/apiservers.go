package placement

import (
	"slices"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
)

// apiServers fills in the API-server groups that stop with the masters. One that
// would not stop, or not start again, is left as it is.
func (s Planner) apiServers(j *journal.Journal) {
	for _, g := range s.APIServerGroups {
		size, wasStopped := s.sizeBeforeStop(g)
		switch {
		case wasStopped || size.Desired > 0 && g.Obstacle() == "":
			j.APIServerGroups = append(j.APIServerGroups, journal.Group{Name: g.Name, Zones: g.Zones, Size: size})
		case size.Desired > 0:
			j.APIServers = true
		}
	}
}

// sizeBeforeStop returns the size that a group had before an earlier run stopped it
// and did not start it again. If none did, it returns today's size and false.
func (s Planner) sizeBeforeStop(g masters.Group) (masters.Size, bool) {
	if g.Size.Desired > 0 && s.Interrupted() == nil {
		return g.Size, false
	}
	for _, past := range slices.Backward(s.Journals) {
		if past.Completed() {
			break
		}
		for _, was := range past.APIServerGroups {
			if was.Name == g.Name && past.Disruptive() {
				return was.Size, true
			}
		}
	}
	return g.Size, false
}
