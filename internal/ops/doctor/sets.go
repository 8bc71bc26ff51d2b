package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func (s *examination) readSets(ctx context.Context) {
	quiet := s.Cluster.Quiet()
	if s.sets, s.setsErr = snapshot.List(ctx, quiet); s.setsErr != nil {
		return
	}
	s.sets = slices.DeleteFunc(s.sets, func(set *snapshot.Set) bool { return !set.OfLiveVolumes() })
	selection, err := snapshot.Select(ctx, quiet, snapshot.Latest, time.Time{})
	switch {
	case err == nil:
		s.selection = *selection
	case errors.Is(err, volumes.ErrRefused):
		s.selection.Newer = s.sets
	default:
		s.setsErr = err
	}
}

// latest returns the set that `restore latest` would take, or nil.
func (s *examination) latest() *snapshot.Set { return s.selection.Set }

// lastGood returns the newest set that nothing shows to hold the damage, or nil.
// It may lack a member, or have a corrupt one, if that makes it newer than latest.
func (s *examination) lastGood() *snapshot.Set {
	from := s.latest()
	for _, set := range slices.Backward(s.selection.Newer) {
		if set.Break != "" {
			break
		}
		if set.Quorate() && set.During == "" && set.State != snapshot.Pending {
			from = set
		}
	}
	reached := false
	for _, set := range s.sets {
		if s.selection.Break != "" {
			reached = reached || set.ID == s.selection.BeforeBreak
		} else {
			reached = reached || from != nil && set.ID == from.ID
		}
		ofBlank := slices.ContainsFunc(set.Snapshots, func(one snapshot.Snapshot) bool { return s.blankVolumes[one.VolumeID] })
		if reached && set.Quorate() && !ofBlank {
			return set
		}
	}
	return nil
}

// leftOut returns the members whose snapshots a restore of set has to do without.
func leftOut(set *snapshot.Set) []string {
	var members []string
	for _, one := range set.Snapshots {
		if !one.Usable() || one.Verdict == snapshot.Unsound {
			members = append(members, one.String())
		}
	}
	return members
}

// restoreCommand returns, in backticks, the command that plans the restore that loses least.
func (s *examination) restoreCommand() string {
	if option, found := s.better(); found {
		return option.Command(s.restoreFlags()...)
	}
	return s.setCommand(s.lastGood())
}

// restoreFlags returns the flags that a restore of any source needs here.
func (s *examination) restoreFlags() []string {
	if s.controlFilesHarm() {
		return []string{"--fix-control-files"}
	}
	return nil
}

// setCommand returns, in backticks, the command that plans a restore of set.
func (s *examination) setCommand(set *snapshot.Set) string {
	if set == nil {
		return "`lifeboat restore SET`"
	}
	words := []string{"lifeboat restore", set.ID}
	if runs.Decide(s.runState(), runs.Request{Command: runs.Restore, Source: source.Source{Name: set.ID}, Set: set.ID}).Action != runs.Start {
		words = append(words, "--again")
	}
	if !s.RebuildsByDefault() { // a rebuild needs only one member
		for _, member := range leftOut(set) {
			words = append(words, "--leave-out", member)
		}
	}
	return "`" + strings.Join(append(words, s.restoreFlags()...), " ") + "`"
}

// offer says what there is to restore, and what that loses.
func (s *examination) offer() string {
	set := s.lastGood()
	switch {
	case s.setsErr != nil:
		return "The sets could not be listed."
	case set == nil && s.alternatives(nil) != "":
		return "There is no good set." + s.alternatives(nil)
	case set == nil:
		return "But there is no set to restore: make one from other snapshots with `lifeboat adopt`, or name a snapshot file to `lifeboat restore`."
	}
	restoring := "Restoring it"
	if _, found := s.better(); found {
		restoring += " with " + s.setCommand(set)
	}
	offer := fmt.Sprintf("The last good set is %s. %s loses everything written after %s (the last %s).", set.ID, restoring, text.Time(set.Time), text.Age(set.Time))
	if set.Verdict == snapshot.Unread {
		offer += " Its contents are not checked, so make sure that it is from before the damage."
	}
	return offer + s.alternatives(set)
}
