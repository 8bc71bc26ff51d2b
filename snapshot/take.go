package snapshot

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// TakeOptions are the choices for a new set.
type TakeOptions struct {
	// Label is another name for the set. A label that is used again stands for
	// the newest set that has it.
	Label string
	// Pin keeps the set from being pruned.
	Pin bool
}

// Take snapshots every member's volume, and waits for the snapshots to complete.
// It needs neither the state store nor a store that can be written, and warns
// of what it had to leave out.
//
// The error is nil only for a complete set. Once any snapshot has been begun
// the set is returned, with an error or without.
func Take(ctx context.Context, target volumes.Target, options TakeOptions) (*Set, error) {
	cluster := open.ViewOf(target)
	label, err := cleanLabel(options.Label)
	if err != nil {
		return nil, err
	}
	plan, err := planSet(ctx, cluster, progress.Of(cluster, "snapshot"))
	if err != nil {
		return nil, err
	}
	plan.common.Label = label
	plan.common.Pinned = options.Pin
	defer cluster.Forget(listing)
	set, err := plan.take(ctx)
	if err == nil && set.State != Complete {
		return set, failure.New("set %s is partial: there is no one volume to snapshot for %s", set.ID, kops.List(set.Missing())).
			Next("The other members were saved. `lifeboat doctor` says what is wrong with the volumes.")
	}
	return set, err
}

// take snapshots the plan's volumes. The error is nil only if each has a completed snapshot.
func (s *setPlan) take(ctx context.Context) (*Set, error) {
	t := &taking{cluster: s.cluster, step: s.step, client: cloud.EC2(s.cluster.AWS), plan: s, order: map[string]int{}}
	for _, source := range s.sources {
		t.requests = append(t.requests, t.newRequest(source))
	}
	if err := t.awaitTurn(ctx); err != nil {
		return nil, err
	}
	prepaid, err := cloud.Reserve(ctx, t.cluster.AWS, "CreateSnapshot", len(t.requests))
	if err != nil {
		return nil, err
	}
	t.sendAll(prepaid)
	settle(ctx, t.cluster.Cluster, t.step, t.requests, nil, func(lost []*request) { t.sendInOrder(ctx, lost) })
	return t.finish(ctx)
}

// taking is the making of one set.
type taking struct {
	cluster  *open.View
	step     progress.Step
	client   *ec2.Client
	plan     *setPlan
	requests []*request
	// order holds the last position given out in each etcd cluster.
	order map[string]int
}

func (t *taking) newRequest(source volumes.Volume) *request {
	mark := t.plan.common
	mark.Member, mark.Volume, mark.Shape, mark.Etcd = source.Member, source.ID, source.Shape, t.plan.etcdVersions[source.Etcd]
	if source.Status == volumes.Retired {
		mark.RetiredBy = source.Run
	}
	r := &request{stamp: &mark}
	mark.Identity, r.user = snapshottags.Split(source.Tags, t.cluster.Name)
	r.call = func(ctx context.Context, description *string, tags []types.TagSpecification) (*string, error) {
		reply, err := t.client.CreateSnapshot(ctx, &ec2.CreateSnapshotInput{VolumeId: &source.ID, Description: description, TagSpecifications: tags}, noRetry)
		if err != nil {
			return nil, err
		}
		return reply.SnapshotId, nil
	}
	return r
}

// volumeInterval is the least time that EC2 allows between two snapshots of a volume.
const volumeInterval = 15 * time.Second

// awaitTurn waits out a snapshot that was just begun of any of the volumes.
// Waiting for it in the middle of the set would put the members far apart.
func (t *taking) awaitTurn(ctx context.Context) error {
	sources := lists.Map(t.plan.sources, func(source volumes.Volume) string { return source.ID })
	var pause time.Duration
	filters := []types.Filter{cloud.Filter("volume-id", sources...), cloud.Filter("status", pending)}
	err := cloud.EachSnapshot(ctx, t.client, filters, func(other types.Snapshot) {
		if other.StartTime != nil {
			pause = max(pause, min(volumeInterval, time.Until(other.StartTime.Add(volumeInterval))))
		}
	})
	if err != nil {
		t.step.Warn("cannot look for snapshots in progress: %s", cloud.Brief(err))
	}
	if pause <= 0 {
		return nil
	}
	t.step.Say("waiting %s: EC2 allows one snapshot of a volume every %s", pause.Round(time.Second), volumeInterval)
	return wait.Sleep(ctx, pause)
}

// sendAll sends the first request alone. Of two runs at once, EC2 lets one have
// that volume, and the other waits here with nothing begun and no time fixed.
func (t *taking) sendAll(ctx context.Context) {
	first, seed := t.requests[0], rand.Text()
	t.number(first)
	first.send(ctx, t.step, func() {
		at := cmp.Or(t.plan.common.Time, time.Now()).UTC().Truncate(time.Millisecond)
		for _, r := range t.requests {
			r.stamp.Time, r.stamp.Set = at, snapshottags.NewID(at, seed)
		}
	})
	t.sendInOrder(ctx, t.requests[1:])
}

// sendInOrder sends each etcd cluster's requests back to back, and the etcd clusters at once.
func (t *taking) sendInOrder(ctx context.Context, requests []*request) {
	byEtcd := map[string][]*request{}
	for _, r := range requests {
		t.number(r)
		byEtcd[r.stamp.Member.Etcd] = append(byEtcd[r.stamp.Member.Etcd], r)
	}
	_ = wait.Each(slices.Collect(maps.Values(byEtcd)), func(_ int, queue []*request) error {
		for _, r := range queue {
			r.send(ctx, t.step, func() {})
		}
		return nil // each request keeps its own error
	})
}

func (t *taking) number(r *request) {
	t.order[r.stamp.Member.Etcd]++
	r.stamp.Order = t.order[r.stamp.Member.Etcd]
}

func (t *taking) finish(ctx context.Context) (*Set, error) {
	snapshots := made(t.requests)
	if len(snapshots) == 0 {
		if slices.ContainsFunc(t.requests, func(r *request) bool { return r.lost }) {
			return nil, failure.New("%w", shortfall(nil, t.requests)).Next("A request may have got through all the same; `lifeboat list` would show it.")
		}
		return nil, shortfall(nil, t.requests)
	}
	mark := t.requests[0].stamp
	t.step.Say("set %s: %d of %d begun", mark.Set, len(snapshots), len(mark.Roster))
	var set *Set
	var err error
	wait.Together(
		func() { t.plan.saveManifest(ctx, mark) },
		func() { set, err = await(ctx, t.cluster.Cluster, t.step, snapshots) },
	)
	if !set.Time.Equal(mark.Time) {
		t.step.Warn("set %s is dated %s, as EC2 has it, and not %s; check this machine's clock", set.ID, text.Time(set.Time), text.Time(mark.Time))
	}
	if err != nil || set.State == Complete {
		return set, err
	}
	if cause := shortfall(set, t.requests); cause != nil {
		return set, failure.New("set %s is %s: %w", set.ID, set.State, cause).Next("%s", t.plan.again)
	}
	return set, nil
}
