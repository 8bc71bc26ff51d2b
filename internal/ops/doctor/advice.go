package doctor

import (
	"context"
	"fmt"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
)

// listCopies makes the catalogue. A cluster with nothing wrong is spared the listing of its backups and of the Recycle Bin.
func (s *examination) listCopies(ctx context.Context) {
	if len(check.Failures(s.Checks)) > 0 || len(s.blankVolumes) > 0 || s.selection.Break != "" {
		_ = s.survey.ReadBackups(ctx, kops.MainEtcd) // without them, the sets are still offered
		_ = s.survey.ReadBin(ctx)
	}
	s.copies = s.survey.Copies()
	s.best, _ = catalogue.Best(s.copies)
	s.lastGood, _ = catalogue.BestSet(s.copies)
}

// restoreCommand returns, in backticks, the command that plans the restore that loses least.
func (s *examination) restoreCommand() string { return "`" + s.lineFor(s.best) + "`" }

// lineFor returns the shell line that plans the restore of a copy, with further flags.
func (s *examination) lineFor(c catalogue.Copy, flags ...string) string {
	if c.Source.IsZero() {
		c.Source.Name = "SET"
	}
	request := runs.Request{Command: runs.Restore, Source: c.Source, Set: c.Source.Name}
	if (c.Set != nil || len(c.Deleted) > 0) && runs.Decide(s.runState(), request).Action != runs.Start {
		flags = append(flags, "--again")
	}
	if s.controlFilesHarm() {
		flags = append(flags, "--fix-control-files")
	}
	return c.Line(s.RebuildsByDefault(), flags...)
}

// Choice is the restore that loses least.
type Choice struct {
	Data, Loses string
	// Cautions hold what may speak for another, in whole sentences.
	Cautions []string
}

// propose adds to a verdict that calls for a restore what there is to restore.
func (s *examination) propose(r *Report) {
	r.Summary += " " + s.offer()
	if s.setsErr != nil || s.best.Source.IsZero() {
		r.Reason = r.Summary
		return
	}
	r.Choice = &Choice{Data: s.best.Title(), Loses: s.best.Loses()}
	if good := s.lastGood; good.Set != nil && good.Set != s.best.Set && !s.groupsGone() {
		r.others = []string{"The last good set loses more: `" + s.lineFor(good) + "`"}
	}
	if s.best.Doubtful || s.best.Set != nil && s.best.Set.Content == nil && s.best.Survivor == nil {
		r.Choice.Cautions = []string{"Nothing has checked this data, so make sure that it is from before the damage."}
	}
	for _, newer := range catalogue.Newer(s.copies, s.best.Time) {
		r.Choice.Cautions = append(r.Choice.Cautions, newer.Offer(s.best, s.RebuildsByDefault()))
	}
}

// offer says all that there is to restore, and what that loses.
func (s *examination) offer() string {
	good := s.lastGood
	newer := lists.Map(catalogue.Newer(s.copies, good.Time), func(c catalogue.Copy) string { return c.Offer(good, s.RebuildsByDefault()) })
	switch {
	case s.setsErr != nil:
		return "The sets could not be listed."
	case good.Set == nil && len(newer) > 0:
		return "There is no good set. " + strings.Join(newer, " ")
	case good.Set == nil:
		return "But there is no set to restore: make one from other snapshots with `lifeboat adopt`, or name a snapshot file to `lifeboat restore`."
	}
	restoring := "Restoring it"
	if s.best.Set != good.Set {
		restoring += " with `" + s.lineFor(good) + "`"
	}
	offer := fmt.Sprintf("The last good set is %s. %s loses %s.", good.Set.ID, restoring, good.Loses())
	if good.Set.Content == nil {
		offer += " Its contents are not checked, so make sure that it is from before the damage."
	}
	if len(s.best.Deleted) > 0 { // It loses nothing, so it comes first.
		return strings.Join(append(newer, offer), " ")
	}
	return strings.Join(append([]string{offer}, newer...), " ")
}
