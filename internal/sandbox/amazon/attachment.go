package amazon

import "time"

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
