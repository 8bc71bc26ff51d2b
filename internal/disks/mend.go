package disks

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// steady is how long a disagreement must last before it is acted on. EC2's answers can be stale,
	// and a kubelet reports the disks that it has mounted every 10 seconds.
	steady = 15 * time.Second
	// mendLimit lets every kubelet report once, which an idle one does every 5 minutes.
	mendLimit = 6 * time.Minute
)

// Restore is when a restore stopped the masters, and when it started them again.
type Restore struct{ Stopped, Started time.Time }

// mending is one run of Mend.
type mending struct {
	*Cloud
	api     *apiserver.Client
	restore Restore
	step    progress.Step
	// since holds when each disagreement was first seen in its present form, and refused those that may not be mended.
	since   map[string]time.Time
	refused map[string]bool
}

// Mend makes a restored cluster's disks agree with its objects, and returns what still does not, with the number of disks.
// It keeps nothing between runs, so it can be repeated from any machine.
func (c *Cloud) Mend(ctx context.Context, api *apiserver.Client, restore Restore, step progress.Step) (left []Finding, total int, err error) {
	m := &mending{c, api, restore, step, map[string]time.Time{}, map[string]bool{}}
	look := func(ctx context.Context, ids []string) (map[string]Disk, error) { return c.Recover(ctx, ids, step) }
	err = wait.Poll(ctx, mendLimit, 3*time.Second, func() (done bool, err error) {
		storage, err := Read(ctx, api)
		if err != nil {
			return false, err
		}
		found, err := look(ctx, IDs(storage.Volumes))
		if err != nil {
			return false, err
		}
		look = c.Find
		left, total = storage.Compare(found, restore.Stopped), len(storage.Volumes)
		return m.round(ctx, storage, left)
	})
	if errors.Is(err, wait.ErrTimeout) {
		err = nil
	}
	return left, total, err
}

// round mends what is safe to, and reports whether nothing is left to wait for.
func (m *mending) round(ctx context.Context, storage *Storage, findings []Finding) (done bool, err error) {
	seen := map[string]time.Time{}
	waiting := 0
	for _, f := range findings {
		key := f.Disk.ID + f.Instance + f.attachment.ResourceVersion
		node, joined := storage.nodes[f.Instance]
		if f.Trouble == NoDisk || !m.owns(f.Disk) || !joined || m.refused[key] {
			continue
		}
		waiting++
		// Only the kubelet knows what is mounted, and the restored Node says what it knew long ago.
		if f.Trouble == Stray && (!node.reported.After(m.restore.Started) || slices.Contains(node.uses, f.Disk.ID)) {
			continue
		}
		if seen[key] = cmp.Or(m.since[key], time.Now()); time.Since(seen[key]) < steady {
			continue
		}
		delete(seen, key)
		if err := m.mend(ctx, f); cloud.Denied(err) || errors.Is(err, apiserver.ErrForbidden) {
			m.refused[key] = true
			m.step.Warn("this role may not mend the attachment of disk %s: %s", f.Disk.ID, cloud.Brief(err))
		} else if ctx.Err() != nil { // After any other error, the next round shows what is left.
			return false, context.Cause(ctx)
		}
	}
	m.since = seen
	if waiting > 0 {
		m.step.Count(len(storage.Volumes)-min(waiting, len(storage.Volumes)), len(storage.Volumes), "disks whose attachments agree with EC2")
	}
	return waiting == 0, nil
}

func (m *mending) mend(ctx context.Context, f Finding) error {
	if f.Trouble == Stray {
		m.step.Say("detaching disk %s from %s, which does not use it", f.Disk.ID, f.Instance)
		_, err := m.client.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &f.Disk.ID, InstanceId: &f.Instance})
		return err
	}
	m.step.Say("deleting the record that disk %s is attached to %s, which it is not", f.Disk.ID, f.Instance)
	unchanged := &metav1.Preconditions{UID: &f.attachment.UID, ResourceVersion: &f.attachment.ResourceVersion}
	return m.api.Resource(storagev1.SchemeGroupVersion.WithResource("volumeattachments")).
		Delete(ctx, f.attachment.Name, metav1.DeleteOptions{Preconditions: unchanged})
}

// Check returns the check "workloads" for findings among so many disks. It is empty for a cluster that has none.
// A disk that was made after the restore, or lost without one, is the application's own trouble, and fails nothing.
func Check(findings []Finding, total int, restored time.Time) []check.Result {
	if total == 0 {
		return nil
	}
	results := lists.Map(findings, func(f Finding) check.Result {
		result := f.Result()
		if !f.Volume.Created.Before(restored) {
			result.Status = check.Warn
		}
		return result
	})
	return check.Or(results, check.Passed(check.Workloads, "%s has its disk, attached where Kubernetes says", text.Each(total, "claim")).On("disks"))
}
