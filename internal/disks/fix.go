package disks

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// steady is how long a disagreement must last before it is acted on. EC2's answers can be stale,
	// and a kubelet reports the disks that it has mounted every 10 seconds.
	steady = 15 * time.Second
	// relist is how long a kubelet may take to read its restored Node, and to correct it, once the API answers.
	// Until then it sends only what differs from the Node that it remembers, which a mounted disk does not.
	relist = 75 * time.Second
	// fixLimit lets every kubelet report once, which an idle one does every 5 minutes.
	fixLimit = 6 * time.Minute
)

// fixing is one run of Fix.
type fixing struct {
	*Cloud
	api     *apiserver.Client
	restore Restore
	step    progress.Step
	// answering is since when the API has answered, or zero.
	answering time.Time
	// since holds when each disagreement was first seen in its present form, and refused those that may not be fixed.
	since   map[string]time.Time
	refused map[string]bool
}

// Fix makes a restored cluster's disks agree with its objects, and returns what still does not, with the number of disks.
// It keeps nothing between runs, so it can be repeated from any machine.
func (c *Cloud) Fix(ctx context.Context, api *apiserver.Client, restore Restore, step progress.Step) (left []Finding, total int, err error) {
	x := &fixing{Cloud: c, api: api, restore: restore, step: step, refused: map[string]bool{}}
	var unread error
	look := func(ctx context.Context, ids []string) (map[string]Disk, error) { return c.Recover(ctx, ids, step) }
	err = wait.Poll(ctx, fixLimit, 3*time.Second, func() (done bool, err error) {
		var storage *Storage
		if storage, unread = Read(ctx, api); unread != nil {
			return false, x.awaitAPI(unread)
		}
		x.answering = cmp.Or(x.answering, time.Now())
		found, err := look(ctx, IDs(storage.Volumes))
		if err != nil {
			return false, err
		}
		look = c.Find
		left, total = storage.Compare(found, restore), len(storage.Volumes)
		return x.round(ctx, storage, left)
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = unread
	}
	return left, total, err
}

// awaitAPI returns err unless it may pass. What was seen before it no longer counts.
func (x *fixing) awaitAPI(err error) error {
	status := apiserver.Status(err)
	if errors.Is(err, apiserver.ErrCredential) || status != 0 && status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
		return err
	}
	x.answering, x.since = time.Time{}, nil
	x.step.Count(0, 1, "waiting for the API to list the volumes: %v", err)
	return nil
}

// round fixes what is safe to, and reports whether nothing is left to wait for.
func (x *fixing) round(ctx context.Context, storage *Storage, findings []Finding) (done bool, err error) {
	seen := map[string]time.Time{}
	waiting := 0
	for _, f := range findings {
		key := f.Disk.ID + f.Instance + f.attachment.ResourceVersion
		node, joined := storage.nodes[f.Instance]
		if f.Trouble == NoDisk || !x.owns(f.Disk) || !joined || x.refused[key] {
			continue
		}
		// A frozen kubelet never reads its Node again, and no kubelet knows what a person has mounted.
		if f.Trouble == Stray && (x.restore.rewound || f.Disk.byHand) {
			continue
		}
		waiting++
		if f.Trouble == Stray && x.mayUse(node, f.Disk.ID) {
			continue
		}
		if seen[key] = cmp.Or(x.since[key], time.Now()); time.Since(seen[key]) < steady {
			continue
		}
		delete(seen, key)
		if err := x.fix(ctx, f); cloud.Denied(err) || errors.Is(err, apiserver.ErrForbidden) {
			x.refused[key] = true
			x.step.Warn("this role may not fix the attachment of disk %s: %s", f.Disk.ID, cloud.Brief(err))
		} else if ctx.Err() != nil { // After any other error, the next round shows what is left.
			return false, context.Cause(ctx)
		}
	}
	x.since = seen
	if waiting > 0 {
		x.step.Count(len(storage.Volumes)-min(waiting, len(storage.Volumes)), len(storage.Volumes), "disks whose attachments agree with EC2")
	}
	return waiting == 0, nil
}

// mayUse reports whether a disk may be mounted on a node. Only the kubelet knows, and the restored Node says what it knew long ago.
func (x *fixing) mayUse(n node, disk string) bool {
	return time.Since(x.answering) < relist || !n.reported.After(x.restore.started) || slices.Contains(n.uses, disk)
}

func (x *fixing) fix(ctx context.Context, f Finding) error {
	if f.Trouble == Stray {
		x.step.Say("detaching disk %s from %s, which does not use it", f.Disk.ID, f.Instance)
		_, err := x.client.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &f.Disk.ID, InstanceId: &f.Instance})
		return err
	}
	x.step.Say("deleting the record that disk %s is attached to %s, which it is not", f.Disk.ID, f.Instance)
	unchanged := &metav1.Preconditions{UID: &f.attachment.UID, ResourceVersion: &f.attachment.ResourceVersion}
	return x.api.Resource(storagev1.SchemeGroupVersion.WithResource("volumeattachments")).
		Delete(ctx, f.attachment.Name, metav1.DeleteOptions{Preconditions: unchanged})
}
