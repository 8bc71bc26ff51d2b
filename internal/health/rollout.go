package health

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/formats/manifest"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/specs"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
)

// recent is how long the launch of a master may be blamed while that master holds its volumes.
// Nobody leaves the API down for longer.
const recent = 24 * time.Hour

// Rollout compares the masters that are not up with those that ran before them.
type Rollout struct {
	// Set is the newest whose spec the masters were running on, and Manifest is its manifest. Both may be nil.
	Set      *snapshot.Set
	Manifest *manifest.Manifest
	Suspects []Suspect
}

// Suspect is a master that is not up.
type Suspect struct {
	masters.Instance
	Group masters.Group
	// Origin is what it was launched from, and Now what its group would launch.
	Origin, Now masters.Launch
	// Before is what its group launched while it worked. Since says when that was, or is "" if it is not known.
	Before masters.Launch
	Since  string
	// Err says why the launches could not be read.
	Err error
}

// Changed reports whether the master was launched in another way than those before it.
func (s Suspect) Changed() bool { return s.Err == nil && s.Since != "" && !s.Origin.Alike(s.Before) }

// Undone reports whether its group launches as it did before.
func (s Suspect) Undone() bool { return s.Now.Alike(s.Before) }

// Rollout reads what the masters that are not up were launched from. It makes no call if there are none.
func (r *Report) Rollout(ctx context.Context) Rollout {
	down := r.Stuck(masters.RoleMaster)
	if len(down) == 0 && r.Unexplained() {
		down = lists.Filter(r.Current(masters.RoleMaster), func(i masters.Instance) bool { return time.Since(i.Launched) < recent })
	}
	var found Rollout
	for _, master := range down {
		if g, listed := lists.Find(r.Groups, func(g masters.Group) bool { return g.Has(master.ID) }); listed {
			found.Suspects = append(found.Suspects, Suspect{Instance: master, Group: g})
		}
	}
	if len(found.Suspects) == 0 {
		return found
	}
	slices.SortFunc(found.Suspects, func(a, b Suspect) int { return strings.Compare(a.Group.Name, b.Group.Name) })
	key := open.Key("rollout of " + strings.Join(lists.Map(found.Suspects, func(s Suspect) string { return s.ID }), " "))
	found, _ = open.Remember(ctx, r.Cluster, key, func() (Rollout, error) { return r.readRollout(ctx, found.Suspects), nil })
	return found
}

func (r *Report) readRollout(ctx context.Context, suspects []Suspect) Rollout {
	found := Rollout{Suspects: wait.Gather(suspects, func(s Suspect) Suspect { return r.withLaunches(ctx, s) })}
	// A set cannot tell that the API never came up on masters which did take their volumes.
	noneUp := len(suspects) == len(r.Current(masters.RoleMaster))
	doubt := func(m *manifest.Manifest) bool {
		return noneUp && slices.ContainsFunc(found.Suspects, func(s Suspect) bool { return s.ranDuring(m) })
	}
	found.Set, found.Manifest, _ = specs.LastRunning(ctx, r.Cluster, doubt) // Without one, the template's own versions serve.
	found.Suspects = wait.Gather(found.Suspects, func(s Suspect) Suspect { return r.withEarlier(ctx, s, found.Manifest) })
	return found
}

// ranDuring reports whether a set was taken of this very master, while it was new.
func (s Suspect) ranDuring(m *manifest.Manifest) bool {
	sameVersion := func(l masters.Launch) bool { return l.Template == s.Origin.Template && l.Version == s.Origin.Version }
	return time.Since(s.Launched) < recent && m.Time.After(s.Launched) && slices.ContainsFunc(m.Launches, sameVersion)
}

func (r *Report) withLaunches(ctx context.Context, s Suspect) Suspect {
	launches, err := r.Cluster.Fleet.Launches(ctx, s.Group)
	if err != nil {
		s.Err = err
		return s
	}
	s.Now = launches[0]
	if s.Origin, err = r.Cluster.Fleet.Origin(ctx, s.Group, s.ID, s.Now); err != nil { // kops deletes old launch configurations.
		s.Origin = s.Now
	}
	return s
}

// withEarlier adds what the group launched in the set, or else the version before the master's own.
func (r *Report) withEarlier(ctx context.Context, s Suspect, saved *manifest.Manifest) Suspect {
	if s.Err != nil {
		return s
	}
	if saved != nil {
		if then, found := lists.Find(saved.Launches, func(l masters.Launch) bool { return l.Group == s.Group.Name }); found {
			s.Before, s.Since = r.inFull(ctx, then), "set "+saved.Set
			return s
		}
	}
	if version, _ := strconv.Atoi(s.Origin.Version); version > 1 {
		if old, err := r.Cluster.Fleet.LaunchVersion(ctx, s.Origin, strconv.Itoa(version-1)); err == nil {
			s.Before, s.Since = old, "its version "+old.Version
		}
	}
	return s
}

// inFull adds the settings that a manifest does not store, if EC2 still has that version.
func (r *Report) inFull(ctx context.Context, stored masters.Launch) masters.Launch {
	if stored.Version == "" {
		return stored
	}
	if full, err := r.Cluster.Fleet.LaunchVersion(ctx, stored, stored.Version); err == nil && full.Alike(stored) {
		return full
	}
	return stored
}
