package snapshot

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// maxSends is how often a request is sent whose replies keep getting lost.
const maxSends = 3

// tooSoon is EC2's code for a snapshot that follows the volume's last one too closely.
const tooSoon = "SnapshotCreationPerVolumeRateExceeded"

// A request asks EC2 for one snapshot or copy. Neither call takes a client
// token, so the SDK must not retry them: a request whose reply was lost is
// looked for by its tags, and sent again only once it should have shown up.
type request struct {
	stamp *snapshottags.Stamp
	user  map[string]string
	// call makes one attempt, and returns the new snapshot's id.
	call func(ctx context.Context, description *string, tags []types.TagSpecification) (*string, error)

	id  string
	err error
	// lost reports that the last attempt may have taken effect in spite of err.
	lost bool
}

func noRetry(o *ec2.Options) { o.Retryer = aws.NopRetryer{} }

// attempt makes the call once.
func (r *request) attempt(ctx context.Context) {
	if r.err, r.lost = context.Cause(ctx), false; r.err != nil {
		return
	}
	tags := []types.TagSpecification{{ResourceType: types.ResourceTypeSnapshot, Tags: cloud.TagList(r.stamp.NewTags(r.user))}}
	id, err := r.call(ctx, aws.String(r.stamp.Description()), tags)
	r.id, r.err = aws.ToString(id), err
	r.lost = err != nil && !cloud.Rejected(err) && !cloud.Unauthenticated(err) && retryFor(err) == 0
}

// send repeats the call for as long as EC2 turns it away for now, calling
// prepare before each attempt.
func (r *request) send(ctx context.Context, step progress.Step, prepare func()) {
	begun := time.Now()
	for pause, told := 100*time.Millisecond, false; ; pause *= 2 {
		prepare()
		if r.attempt(ctx); r.err == nil || time.Since(begun) >= retryFor(r.err) {
			return
		}
		if !told && time.Since(begun) > time.Second {
			told = true
			step.Say("waiting to ask again for %s: %s", r.stamp.Member, r.whyLater())
		}
		// The longest pause grows with the wait, from under a second to half a minute.
		pause = min(pause, 500*time.Millisecond+time.Since(begun)/20, 30*time.Second)
		if err := wait.Sleep(ctx, pause/2+rand.N(pause/2)); err != nil {
			r.err = err
			return
		}
	}
}

// whyLater says why EC2 turned the request away for now.
func (r *request) whyLater() string {
	if cloud.Code(r.err) == tooSoon {
		return "EC2 allows one snapshot of a volume every " + volumeInterval.String()
	}
	return cloud.Brief(r.err)
}

// failure words r.err, with the way out of the limits that only waiting or deleting lifts.
func (r *request) failure() error {
	err := failure.New("no snapshot of member %s was made: %w", r.stamp.Member, r.err)
	switch cloud.Code(r.err) {
	case "ConcurrentSnapshotLimitExceeded":
		return err.Next("Volume %s has too many snapshots that are pending or failed. Let them complete, or delete the failed ones.", r.stamp.Volume)
	case "SnapshotLimitExceeded":
		return err.Next("The account is at its quota of snapshots. Free some with `lifeboat prune --keep-daily 7`, or have the quota raised.")
	}
	return err
}

// retryFor returns how long to go on repeating a call that surely had no
// effect and may succeed later, and zero for any other failure.
func retryFor(err error) time.Duration {
	dial, unsent := errors.AsType[*net.OpError](err)
	switch code := cloud.Code(err); {
	case code == "ResourceLimitExceeded": // too many copies at once
		return 2 * time.Hour
	case code == tooSoon, cloud.Throttled(err):
		return 5 * time.Minute
	case unsent && dial.Op == "dial":
		return time.Minute
	case code == "InvalidSnapshot.NotFound", code == "InvalidVolume.NotFound": // too new to be known everywhere
		return lag / 4
	}
	return 0
}

// settle finds out what became of the requests whose replies were lost, and
// calls resend with those that had no effect. It ignores the snapshots in known.
func settle(ctx context.Context, cluster *open.Cluster, step progress.Step, requests []*request, known []string, resend func([]*request)) {
	for sends := 1; ; sends++ {
		lost := func() []*request {
			return slices.DeleteFunc(slices.Clone(requests), func(r *request) bool { return !r.lost })
		}
		if len(lost()) == 0 || ctx.Err() != nil {
			return
		}
		step.Say("a reply was lost; looking for its snapshot before asking again")
		err := wait.Poll(ctx, lag, 3*time.Second, func() (bool, error) {
			sets, err := findSets(ctx, cluster, requests[0].stamp.Set)
			for _, set := range sets {
				claim(lost(), set, known)
			}
			return len(lost()) == 0, err
		})
		if !errors.Is(err, wait.ErrTimeout) || sends == maxSends {
			return
		}
		resend(lost())
	}
}

func claim(lost []*request, set *Set, known []string) {
	for _, r := range lost {
		for _, one := range set.all() {
			if one.Member == r.stamp.Member && !slices.Contains(known, one.SnapshotID) {
				r.id, r.err, r.lost = one.SnapshotID, nil, false
			}
		}
	}
}

// made returns the snapshots that the requests are known to have made, as far
// as the requests describe them.
func made(requests []*request) []Snapshot {
	var snapshots []Snapshot
	for _, r := range requests {
		if r.id != "" {
			snapshots = append(snapshots, stamped(r.id, r.stamp, r.stamp.NewTags(r.user), r.stamp.Time))
		}
	}
	return snapshots
}
