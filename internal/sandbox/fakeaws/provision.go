package fakeaws

import (
	"cmp"
	"reflect"
)

const maxClientToken = 64

// volumeTypes holds the limits of each type; a type with no maxIops takes no Iops.
var volumeTypes = map[string]struct{ minSize, maxSize, minIops, maxIops, iopsPerGiB int32 }{
	"gp3":      {1, 65536, 3000, 80000, 500},
	"io1":      {4, 16384, 100, 64000, 50},
	"io2":      {4, 65536, 100, 256000, 1000},
	"gp2":      {minSize: 1, maxSize: 16384},
	"st1":      {minSize: 125, maxSize: 16384},
	"sc1":      {minSize: 125, maxSize: 16384},
	"standard": {minSize: 1, maxSize: 1024},
}

// clientToken is scoped to a zone: the same token elsewhere is another request.
type clientToken struct{ zone, token string }

// order is what a client token was first used for.
type order struct {
	wanted   Volume
	volumeID string
}

func createVolume(q *request) error {
	r := q.region
	source, accesses := &Snapshot{}, []access(nil)
	if id := q.in.Text("SnapshotId"); id != "" {
		var err error
		if source, err = snapshotKind.find(q, r, id); err != nil {
			return err
		}
		accesses = append(accesses, r.snapshotAccess(source))
	}
	wanted, err := q.wantedVolume(source)
	if err != nil {
		return err
	}
	if err := q.permit(append(accesses, q.creation(r.volumeAccess(&Volume{ID: "*"}), wanted.Tags)...)...); err != nil {
		return err
	}
	token := clientToken{wanted.Zone, q.in.Text("ClientToken")}
	if earlier, ok := r.orders[token]; ok {
		return q.repeat(earlier, wanted)
	}
	if err := r.checkCapacity(wanted, source); err != nil {
		return err
	}
	v := r.Volumes.add(wanted.clone())
	if token.token != "" {
		r.orders[token] = order{wanted, v.ID}
	}
	writeVolume(q, v)
	q.provision(v, source)
	return nil
}

// repeat answers a call whose client token has been seen before.
func (q *request) repeat(earlier order, wanted Volume) error {
	v := q.region.Volumes.get(earlier.volumeID)
	switch {
	case v == nil || v.State == "deleting":
		return errorf("IdempotentParameterMismatch", "The client token you have provided is associated with a resource that is already deleted. Please use a different client token.")
	case !reflect.DeepEqual(earlier.wanted, wanted):
		return errorf("IdempotentParameterMismatch", "Parameters on this idempotent request are inconsistent with parameters used in previous request(s).")
	}
	bare := *v
	bare.Attachment = Attachment{}
	writeVolume(q, &bare)
	return nil
}

// wantedVolume returns the volume that a call describes. source is the zero
// Snapshot for a blank one.
func (q *request) wantedVolume(source *Snapshot) (Volume, error) {
	v := Volume{
		State: "creating", Zone: q.in.Text("AvailabilityZone"),
		Type: cmp.Or(q.in.Text("VolumeType"), "gp2"), SnapshotID: source.ID,
	}
	switch {
	case v.Zone == "":
		return v, errorf("MissingParameter", "The request must contain the parameter AvailabilityZone")
	case q.in.Get("AvailabilityZoneId") != nil:
		return v, errorf("InvalidParameterCombination", "Give AvailabilityZone or AvailabilityZoneId, not both.")
	case q.region.Zones.get(v.Zone) == nil:
		return v, errorf("InvalidZone.NotFound", "The zone '%s' does not exist.", v.Zone)
	case len(q.in.Text("ClientToken")) > maxClientToken:
		return v, errorf("InvalidParameterValue", "The client token is longer than %d characters.", maxClientToken)
	case source.ID == "" && q.in.Get("Size") == nil:
		return v, errorf("MissingParameter", "The request must contain the parameter size or snapshotId")
	case source.ID == "" && q.in.Get("VolumeInitializationRate") != nil:
		return v, errorf("InvalidParameterCombination", "VolumeInitializationRate needs a snapshot.")
	}
	var rateErr, keyErr, tagErr error
	v.InitializationRate, rateErr = q.bounded("VolumeInitializationRate", 0, 100, 300)
	v.KMSKey, keyErr = q.keyFor(source.KMSKey)
	v.Tags, tagErr = q.tagsOnCreate("volume")
	return v, cmp.Or(q.readPerformance(&v, source.Size), rateErr, keyErr, tagErr)
}

// readPerformance sets a volume's size, IOPS and throughput by the rules of its type.
func (q *request) readPerformance(v *Volume, least int32) error {
	limits, known := volumeTypes[v.Type]
	hasIops := q.in.Get("Iops") != nil
	switch {
	case !known:
		return errorf("UnknownVolumeType", "Unsupported volume type '%s' for volume creation.", v.Type)
	case hasIops && limits.maxIops == 0:
		return errorf("InvalidParameterCombination", "The parameter iops is not supported for %s volumes.", v.Type)
	case !hasIops && limits.maxIops > 0 && v.Type != "gp3":
		return errorf("InvalidParameterCombination", "The parameter iops must be specified for %s volumes.", v.Type)
	case q.in.Get("Throughput") != nil && v.Type != "gp3":
		return errorf("InvalidParameterCombination", "The parameter throughput is not supported for %s volumes.", v.Type)
	}
	var sizeErr, iopsErr, throughputErr error
	v.Size, sizeErr = q.bounded("Size", least, limits.minSize, limits.maxSize)
	v.Iops, iopsErr = q.bounded("Iops", 0, limits.minIops, limits.maxIops)
	v.Throughput, throughputErr = q.bounded("Throughput", 0, 125, 2000)
	switch err := cmp.Or(sizeErr, iopsErr, throughputErr); {
	case err != nil:
		return err
	case v.Size < least:
		return errorf("InvalidParameterValue", "Volume of %dGiB is smaller than snapshot '%s', expect size >= %dGiB", v.Size, v.SnapshotID, least)
	case v.Iops > max(limits.minIops, v.Size*limits.iopsPerGiB):
		return errorf("InvalidParameterValue", "Iops to volume size ratio is too high; maximum is %d", limits.iopsPerGiB)
	case v.Throughput > max(v.Iops, limits.minIops)/4:
		return errorf("InvalidParameterValue", "Throughput (MiBps) to iops ratio is too high; maximum is 0.25 MiBps per iops")
	}
	return nil
}

func (r *Region) checkCapacity(v Volume, source *Snapshot) error {
	if source.ID != "" {
		if err := source.checkUsable(); err != nil {
			return err
		}
	}
	if zone := r.Zones.get(v.Zone); zone.Down || zone.NoVolumes {
		return errorf("InsufficientVolumeCapacity", "There is not enough capacity in %s to fulfill your EBS volume request.", v.Zone)
	}
	if v.InitializationRate > 0 && r.account.settings.RefuseInitializationRate {
		return errorf("VolumeLimitExceeded", "The request would exceed your quota for the volume initialization rate.")
	}
	return nil
}

// provision takes a new volume out of the creating state. The key is checked
// only now, so a bad one shows as a volume that vanishes after the reply.
func (q *request) provision(v *Volume, source *Snapshot) {
	a, r := q.account, q.region
	if !q.canEncrypt(r, source.KMSKey, v.KMSKey) {
		a.after(a.settings.VolumeTime, func() { r.Volumes.remove(v.ID) })
		return
	}
	q.withDisks(source.Content, func(disks Disks) error { return disks.Create(v.clone(), source.Content) }, func(err error) {
		state := "available"
		if err != nil {
			state = "error"
		}
		a.after(a.settings.VolumeTime, func() {
			r.Volumes.edit(v.ID, func(v *Volume) {
				if v.State == "creating" {
					v.State = state
				}
			})
		})
	})
}
