// Package setlog keeps, in lifeboat's store, a line for each set that a backup
// run took. Retention deletes a set with its tags and its manifest, so this is
// the only record that there was one. There is a file for each day, in UTC.
package setlog

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/snapshot"
)

// Format is the version of the files that this lifeboat writes.
const Format = 1

// dir is among the manifests, where the backup role may write.
const dir = "manifests/log"

var dayKey = regexp.MustCompile(`^` + dir + `/\d{4}-\d\d-\d\d\.json$`)

// day is one file.
type day struct {
	Format int     `json:"format"`
	Sets   []Entry `json:"sets"`
}

// Entry is one set, as the run that took it left it.
type Entry struct {
	Set    string `json:"set"`
	Region string `json:"region"`
	// Time is when the data was current, and Ended when the run was over.
	Time  time.Time `json:"time"`
	Ended time.Time `json:"ended"`
	// Verdict is that of a deep read: "sound", "unsound" or "unread".
	Verdict string `json:"verdict"`
	// Unfit says why the set could not be restored as it was.
	Unfit string `json:"unfit,omitempty"`
	// Break marks a set before which most of etcd's data was deleted or reset.
	Break bool `json:"break,omitempty"`
	// Copies are the other regions in which it was complete.
	Copies []string `json:"copies,omitempty"`
}

// EntryOf returns what the log keeps of a set.
func EntryOf(set *snapshot.Set) Entry {
	return Entry{Set: set.ID, Region: set.Region, Time: set.Time, Verdict: set.Verdict, Unfit: set.Unfit, Break: set.Break != ""}
}

func key(t time.Time) string { return dir + "/" + t.UTC().Format(time.DateOnly) + ".json" }

// Add records a set.
func Add(ctx context.Context, s *store.Store, entry Entry) error {
	return edit(ctx, s, entry.Time, func(d *day) bool {
		d.Sets = slices.DeleteFunc(d.Sets, func(e Entry) bool { return e.Set == entry.Set })
		d.Sets = append(d.Sets, entry)
		return true
	})
}

// Correct records a verdict that came after the run.
func Correct(ctx context.Context, s *store.Store, entry Entry) error {
	return amend(ctx, s, entry, func(logged *Entry) bool {
		if logged.Verdict == entry.Verdict {
			return false
		}
		logged.Verdict = entry.Verdict
		logged.Unfit = entry.Unfit
		return true
	})
}

// AddCopy records a copy that was made after the run.
func AddCopy(ctx context.Context, s *store.Store, copied Entry) error {
	return amend(ctx, s, copied, func(logged *Entry) bool {
		if logged.Region == copied.Region || slices.Contains(logged.Copies, copied.Region) {
			return false
		}
		logged.Copies = append(logged.Copies, copied.Region)
		return true
	})
}

// amend changes what the log has of entry's set. A set that is not in the log stays out of it.
func amend(ctx context.Context, s *store.Store, entry Entry, change func(logged *Entry) (changed bool)) error {
	return edit(ctx, s, entry.Time, func(d *day) bool {
		i := slices.IndexFunc(d.Sets, func(e Entry) bool { return e.Set == entry.Set })
		return i >= 0 && change(&d.Sets[i])
	})
}

func edit(ctx context.Context, s *store.Store, t time.Time, change func(*day) (changed bool)) error {
	return store.Edit(ctx, s, key(t), Format, func(d *day) (*day, error) {
		if d = cmp.Or(d, &day{Format: Format}); !change(d) {
			return nil, nil
		}
		return d, nil
	})
}
