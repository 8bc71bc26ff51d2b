package undelete

import (
	"slices"
	"strconv"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/object"
	"github.com/lifeboat/lifeboat/internal/ops/inspect"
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
	if span := deletionSpan(p.With(Create)); span > 2*sameAccident && !p.request.Since {
		p.warn("These objects were deleted over %s, some perhaps on purpose. "+
			"Pass --since to leave out the older ones.", text.Duration(span))
	}
}

// deletionSpan returns the time from the first deletion to the last.
func deletionSpan(items []*Item) time.Duration {
	var times []time.Time
	for _, item := range items {
		if !item.Deleted.IsZero() {
			times = append(times, item.Deleted)
		}
	}
	if len(times) == 0 {
		return 0
	}
	return slices.MaxFunc(times, time.Time.Compare).Sub(slices.MinFunc(times, time.Time.Compare))
}

// warnOfDifferences warns, once each, of the objects that exist and do not hold what was deleted.
func (p *Plan) warnOfDifferences() {
	for _, item := range p.Objects {
		if !item.differs {
			continue
		}
		get := []string{"lifeboat", "get", p.Source, item.Resource, item.Name, "-n", item.Namespace}
		if item.Revision > 0 {
			get = append(get, "--revision", strconv.FormatInt(item.Revision-1, 10))
		}
		if item.Resource == object.Secrets {
			get = append(get, "--show-secrets")
		}
		p.warn("%s was made again with other data, and stays as it is. This prints the old one: `%s`", item.Title(), text.Line(get...))
	}
}
