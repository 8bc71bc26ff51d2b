package disks

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// Bin lists, by id, the volumes of the region that can still be taken out of the Recycle Bin.
func (c *Cloud) Bin(ctx context.Context) (map[string]catalogue.Stay, error) {
	bin := map[string]catalogue.Stay{}
	// A list by id would fail for a single one that is absent.
	for input := (&ec2.ListVolumesInRecycleBinInput{MaxResults: aws.Int32(500)}); ; {
		page, err := c.client.ListVolumesInRecycleBin(ctx, input)
		if err != nil {
			return nil, err
		}
		for _, v := range page.Volumes {
			if v.RecycleBinExitTime == nil || v.RecycleBinExitTime.After(time.Now()) {
				bin[aws.ToString(v.VolumeId)] = catalogue.Stay{Deleted: aws.ToTime(v.RecycleBinEnterTime), Expires: aws.ToTime(v.RecycleBinExitTime)}
			}
		}
		if input.NextToken = page.NextToken; aws.ToString(page.NextToken) == "" {
			return bin, nil
		}
	}
}

// Recover takes those of the disks out of the Recycle Bin that are in it, and says where each is then.
// A disk that will not come out is lost, and stops no other. It is safe to repeat.
func (c *Cloud) Recover(ctx context.Context, ids []string, step progress.Step) (map[string]Disk, error) {
	found, err := c.findSettled(ctx, ids)
	if err != nil {
		return nil, err
	}
	binned := lists.Filter(slices.Sorted(maps.Keys(found)), func(id string) bool { return found[id].Place == InBin })
	if len(binned) == 0 {
		return found, nil
	}
	step.Say("taking %s out of the Recycle Bin", text.Count(len(binned), "disk"))
	refusals := make([]error, len(binned))
	err = wait.Limited(ctx, 8, binned, func(ctx context.Context, i int, id string) error {
		_, refusals[i] = c.client.RestoreVolumeFromRecycleBin(ctx, &ec2.RestoreVolumeFromRecycleBinInput{VolumeId: &id})
		return context.Cause(ctx)
	})
	if err != nil {
		return nil, err
	}
	// After any error but a denial the disk may be out all the same, by a request whose answer was lost.
	var back map[string]Disk
	err = wait.Poll(ctx, lag, 2*time.Second, func() (done bool, err error) {
		back, err = c.describe(ctx, binned)
		for i, id := range binned {
			if back[id].Place != Present && !cloud.Denied(refusals[i]) {
				return false, err
			}
		}
		return true, err
	})
	if err != nil && !errors.Is(err, wait.ErrTimeout) {
		return nil, err
	}
	for i, id := range binned {
		if found[id] = back[id]; back[id].Place != Present {
			cause := cloud.Brief(cmp.Or(refusals[i], errors.New("EC2 does not list it")))
			found[id] = Disk{ID: id, Place: Unknown, why: "did not come out of the Recycle Bin (" + cause + ")"}
		}
	}
	c.findSnapshots(ctx, found, lists.Filter(binned, func(id string) bool { return found[id].Lost() }))
	return found, nil
}

// findSettled is Find, but waits for the disks that are on their way into the bin.
func (c *Cloud) findSettled(ctx context.Context, ids []string) (found map[string]Disk, err error) {
	leaving := map[string]bool{}
	err = wait.Poll(ctx, lag, 2*time.Second, func() (settled bool, err error) {
		found, err = c.Find(ctx, ids)
		settled = true
		for id, d := range found {
			leaving[id] = leaving[id] || d.Place == Deleting
			settled = settled && d.Place != Deleting && (d.Place != Gone || !leaving[id])
		}
		return settled, err
	})
	if !errors.Is(err, wait.ErrTimeout) {
		return found, err
	}
	late := lists.Filter(ids, func(id string) bool { return found[id].Place == Deleting })
	for _, id := range late {
		found[id] = Disk{ID: id, Place: Unknown, why: "has not reached the Recycle Bin yet"}
	}
	c.findSnapshots(ctx, found, late)
	return found, nil
}
