// Package disks compares the EBS volumes that a cluster's objects name with what AWS has, and takes deleted
// ones out of the Recycle Bin. It never deletes a disk, and never detaches one that may be mounted.
package disks

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/lists"
)

const (
	// DriverTag is on every disk that the EBS CSI driver makes, with the value "true".
	DriverTag = "ebs.csi.aws.com/cluster"
	// idsPerCall is the most values that EC2 takes in a filter.
	idsPerCall = 200
	// lag is how long the Recycle Bin may take to list a disk that was deleted, or EC2 one that has left the bin.
	lag = time.Minute
)

// plainDevice matches the device names that EC2's console offers. The CSI driver prefers those with two letters, as /dev/xvdaa.
var plainDevice = regexp.MustCompile(`^(/dev/)?(sd|xvd)[a-z]\d*$`)

// Place is where a disk is.
type Place string

// The places. A disk is Unknown if EC2 does not have it and the Recycle Bin cannot be listed.
const (
	Present  Place = "present"
	Deleting Place = "deleting"
	InBin    Place = "recycle-bin"
	Gone     Place = "gone"
	Unknown  Place = "unknown"
)

// Disk is what AWS says of an EBS volume.
type Disk struct {
	ID    string `json:"id"`
	Place Place  `json:"place"`
	// Snapshot is the newest snapshot of a disk that is lost, or "".
	Snapshot string `json:"snapshot,omitempty"`
	// Attached holds, by instance, when the disk was attached there.
	Attached map[string]time.Time `json:"-"`
	// Tags are known only for a disk that is present.
	Tags map[string]string `json:"-"`
	// byHand reports that it is attached under a device name that people choose.
	byHand bool
	// why says what keeps a lost disk from coming back, if that is more than its absence.
	why string
}

// Lost reports whether lifeboat cannot bring the disk back.
func (d Disk) Lost() bool { return d.Place == Gone || d.Place == Unknown }

// Loss says, of a disk that is lost, why and what is left of it.
func (d Disk) Loss() string {
	loss := "disk " + d.ID + " is deleted, and " + cmp.Or(d.why, "not in the Recycle Bin")
	if d.Snapshot != "" {
		return loss + "; its newest snapshot is " + d.Snapshot
	}
	return loss
}

// Cloud is the disks of one cluster in AWS.
type Cloud struct {
	client  *ec2.Client
	cluster string
}

// In returns the disks of a cluster. It makes no call.
func In(cfg aws.Config, cluster string) *Cloud { return &Cloud{cloud.EC2(cfg), cluster} }

func (c *Cloud) owns(d Disk) bool { return d.Tags[volumetags.Cluster] == c.cluster }

// Find says where each disk is, with one call for every 200.
func (c *Cloud) Find(ctx context.Context, ids []string) (map[string]Disk, error) {
	ids = lists.Distinct(ids)
	found, err := c.describe(ctx, ids)
	if err != nil {
		return nil, err
	}
	absent := lists.Filter(ids, func(id string) bool { return found[id].ID == "" })
	if len(absent) == 0 {
		return found, nil
	}
	bin, unlisted := c.Bin(ctx)
	for _, id := range absent {
		switch _, kept := bin[id]; {
		case kept:
			found[id] = Disk{ID: id, Place: InBin}
		case unlisted != nil:
			found[id] = Disk{ID: id, Place: Unknown, why: "the Recycle Bin cannot be listed (" + cloud.Brief(unlisted) + ")"}
		default:
			found[id] = Disk{ID: id, Place: Gone}
		}
	}
	c.findSnapshots(ctx, found, lists.Filter(absent, func(id string) bool { return found[id].Lost() }))
	return found, context.Cause(ctx)
}

func (c *Cloud) describe(ctx context.Context, ids []string) (map[string]Disk, error) {
	found := map[string]Disk{}
	for chunk := range slices.Chunk(ids, idsPerCall) {
		volumes, err := cloud.Volumes(ctx, c.client, cloud.Filter("volume-id", chunk...))
		if err != nil {
			return nil, fmt.Errorf("cannot look at the pods' disks: %w", err)
		}
		for _, volume := range volumes {
			if volume.State != types.VolumeStateDeleted {
				found[aws.ToString(volume.VolumeId)] = diskOf(volume)
			}
		}
	}
	return found, nil
}

func diskOf(volume types.Volume) Disk {
	d := Disk{ID: aws.ToString(volume.VolumeId), Place: Present, Tags: cloud.TagMap(volume.Tags), Attached: map[string]time.Time{}}
	if volume.State == types.VolumeStateDeleting {
		d.Place = Deleting
	}
	for _, a := range volume.Attachments {
		if a.State != types.VolumeAttachmentStateDetached {
			d.Attached[aws.ToString(a.InstanceId)] = aws.ToTime(a.AttachTime)
			d.byHand = d.byHand || plainDevice.MatchString(aws.ToString(a.Device))
		}
	}
	return d
}

// findSnapshots adds what it can. A snapshot is a hint, so an error hides nothing that matters.
func (c *Cloud) findSnapshots(ctx context.Context, found map[string]Disk, lost []string) {
	newest := map[string]time.Time{}
	note := func(s types.Snapshot) {
		if d := found[aws.ToString(s.VolumeId)]; s.State == types.SnapshotStateCompleted && aws.ToTime(s.StartTime).After(newest[d.ID]) {
			d.Snapshot, newest[d.ID] = aws.ToString(s.SnapshotId), aws.ToTime(s.StartTime)
			found[d.ID] = d
		}
	}
	for chunk := range slices.Chunk(lost, idsPerCall) {
		if cloud.EachSnapshot(ctx, c.client, []types.Filter{cloud.Filter("volume-id", chunk...)}, note) != nil {
			return
		}
	}
}

// Provisioned returns the disks that the CSI driver has made for the cluster.
func (c *Cloud) Provisioned(ctx context.Context) ([]Disk, error) {
	volumes, err := cloud.Volumes(ctx, c.client, cloud.Filter("tag:"+volumetags.Cluster, c.cluster), cloud.Filter("tag-key", DriverTag))
	return lists.Filter(lists.Map(volumes, diskOf), func(d Disk) bool { return d.Place == Present }), err
}

// Claim returns the claim that the driver made a disk for, as "namespace/name", or "".
func (d Disk) Claim() string {
	return strings.Trim(d.Tags["kubernetes.io/created-for/pvc/namespace"]+"/"+d.Tags["kubernetes.io/created-for/pvc/name"], "/")
}
