package undelete

import (
	"context"
	"slices"
	"strconv"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/text"
)

func (p *planner) addWarnings() {
	p.warnOfDifferences()
	if p.encrypted {
		p.warn("Some objects are encrypted at rest, and an operator may make new ones in their place. %s", inspect.EncryptionHint)
	}
	if slices.ContainsFunc(p.With(Create), func(item *Item) bool { return item.Revision == 0 }) {
		p.warn("Some objects were deleted after %s was taken, so they lack their last changes, and newer ones are missing. "+
			"To get those, run `lifeboat snapshot` first and name latest.", p.Source)
	}
	if slices.ContainsFunc(p.With(Skipped), func(item *Item) bool { return item.Reason == ReasonEarlier }) {
		p.warn("What was deleted well before the namespace stays deleted. " +
			"To include it, pass --since with a time before its deletion.")
	}
}

// warnOfDifferences warns, once each, of the objects that exist and do not hold what was deleted.
func (p *Plan) warnOfDifferences() {
	for _, item := range p.Objects {
		if item.differs {
			p.warn("%s was made again with other data, and stays as it is. This prints the old one: `%s`", item.Title(),
				p.getCommand(item, item.Revision))
		}
	}
}

// offerOtherVersions warns if an item lacks data that an earlier or a later object of its name had.
func (p *planner) offerOtherVersions(ctx context.Context, item *Item, past *past) error {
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
		earlier = past.began.Revision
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
	get := []string{"lifeboat", "get", p.Source, item.Resource, item.Name, "-n", item.Namespace}
	if before > 0 {
		get = append(get, "--revision", strconv.FormatInt(before-1, 10))
	}
	if item.Resource == object.Secrets {
		get = append(get, "--show-secrets")
	}
	return text.Line(append(get, p.request.Flags...)...)
}
