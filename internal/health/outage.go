package health

import (
	"errors"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/volumes"
)

// BootTime is how long a machine may take to turn Ready. Masters are known to need 11 minutes.
const BootTime = 15 * time.Minute

// Lag says how an instance is seen not to be up, or is "". With the API down,
// all that shows of a master's boot is whether it has taken a volume.
func (r *Report) Lag(instance masters.Instance) string {
	switch {
	case r.Nodes != nil:
		return r.Absence(instance.ID)
	case instance.Role == masters.RoleMaster && r.Inventory != nil && !r.holdsVolume(instance) && r.volumeFreeIn(instance.Zone):
		return "has not taken an etcd volume"
	}
	return ""
}

func (r *Report) holdsVolume(instance masters.Instance) bool {
	return slices.ContainsFunc(r.Inventory.Volumes, func(v volumes.Volume) bool { return v.Instance == instance.ID })
}

func (r *Report) volumeFreeIn(zone string) bool {
	return slices.ContainsFunc(r.Inventory.Volumes, func(v volumes.Volume) bool { return v.Status == volumes.Live && v.Zone == zone && v.Instance == "" })
}

// Stuck returns the instances of these roles that have had time to come up and have not.
func (r *Report) Stuck(roles ...string) []masters.Instance {
	return slices.DeleteFunc(r.Current(roles...), func(i masters.Instance) bool { return time.Since(i.Launched) < BootTime || r.Lag(i) == "" })
}

// Young returns the masters that are not up and may yet be.
func (r *Report) Young() []masters.Instance {
	return slices.DeleteFunc(r.Current(masters.RoleMaster), func(i masters.Instance) bool {
		return time.Since(i.Launched) >= BootTime || r.Lag(i) == "" && !r.Silent()
	})
}

// AttachedCount returns how many members of an etcd cluster have their volume on a running master.
func (r *Report) AttachedCount(name string) int {
	return r.Count(name, func(member volumes.Member) bool { _, ok := r.HeldVolume(member); return ok })
}

// AttachmentsKnown reports whether the volumes and the instances could be read.
func (r *Report) AttachmentsKnown() bool { return r.InventoryErr == nil && r.InstancesErr == nil }

// TooFewAttached reports whether too few members are on masters for a quorum.
func (r *Report) TooFewAttached(name string) bool {
	return r.AttachmentsKnown() && !r.Serving[name] && r.AttachedCount(name) < r.Majority(name)
}

// Lost reports whether an etcd cluster is shown to have no quorum.
func (r *Report) Lost(name string) bool {
	serves, asked := r.Serving[name]
	return asked && !serves || r.TooFewAttached(name)
}

// QuorumLost reports whether any etcd cluster is Lost.
func (r *Report) QuorumLost() bool { return slices.ContainsFunc(r.Etcds(), r.Lost) }

// Silent reports whether the cluster was asked and does not serve, as far as can be seen from here.
func (r *Report) Silent() bool {
	return r.QuorumLost() || r.APIErr != nil && r.Nodes == nil && !errors.Is(r.APIErr, apiserver.ErrCredential)
}

// Unexplained reports whether the cluster is silent though masters have long held enough volumes.
func (r *Report) Unexplained() bool {
	return r.Silent() && len(r.Young()) == 0 && !slices.ContainsFunc(r.Etcds(), r.TooFewAttached)
}

// HeldVolume returns a member's volume, and whether a running master holds it.
func (r *Report) HeldVolume(member volumes.Member) (volumes.Volume, bool) {
	v, _ := r.VolumeOf(member, "")
	_, held := r.RunningHolder(v)
	return v, held
}

// Majority returns the size of an etcd cluster's quorum.
func (r *Report) Majority(etcd string) int { return kops.Majority(len(r.Members(etcd))) }

// Count returns how many members of an etcd cluster are as is says.
func (r *Report) Count(etcd string, is func(volumes.Member) bool) int {
	return lists.Count(r.Members(etcd), is)
}
