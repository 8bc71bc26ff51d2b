package fakeaws

import (
	"time"
)

// inBinTag marks a volume for as long as it is in the Recycle Bin.
const inBinTag = "aws:recycle-bin:resource-in-bin"

// BinnedVolume is a deleted volume that the Recycle Bin keeps, with its content.
type BinnedVolume struct {
	Volume
	Entered time.Time
	// Exits is when it expires. Edit it to a past time for a volume that is still listed and cannot be restored.
	Exits time.Time
}

func (b BinnedVolume) clone() BinnedVolume { b.Volume = b.Volume.clone(); return b }

var binKind = &kind[BinnedVolume]{
	table: func(r *Region) *Table[BinnedVolume] { return r.Bin },
	noun:  "volume", idParam: "VolumeId", prefix: "vol-", set: "volumeSet", maxPage: 500,
	missing: "InvalidVolume.NotFound", malformed: "InvalidVolumeID.Malformed",
	tags:  func(b *BinnedVolume) Tags { return b.Tags },
	write: writeBinnedVolume,
}

func writeBinnedVolume(q *request, b *BinnedVolume) {
	w := q.out
	w.text("volumeId", b.ID)
	w.text("volumeType", b.Type)
	w.text("state", b.State)
	w.number("size", b.Size)
	w.positive("iops", b.Iops)
	w.positive("throughput", b.Throughput)
	w.text("availabilityZone", b.Zone)
	w.optional("snapshotId", b.SnapshotID)
	w.time("createTime", b.Created)
	w.time("recycleBinEnterTime", b.Entered)
	w.time("recycleBinExitTime", b.Exits)
}

// recycle puts a deleted volume in the bin, and reports whether any rule keeps it.
func (r *Region) recycle(v Volume) bool {
	keep := r.retention(v.Tags)
	if keep == 0 || v.State == "creating" || v.State == "error" {
		return false
	}
	v.State, v.Attachment = "deleted", Attachment{}
	v.Tags[inBinTag] = "true"
	now := time.Now()
	r.Bin.add(BinnedVolume{Volume: v, Entered: now, Exits: now.Add(keep)})
	r.account.after(keep, func() {
		if b := r.Bin.get(v.ID); b != nil && b.expired() {
			r.Bin.remove(v.ID)
		}
	})
	return true
}

func (b *BinnedVolume) expired() bool { return !b.Exits.After(time.Now()) }

func (r *Region) binChanged(before, after *BinnedVolume) {
	if after == nil && r.Volumes.get(before.ID) == nil {
		r.dropContent(before.Volume)
	}
}

func (r *Region) binAccess(b *BinnedVolume) access { return r.volumeAccess(&b.Volume) }

func listBin(q *request) error {
	if _, err := q.bounded("MaxResults", binKind.maxPage, 5, binKind.maxPage); err != nil {
		return err
	}
	return binKind.describe(q)
}

func restoreFromBin(q *request) error {
	r := q.region
	if v := r.Volumes.get(q.in.Text("VolumeId")); v != nil {
		if err := q.permit(r.volumeAccess(v)); err != nil {
			return err
		}
		return errorf("VolumeNotInRecycleBin", "The volume '%s' is not in the Recycle Bin.", v.ID)
	}
	b, err := binKind.target(q)
	if err != nil {
		return err
	}
	if err := q.permit(r.binAccess(b)); err != nil {
		return err
	}
	if b.expired() {
		return binKind.notFound(b.ID)
	}
	v := b.Volume.clone()
	v.State = "available"
	delete(v.Tags, inBinTag)
	r.Volumes.add(v)
	r.Bin.remove(v.ID)
	q.out.boolean("return", true)
	return nil
}
