package reader

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/text"
)

// refuse explains a moment that cannot be reached, and offers the nearest ones that can.
func (o Opener) refuse(ctx context.Context, ref source.Source, etcd string, e *timeline.UnreachableError) error {
	var offers []string
	if e.Earlier != nil {
		offers = append(offers, fmt.Sprintf("The nearest before it is the end of %s: name that source, with no moment.", describe(e.Earlier)))
	}
	if backup := o.backupBefore(ctx, ref, etcd, e); backup != "" {
		offers = append(offers, fmt.Sprintf("etcd-manager's last backup before it is %s%s.", backupPrefix, backup))
	}
	if e.Later != nil {
		offers = append(offers, fmt.Sprintf("The nearest after it is %s%s.", flagsFor(ref, e.Later), inSource(ref, e.Later)))
	}
	switch {
	case e.Later != nil:
	case ref.Kind != source.Set:
		offers = append(offers, "For a later moment, name a set that was taken after it, such as latest.")
	case ref.IsLatest() && ref.Before.IsZero():
		offers = append(offers, "For a later moment, take a set with `lifeboat snapshot` and run this again.")
	default:
		offers = append(offers, "For a later moment, name a later set, such as latest.")
	}
	if e.Restored {
		return failure.Refused("%w: a restore or a rollback replaced the volumes of that time, and no later set holds them", e).
			Next("%s", strings.Join(offers, " "))
	}
	return failure.Refused("%w", e).Next("%s", strings.Join(offers, " "))
}

// backupBefore returns the name of a backup that is nearer to an unreachable time than any set, or "".
func (o Opener) backupBefore(ctx context.Context, ref source.Source, etcd string, e *timeline.UnreachableError) string {
	if ref.Kind == source.File || e.Moment.Revision != 0 {
		return ""
	}
	_, backups, err := o.listBackups(ctx, etcd)
	if err != nil {
		return "" // It is only an offer.
	}
	for _, backup := range slices.Backward(backups) {
		if backup.Time.After(e.Moment.At) {
			continue
		}
		if e.Earlier == nil || backup.Time.After(e.Earlier.At) {
			return backup.Name
		}
	}
	return ""
}

func flagsFor(ref source.Source, r *timeline.Reachable) string {
	revision := source.Moment{Revision: r.Revision}.String()
	switch {
	case r.At.IsZero():
		return revision
	case ref.Revision != 0:
		return fmt.Sprintf("%s, from around %s", revision, text.Time(r.At))
	}
	return fmt.Sprintf("%s, or %s", source.Moment{At: r.At}, revision)
}

func inSource(ref source.Source, r *timeline.Reachable) string {
	if ref.Kind != source.Set {
		return ""
	}
	return ", in set " + r.Name
}

// describe names a source with what is known of a moment in it.
func describe(r *timeline.Reachable) string {
	var facts []string
	if !r.At.IsZero() {
		facts = append(facts, r.At.UTC().Format(time.RFC3339))
	}
	if r.Revision != 0 {
		facts = append(facts, fmt.Sprintf("revision %d", r.Revision))
	}
	return fmt.Sprintf("%s (%s)", r.Name, strings.Join(facts, ", "))
}
