package snapshot

import (
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
)

// Undated reports whether the proof's break is a loss of objects for which no moment is known yet.
func (p *Proof) Undated() bool {
	return p.cause.Kind == catalogue.Collapse && p.cause.Onset.Revision == 0
}

// Date adds to an Undated break the last revision of etcd main before the
// deletions, and when they began. Record stores both.
func (p *Proof) Date(set *Set, revision int64, began time.Time) {
	if !p.Undated() {
		return
	}
	onset := snapshottags.Onset{Revision: revision, Time: began}
	p.setOnset(set, onset)
	p.cause.Onset = onset
	p.Break = p.cause.String()
}

func (p *Proof) setOnset(set *Set, onset snapshottags.Onset) {
	for _, one := range set.Snapshots {
		if found := p.findings[one.SnapshotID]; found != nil && one.Etcd == kops.MainEtcd {
			found.Onset = onset
		}
	}
}
