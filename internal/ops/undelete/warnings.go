package undelete

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
)

func (p *planner) addWarnings() {
	p.warnOfDifferences()
	if slices.ContainsFunc(p.With(Failed), func(item *Item) bool { return item.encrypted }) {
		p.warn("Some objects are encrypted at rest, and an operator may make new ones in their place. %s", inspect.EncryptionHint)
	}
	if p.unknownKin && len(p.With(Create)) > 0 {
		p.warn("Encrypted objects outside the selection were deleted too, and may belong to these. To include them, pass -A.")
	}
	if slices.ContainsFunc(p.With(Create), func(item *Item) bool { return item.Revision == 0 }) {
		p.warn("Some objects were deleted after %s was taken, so they lack their last changes, and newer ones are missing. "+
			"To get those, name no source.", p.Source)
	}
	if slices.ContainsFunc(p.With(Skipped), func(item *Item) bool { return item.Reason == ReasonEarlier }) {
		p.warn("What was deleted before the last burst stays deleted. To include it, name it, or pass --since with an earlier time.")
	}
}

// warnOfDifferences says how to get back the objects that exist and do not hold what was deleted.
func (p *Plan) warnOfDifferences() {
	differing := lists.Filter(p.Objects, func(item *Item) bool { return item.differs })
	if len(differing) == 0 || p.warnedOfDifferences {
		return
	}
	p.warnedOfDifferences = true
	first := slices.MinFunc(differing, func(a, b *Item) int { return cmp.Compare(a.Revision, b.Revision) })
	again := slices.Concat([]string{"lifeboat", "undelete", p.Source}, p.request.Words, p.request.Flags)
	if !first.Deleted.IsZero() {
		again = append(again, "--since", first.Deleted.Add(-history.MaxPause).Format(time.RFC3339))
	}
	p.warn("Something made %s again with other contents. `%s` prints an old one. To get the old ones back: "+
		"stop what makes them, such as a GitOps sync; delete the new ones, and any Pod that uses such a claim; then run `%s`.",
		text.Count(len(differing), "object"), p.getCommand(first, first.before), text.Line(append(again, "--yes")...))
}

// offerOtherVersions warns if an item lacks data that an earlier or a later object of its name had.
func (p *planner) offerOtherVersions(ctx context.Context, item *Item) error {
	past := item.past
	if item.stored == nil || item.present() {
		return nil
	}
	offer := func(which string, before int64) error {
		other, err := p.read(ctx, item.ID(), before)
		if other.stored != nil && lacksData(item.Resource, item.stored, other.stored) {
			p.warn("There was also %s %s, with other data. This prints it: `%s`", which, item.Title(), p.getCommand(item, before))
		}
		return err
	}
	earlier := past.beganBefore
	if item.Revision == 0 {
		earlier = past.began.revision
	}
	if earlier > 0 {
		if err := offer("an earlier", earlier); err != nil {
			return err
		}
	}
	if item.Revision > 0 && past.survived() {
		return offer("a later", 0)
	}
	return nil
}

// getCommand returns the command that prints an object as it was just before a revision, or at the end for 0.
func (p *Plan) getCommand(item *Item, before int64) string {
	get := []string{"lifeboat", "get", p.Source, item.Resource, item.Name}
	if item.Namespace != "" {
		get = append(get, "-n", item.Namespace)
	}
	if before > 0 {
		get = append(get, "--revision", strconv.FormatInt(before-1, 10))
	}
	if item.Resource == object.Secrets {
		get = append(get, "--show-secrets")
	}
	return text.Line(append(get, p.request.Flags...)...)
}
