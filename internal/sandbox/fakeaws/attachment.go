package fakeaws

import (
	"cmp"
	"time"
)

// Attach attaches and mounts a volume as a master would. It fails, with an
// *Error, where AttachVolume would.
func (r *Region) Attach(volumeID, instanceID, device string) error {
	r.account.lock()
	defer r.account.unlock()
	return r.attach(volumeID, Attachment{InstanceID: instanceID, Device: device, Mounted: true})
}

// Detach unmounts and detaches a volume at once, with no callback. It reports
// whether the volume exists.
func (r *Region) Detach(volumeID string) bool {
	return r.Volumes.Edit(volumeID, (*Volume).free)
}

func (v *Volume) free() {
	if v.State == "in-use" {
		v.State, v.Attachment = "available", Attachment{}
	}
}

func (r *Region) attach(volumeID string, at Attachment) error {
	v, i := r.Volumes.get(volumeID), r.Instances.get(at.InstanceID)
	switch {
	case v == nil:
		return volumeKind.notFound(volumeID)
	case i == nil:
		return instanceKind.notFound(at.InstanceID)
	case v.State == "in-use":
		return errorf("VolumeInUse", "%s is already attached to an instance", v.ID)
	case v.State != "available":
		return errorf("IncorrectState", "%s is not 'available'.", v.ID)
	case i.State != "running" && i.State != "stopped":
		return errorf("IncorrectState", "Instance '%s' is not 'running'.", i.ID)
	case v.Zone != i.Zone:
		return errorf("InvalidVolume.ZoneMismatch", "The volume '%s' is not in the same availability zone as instance '%s'", v.ID, i.ID)
	}
	for other := range r.Volumes.all() {
		if at.Device != "" && other.Attachment.InstanceID == i.ID && other.Attachment.Device == at.Device {
			return errorf("InvalidParameterValue", "Invalid value '%s' for unixDevice. Attachment point %[1]s is already in use", at.Device)
		}
	}
	at.State, at.Time = "attached", time.Now()
	r.Volumes.edit(v.ID, func(v *Volume) { v.State, v.Attachment = "in-use", at })
	return nil
}

func writeAttachment(w *reply, volumeID string, at Attachment) {
	w.text("volumeId", volumeID)
	w.text("instanceId", at.InstanceID)
	w.text("device", at.Device)
	w.text("status", at.State)
	w.time("attachTime", at.Time)
	w.boolean("deleteOnTermination", at.DeleteOnTermination)
}

func attachVolume(q *request) error {
	r := q.region
	v, volumeErr := volumeKind.target(q)
	i, instanceErr := instanceKind.target(q)
	if err := cmp.Or(volumeErr, instanceErr); err != nil {
		return err
	}
	if err := q.permit(r.volumeAccess(v), r.instanceAccess(i)); err != nil {
		return err
	}
	at := Attachment{InstanceID: i.ID, Device: q.in.Text("Device"), State: "attaching", Time: time.Now()}
	writeAttachment(q.out, v.ID, at)
	return r.attach(v.ID, at)
}

func detachVolume(q *request) error {
	r := q.region
	v, err := volumeKind.target(q)
	if err != nil {
		return err
	}
	at, named := v.Attachment, q.in.Text("InstanceId")
	accesses := []access{r.volumeAccess(v)}
	if i := r.Instances.get(cmp.Or(named, at.InstanceID)); i != nil {
		accesses = append(accesses, r.instanceAccess(i))
	}
	if err := q.permit(accesses...); err != nil {
		return err
	}
	switch {
	case at.InstanceID == "":
		return errorf("IncorrectState", "Volume '%s' is in the '%s' state.", v.ID, v.State)
	case named != "" && named != at.InstanceID:
		return errorf("InvalidAttachment.NotFound", "The volume %s is not attached to instance %s", v.ID, named)
	case at.State == "detaching":
	case (at.Mounted || at.Stuck) && !q.in.Bool("Force"):
		r.Volumes.edit(v.ID, func(v *Volume) { v.Attachment.State = "busy" })
	default:
		q.tearOff(v)
	}
	at.State = "detaching"
	writeAttachment(q.out, v.ID, at)
	return nil
}

// tearOff detaches a volume, first telling OnForceDetach if it is mounted.
func (q *request) tearOff(v *Volume) {
	a, r := q.account, q.region
	r.Volumes.edit(v.ID, func(v *Volume) { v.Attachment.State = "detaching" })
	notify := a.settings.OnForceDetach
	if notify == nil || !v.Attachment.Mounted {
		r.finishDetach(v.ID)
		return
	}
	a.spawn(func() {
		notify(v.clone(), v.Attachment.InstanceID)
		a.lock()
		defer a.unlock()
		r.finishDetach(v.ID)
	})
}

func (r *Region) finishDetach(id string) {
	r.account.after(r.account.settings.DetachTime, func() {
		if v := r.Volumes.get(id); v != nil && v.Attachment.State == "detaching" {
			r.Volumes.edit(id, (*Volume).free)
		}
	})
}

// releaseVolumes deals with the volumes of an instance that has terminated.
func (r *Region) releaseVolumes(instanceID string) {
	for v := range r.Volumes.all() {
		switch at := v.Attachment; {
		case at.InstanceID != instanceID:
		case at.Stuck:
			r.Volumes.edit(v.ID, func(v *Volume) { v.Attachment.Mounted = false })
		case at.DeleteOnTermination:
			r.destroy(v.ID)
		default:
			r.Volumes.edit(v.ID, func(v *Volume) { v.Attachment.State = "detaching" })
			r.finishDetach(v.ID)
		}
	}
}
