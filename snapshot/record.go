package snapshot

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// Record writes what Read found into the set's tags, and into set. From then on
// List shows the verdict, and later sets are compared with this one. A snapshot
// that was not read keeps the verdict that it had.
func Record(ctx context.Context, target volumes.Target, set *Set, proof *Proof) error {
	cluster := open.ViewOf(target)
	if err := set.usable(cluster); err != nil {
		return err
	}
	if proof.findings == nil || !slices.EqualFunc(set.Snapshots, proof.Members, func(s Snapshot, m MemberProof) bool { return s.SnapshotID == m.SnapshotID }) {
		return failure.Usage("the result is not one that Read gave for set %s", set.ID)
	}
	defer cluster.Forget(listing)
	client := cloud.EC2(cluster.AWS)
	err := wait.Each(set.Snapshots, func(_ int, one Snapshot) error {
		found := proof.findings[one.SnapshotID]
		if found == nil || one.stamp.Proof != nil && one.stamp.Proof.String() == found.String() {
			return nil
		}
		return tag(ctx, client, []string{one.SnapshotID}, map[string]string{snapshottags.ProofKey: found.String()})
	})
	if err != nil {
		return fmt.Errorf("cannot record the verdict on set %s: %w", set.ID, err)
	}
	if len(proof.findings) > 0 {
		*set = *proof.applyTo(set)
		set.Break, set.BeforeBreak = proof.Break, proof.BeforeBreak
	}
	return nil
}

// applyTo returns set as it is with the proof recorded.
func (p *Proof) applyTo(set *Set) *Set {
	proven := *set
	proven.Snapshots = slices.Clone(set.Snapshots)
	for i, one := range proven.Snapshots {
		if found := p.findings[one.SnapshotID]; found != nil {
			mark := *one.stamp
			mark.Proof, proven.Snapshots[i].stamp = found, &mark
			proven.Snapshots[i].showProof()
		}
	}
	proven.showProof()
	return &proven
}

// place compares what was read with the set that it descends from.
func (p *Proof) place(ctx context.Context, cluster *open.View, set *Set) error {
	if len(p.findings) == 0 || !set.OfLiveVolumes() {
		return nil
	}
	c, err := loadIndex(ctx, cluster)
	if err != nil {
		return err
	}
	// A set that is read again was once compared with one that may be pruned by now.
	var follows time.Time
	if earlier := set.served(kops.MainEtcd); earlier != nil {
		follows = earlier.Follows
		p.setOnset(set, earlier.Onset)
	}
	p.follow(follows)
	proven := p.applyTo(set)
	sets := append(slices.DeleteFunc(c.sets, func(s *Set) bool { return s.ID == set.ID }), proven)
	slices.SortFunc(sets, newestFirst)
	d := trace(sets, c.journals)[proven]
	if d.parent != nil && d.parent.Time.After(follows) {
		p.follow(d.parent.Time)
	}
	if p.Break, p.BeforeBreak = proven.Break, proven.BeforeBreak; p.Break != "" {
		p.cause = d.cause
		c.warnOfJournals("read", "a restore may look like a loss of data")
	}
	return nil
}

func (p *Proof) follow(parent time.Time) {
	for _, found := range p.findings {
		found.Follows = parent
	}
}
