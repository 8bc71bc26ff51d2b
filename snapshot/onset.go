package snapshot

import (
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Undated reports whether the proof's break is a loss of objects for which no moment is known yet.
func (p *Proof) Undated() bool { return p.undated != "" }

// Date adds to an Undated break the last revision of etcd main before the
// deletions, and when they began. Record stores both.
func (p *Proof) Date(set *Set, revision int64, began time.Time) {
	if !p.Undated() {
		return
	}
	onset := snapshottags.Onset{Revision: revision, Time: began}
	p.setOnset(set, onset)
	p.Break = p.undated + describeOnset(set, onset)
	p.undated = ""
}

func (p *Proof) setOnset(set *Set, onset snapshottags.Onset) {
	for _, one := range set.Snapshots {
		if found := p.findings[one.SnapshotID]; found != nil && one.Etcd == kops.MainEtcd {
			found.Onset = onset
		}
	}
}

// describeOnset continues the sentence that says how many objects a set has lost.
func describeOnset(set *Set, onset snapshottags.Onset) string {
	if onset.Revision == 0 {
		return fmt.Sprintf(" (`lifeboat history %s` looks for the moment before)", set.ID)
	}
	return fmt.Sprintf(" (the deletions began around %s, and `lifeboat restore %s --revision %d` goes back to just before)",
		text.Time(onset.Time), set.ID, onset.Revision)
}
