package rebuild

import (
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/snapshot"
)

// The clock gives a floor for the revision. It rises faster than any etcd takes
// writes, and stays exact in a float64 for more than 2,000 years.
const revisionsPerSecond = 100_000

// maxRevision is the highest that a source may have, so that the new one does not overflow.
const maxRevision = 1 << 62

var revisionEpoch = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)

// newRevision returns a revision past any that a client of the lost cluster has
// seen. That cluster may itself have been rebuilt, from the same data and with
// every record of it gone; then only the clock says how far it can have got.
func (i *Import) newRevision() int64 {
	byClock := int64(time.Since(revisionEpoch).Seconds()) * revisionsPerSecond
	return max(byClock, i.highestRevision()+journal.RevisionBump)
}

// highestRevision returns the highest revision that the source, a set or a journal shows.
func (i *Import) highestRevision() int64 {
	highest := i.Journals.HighestRevision()
	for _, data := range i.contents {
		highest = max(highest, data.reached)
	}
	for _, set := range lists.Filter(i.sets, (*snapshot.Set).OfLiveVolumes) {
		for _, one := range set.Snapshots {
			highest = max(highest, one.Revision)
		}
	}
	return highest
}
