package disks

import (
	"maps"
	"slices"
	"time"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Trouble is a kind of disagreement between a cluster's objects and AWS.
type Trouble int

const (
	// NoDisk is a claim whose disk is deleted.
	NoDisk Trouble = iota
	// NotAttached is a VolumeAttachment that says attached, for a disk that is not. Its Pod waits for ever.
	NotAttached
	// Stray is a disk that is attached where no VolumeAttachment says so. Nothing detaches it, so it can go nowhere else.
	Stray
)

// Finding is one disagreement.
type Finding struct {
	Trouble Trouble
	Volume  Volume
	Disk    Disk
	// Instance is where the disk is said to be attached, or is.
	Instance string
	// attachment is that of NotAttached.
	attachment metav1.ObjectMeta
}

// Compare returns the disagreements. Attachments change all day, and each side lags, so only those from before a restore count.
func (s *Storage) Compare(found map[string]Disk, restore Restore) (findings []Finding) {
	byVolume := map[string][]storagev1.VolumeAttachment{}
	for _, a := range s.attachments {
		byVolume[*a.Spec.Source.PersistentVolumeName] = append(byVolume[*a.Spec.Source.PersistentVolumeName], a)
	}
	for _, v := range s.Volumes {
		d := found[v.Disk]
		if d.Place != Present {
			findings = append(findings, Finding{Trouble: NoDisk, Volume: v, Disk: d})
			continue
		}
		if !restore.stopped.IsZero() && (v.byDriver || len(byVolume[v.Name]) > 0) {
			findings = append(findings, s.compareAttachments(v, d, byVolume[v.Name], restore.stopped)...)
		}
	}
	return findings
}

func (s *Storage) compareAttachments(v Volume, d Disk, attachments []storagev1.VolumeAttachment, restored time.Time) (findings []Finding) {
	recorded := map[string]bool{}
	for _, a := range attachments {
		instance, known := s.instances[a.Spec.NodeName] // The controller clears up after a Node that is gone.
		recorded[instance] = true
		_, attached := d.Attached[instance]
		if known && !attached && a.Status.Attached && a.DeletionTimestamp == nil && a.CreationTimestamp.Time.Before(restored) {
			findings = append(findings, Finding{NotAttached, v, d, instance, a.ObjectMeta})
		}
	}
	for _, instance := range slices.Sorted(maps.Keys(d.Attached)) {
		if !recorded[instance] && d.Attached[instance].Before(restored) {
			findings = append(findings, Finding{Trouble: Stray, Volume: v, Disk: d, Instance: instance})
		}
	}
	return findings
}

// Result returns a finding as a failure of the check "workloads".
func (f Finding) Result() check.Result {
	d, claim := f.Disk, f.Volume.Claim
	takeOut := text.Line("aws", "ec2", "restore-volume-from-recycle-bin", "--volume-id", d.ID)
	var result check.Result
	switch {
	case f.Trouble == NotAttached:
		result = check.Failed(check.Workloads, "claim %s: Kubernetes says that disk %s is attached to %s, and EC2 says that it is not", claim, d.ID, f.Instance).
			WithFix("Run `%s`. Kubernetes then attaches it again.", text.Line("kubectl", "delete", "volumeattachment", f.attachment.Name))
	case f.Trouble == Stray:
		result = check.Failed(check.Workloads, "claim %s: disk %s is attached to %s, and Kubernetes does not know that", claim, d.ID, f.Instance).
			WithFix("Replace that worker. Or make sure that the disk is not mounted there, and run `%s`.", text.Line("aws", "ec2", "detach-volume", "--volume-id", d.ID))
	case d.Place == Unknown:
		result = check.Failed(check.Workloads, "claim %s: %s", claim, d.Loss()).
			WithFix("Its Pods cannot start. Keep the claim: the Recycle Bin may have the disk. With a role that may, run `%s`.", takeOut)
	case d.Lost():
		result = check.Failed(check.Workloads, "claim %s: %s", claim, d.Loss()).
			WithFix("Its Pods cannot start. Give it a volume from a backup of the disk, or delete the claim to start with a blank one.")
	default:
		result = check.Failed(check.Workloads, "claim %s: disk %s is deleted, and the Recycle Bin can give it back", claim, d.ID).
			WithFix("Run `%s`.", takeOut)
	}
	return result.On(d.ID)
}
