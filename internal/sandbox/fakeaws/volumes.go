package fakeaws

import "strconv"

var volumeKind = &kind[Volume]{
	table: func(r *Region) *Table[Volume] { return r.Volumes },
	noun:  "volume", idParam: "VolumeId", prefix: "vol-", set: "volumeSet", maxPage: 500,
	missing: "InvalidVolume.NotFound", malformed: "InvalidVolumeID.Malformed",
	tags:  func(v *Volume) Tags { return v.Tags },
	write: writeVolume,
	filters: map[string]field[Volume]{
		"volume-id":              one(func(v *Volume) string { return v.ID }),
		"volume-type":            one(func(v *Volume) string { return v.Type }),
		"snapshot-id":            one(func(v *Volume) string { return v.SnapshotID }),
		"status":                 one(func(v *Volume) string { return v.State }),
		"availability-zone":      one(func(v *Volume) string { return v.Zone }),
		"encrypted":              one(func(v *Volume) string { return strconv.FormatBool(v.Encrypted) }),
		"attachment.instance-id": one(func(v *Volume) string { return v.Attachment.InstanceID }),
		"attachment.status":      one(func(v *Volume) string { return v.Attachment.State }),
	},
}

func writeVolume(q *request, v *Volume) {
	w := q.out
	w.text("volumeId", v.ID)
	w.number("size", v.Size)
	w.text("snapshotId", v.SnapshotID)
	w.text("availabilityZone", v.Zone)
	w.text("status", v.State)
	w.time("createTime", v.Created)
	w.text("volumeType", v.Type)
	w.positive("iops", v.Iops)
	w.positive("throughput", v.Throughput)
	w.positive("volumeInitializationRate", v.InitializationRate)
	w.boolean("encrypted", v.Encrypted)
	w.optional("kmsKeyId", v.KMSKey)
	w.boolean("multiAttachEnabled", false)
	q.writeTags(v.Tags)
	if v.Attachment.InstanceID != "" {
		w.element("attachmentSet", func() { w.element("item", func() { writeAttachment(w, v.ID, v.Attachment) }) })
	}
}

func deleteVolume(q *request) error {
	r := q.region
	v, err := volumeKind.target(q)
	if err != nil {
		return err
	}
	if err := q.permit(r.volumeAccess(v)); err != nil {
		return err
	}
	switch v.State {
	case "in-use":
		return errorf("VolumeInUse", "Volume %s is currently attached to %s", v.ID, v.Attachment.InstanceID)
	case "creating", "deleting":
		return errorf("IncorrectState", "The volume '%s' is '%s'.", v.ID, v.State)
	}
	r.destroy(v.ID)
	q.out.boolean("return", true)
	return nil
}

func (r *Region) destroy(id string) {
	r.Volumes.edit(id, func(v *Volume) { v.State, v.Attachment = "deleting", Attachment{} })
	r.account.after(r.account.settings.DeleteTime, func() { r.Volumes.remove(id) })
}

func (r *Region) volumeChanged(before, after *Volume) {
	if after == nil && !r.recycle(before.clone()) {
		r.dropContent(*before)
	}
}

func (r *Region) dropContent(v Volume) {
	if disks := r.account.settings.Disks; disks != nil {
		r.account.spawn(func() { disks.Drop(v.clone()) })
	}
}
