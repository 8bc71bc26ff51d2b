package snapshot

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/volumes"
)

// Latest selects the newest set that is fit to restore.
const Latest = "latest"

// IsLatest reports whether selector stands for Latest, and not for a named set.
func IsLatest(selector string) bool {
	selector = strings.TrimSpace(selector)
	return selector == "" || strings.EqualFold(selector, Latest)
}

// Selection is the set that a selector stands for.
type Selection struct {
	Set *Set `json:"set"`
	// Skipped has a sentence for each newer set that Latest passed over, or one
	// that says that older sets have the same label.
	Skipped []string `json:"skipped,omitempty"`
	// Newer holds the sets that Latest passed over only because they are unfit,
	// newest first. Those that a restore has left behind are not among them.
	Newer []*Set `json:"-"`
	// Break says why Latest lies across a break, and BeforeBreak is the last set
	// known to be from before it. Both are empty for a set that was named.
	Break       string `json:"break,omitempty"`
	BeforeBreak string `json:"beforeBreak,omitempty"`
}

// Select returns the set with an id or a snapshot's id, the newest with a
// label, or Latest, which is also what "" means. A before that is not zero
// narrows Latest to the sets taken before that time.
//
// A named set is returned in any state, unless its tags cannot be read. Select
// needs neither the store nor the cluster's volumes.
func Select(ctx context.Context, target volumes.Target, selector string, before time.Time) (*Selection, error) {
	cluster := open.ViewOf(target)
	selector = strings.TrimSpace(selector)
	latest := IsLatest(selector)
	if !latest && !before.IsZero() {
		return nil, failure.Usage("--before narrows %s, and cannot go with the set %q", Latest, selector).Next("Name a set or pass --before, not both.")
	}
	if err := source.Parse(selector).Unreadable(); err != nil {
		return nil, err
	}
	c, err := loadIndex(ctx, cluster)
	switch {
	case err != nil:
		return nil, err
	case len(c.sets) == 0 && (latest || len(c.others) == 0):
		return nil, failure.Refused("cluster %s has no sets in %s", cluster.Name, cluster.AWS.Region).
			Next("Check --name, --region and --profile. `lifeboat snapshot` takes a set, and `lifeboat adopt` makes one of snapshots that other tools took.")
	case latest:
		c.warnOfJournals("select", Latest+" goes by tags alone")
		return c.latest(c.loadPast(ctx), before)
	}
	return c.named(selector)
}

func (c *index) named(selector string) (*Selection, error) {
	matches := slices.DeleteFunc(c.everySet(), func(s *Set) bool {
		return s.ID != selector && s.Label != selector && !slices.Contains(ids(s.Snapshots), selector)
	})
	if len(matches) == 0 {
		return nil, failure.Refused("cluster %s has no set %q in %s", c.cluster.Name, selector, c.cluster.AWS.Region).
			Next("%s `lifeboat list` shows them all.", c.offer())
	}
	selection := &Selection{Set: matches[0]}
	if len(matches) > 1 {
		selection.Skipped = []string{fmt.Sprintf("%d sets have the label %q; %s is the newest, and %s the one before it.", len(matches), selector, matches[0].ID, matches[1].ID)}
	}
	if err := selection.Set.usable(c.cluster); err != nil {
		return nil, err
	}
	return selection, nil
}

// offer says what there is to choose from.
func (c *index) offer() string {
	var newest, labels []string
	for _, s := range c.everySet() {
		if len(newest) < 3 {
			newest = append(newest, s.ID)
		}
		if label := fmt.Sprintf("%q", s.Label); s.Label != "" && len(labels) < 5 && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	offer := "Its newest sets are: " + strings.Join(newest, ", ") + "."
	if len(labels) > 0 {
		offer += " Its newest labels are: " + strings.Join(labels, ", ") + "."
	}
	return offer
}

func (c *index) latest(p past, before time.Time) (*Selection, error) {
	selection := &Selection{}
	latest, _ := catalogue.Latest(c.copies(p), before)
	for _, s := range c.sets {
		if !before.IsZero() && !s.Time.Before(before) {
			continue
		}
		if s.ID != latest.Source.Name {
			why := cmp.Or(s.Unfit, "is of volumes that were retired when the cluster went back to older data")
			selection.Skipped = append(selection.Skipped, fmt.Sprintf("Set %s %s.", s.ID, why))
			if !p.abandoned(s) {
				selection.Newer = append(selection.Newer, s)
			}
			continue
		}
		selection.Set = s
		if breaks := c.lineage.open(s); len(breaks) > 0 {
			selection.Break, selection.BeforeBreak = describeBreaks(breaks), breaks[0].BeforeBreak
		}
		return selection, nil
	}
	if len(selection.Skipped) == 0 {
		oldest := c.sets[len(c.sets)-1]
		return nil, failure.Refused("cluster %s has no set from before %s", c.cluster.Name, before.UTC().Format(time.RFC3339)).
			Next("Its oldest set is %s, from %s.", oldest.ID, oldest.Time.Format(time.RFC3339))
	}
	return nil, failure.Refused("no set of cluster %s is fit to be %s", c.cluster.Name, Latest).
		Next("%s `lifeboat list` shows them all; one that holds a quorum can be restored by its id.", selection.Skipped[0])
}

func describeBreaks(breaks []*Set) string {
	text := fmt.Sprintf("between sets %s and %s, %s", breaks[0].BeforeBreak, breaks[0].ID, breaks[0].Break)
	if len(breaks) > 1 {
		text += fmt.Sprintf("; an earlier break follows set %s", breaks[1].BeforeBreak)
	}
	return text
}
