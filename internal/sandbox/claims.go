package sandbox

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

const (
	csiDriver = "ebs.csi.aws.com"
	driverTag = csiDriver + "/cluster"
)

// KeepDisks makes a Recycle Bin rule that keeps the pods' disks for three days.
func (s *Sandbox) KeepDisks() {
	s.EC2.BinRules.Add(fakeaws.BinRule{ID: "PodsDisks01", Days: 3, Tags: []fakeaws.BinTag{{Key: driverTag, Value: "true"}}})
}

// Workers returns the workers' instances, oldest first.
func (c *Cluster) Workers() []fakeaws.Instance {
	return slices.DeleteFunc(c.EC2.Instances.All(), func(i fakeaws.Instance) bool {
		return i.Group != c.WorkerGroup.Name || i.State != "running"
	})
}

// AddClaim makes a claim, with its namespace, its PersistentVolume and its disk, and returns the disk's id.
// The oldest worker, if there is one, mounts it.
func (c *Cluster) AddClaim(ctx context.Context, namespace, name string) (string, error) {
	if err := cmp.Or(standin.CheckName(namespace), standin.CheckName(name)); err != nil {
		return "", err
	}
	store, err := c.Store(ctx, "main")
	if err != nil {
		return "", err
	}
	if err := ensureNamespace(ctx, store, namespace); err != nil {
		return "", err
	}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	claim.Spec.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("20Gi")}
	if err := standin.Claims.Create(ctx, store, claim); errors.Is(err, engine.ErrConflict) {
		return "", errors.New("the claim " + namespace + "/" + name + " exists; choose another name")
	} else if err != nil {
		return "", err
	}
	claim.Spec.VolumeName, claim.Status.Phase = "pvc-"+string(claim.UID), corev1.ClaimBound
	worker := append(c.Workers(), fakeaws.Instance{})[0]
	disk := c.EC2.Volumes.Add(fakeaws.Volume{Zone: worker.Zone, Encrypted: true, Tags: c.diskTags(claim)})
	if err := errors.Join(standin.Volumes.Put(ctx, store, volumeFor(claim, disk.ID)), standin.Claims.Put(ctx, store, claim)); err != nil {
		return "", err
	}
	return disk.ID, c.MoveDisk(ctx, disk.ID, worker.ID)
}

func (c *Cluster) diskTags(claim *corev1.PersistentVolumeClaim) fakeaws.Tags {
	return merge(c.Spec().Tags, map[string]string{
		"KubernetesCluster":                       c.Name,
		"kubernetes.io/cluster/" + c.Name:         "owned",
		driverTag:                                 "true",
		driverTag + "-name":                       c.Name,
		"kubernetes.io/created-for/pvc/namespace": claim.Namespace,
		"kubernetes.io/created-for/pvc/name":      claim.Name,
		"kubernetes.io/created-for/pv/name":       claim.Spec.VolumeName,
		"CSIVolumeName":                           claim.Spec.VolumeName,
		"Name":                                    c.Name + "-dynamic-" + claim.Spec.VolumeName,
	})
}

func volumeFor(claim *corev1.PersistentVolumeClaim, diskID string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: claim.Spec.VolumeName},
		Spec: corev1.PersistentVolumeSpec{
			AccessModes: claim.Spec.AccessModes, Capacity: claim.Spec.Resources.Requests,
			ClaimRef:                      &corev1.ObjectReference{Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeReclaimPolicy: corev1.PersistentVolumeReclaimDelete,
			PersistentVolumeSource:        corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: diskID}},
		},
		Status: corev1.PersistentVolumeStatus{Phase: corev1.VolumeBound},
	}
}

// MoveDisk does what follows when a claim's Pod moves to a worker, or for "" when it stops.
func (c *Cluster) MoveDisk(ctx context.Context, diskID, instanceID string) error {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return err
	}
	disk, _ := c.EC2.Volumes.Get(diskID)
	volume := disk.Tags["CSIVolumeName"]
	if from := c.machineOf(disk.Attachment.InstanceID); from != nil {
		c.EC2.Detach(diskID)
		if err := errors.Join(c.report(ctx, store, from), standin.Attachments.Delete(ctx, store, "", "csi-"+diskID+"-"+from.ID)); err != nil {
			return err
		}
	}
	to := c.machineOf(instanceID)
	if to == nil {
		return nil
	}
	if err := c.EC2.Attach(diskID, to.ID, ""); err != nil {
		return err
	}
	return errors.Join(c.report(ctx, store, to), standin.Attachments.Put(ctx, store, &storagev1.VolumeAttachment{
		ObjectMeta: metav1.ObjectMeta{Name: "csi-" + diskID + "-" + to.ID},
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: csiDriver, NodeName: to.nodeName(c.Spec().Kops), Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &volume},
		},
		Status: storagev1.VolumeAttachmentStatus{Attached: true},
	}))
}

func (c *Cluster) machineOf(instanceID string) *machine {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.IndexFunc(c.machines, func(m *machine) bool { return m.ID == instanceID }); at >= 0 {
		return c.machines[at]
	}
	return nil
}

// report has a kubelet write its Node's status now.
func (c *Cluster) report(ctx context.Context, store engine.Store, m *machine) error {
	c.mu.Lock()
	m.node = nodeUnknown
	c.mu.Unlock()
	return c.register(ctx, store, m)
}

// disksInUse returns the pods' disks that a machine has mounted, as its Node names them.
func (c *Cluster) disksInUse(m *machine) (names []corev1.UniqueVolumeName) {
	for _, v := range c.EC2.Volumes.All() {
		if v.Tags[driverTag] != "" && v.Attachment.InstanceID == m.ID && v.Attachment.Mounted {
			names = append(names, corev1.UniqueVolumeName("kubernetes.io/csi/"+csiDriver+"^"+v.ID))
		}
	}
	return names
}

// DeleteClaim deletes a claim, which takes its PersistentVolume and its disk with it.
func (c *Cluster) DeleteClaim(ctx context.Context, namespace, name string) error {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return err
	}
	if _, err := standin.Claims.Get(ctx, store, namespace, name); err != nil {
		return err
	}
	if err := standin.Claims.Delete(ctx, store, namespace, name); err != nil {
		return err
	}
	return c.reclaim(ctx, store)
}

// DeleteNamespace deletes a namespace, and the disks of its claims.
func (c *Cluster) DeleteNamespace(ctx context.Context, name string) error {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return err
	}
	if err := standin.DeleteNamespace(ctx, store, name); err != nil {
		return err
	}
	return c.reclaim(ctx, store)
}

// reclaim does the controllers' work for each PersistentVolume whose claim is gone.
func (c *Cluster) reclaim(ctx context.Context, store engine.Store) error {
	volumes, _, err := standin.Volumes.List(ctx, store, "")
	for _, object := range volumes {
		v := object.(*corev1.PersistentVolume)
		if ref := v.Spec.ClaimRef; ref != nil && v.Spec.CSI != nil {
			if _, absent := standin.Claims.Get(ctx, store, ref.Namespace, ref.Name); apierrors.IsNotFound(absent) {
				err = errors.Join(err, c.release(ctx, store, v))
			}
		}
	}
	return err
}

func (c *Cluster) release(ctx context.Context, store engine.Store, v *corev1.PersistentVolume) error {
	v.Status.Phase = corev1.VolumeReleased
	err := errors.Join(c.MoveDisk(ctx, v.Spec.CSI.VolumeHandle, ""), standin.Volumes.Put(ctx, store, v))
	if err != nil || v.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete {
		return err
	}
	c.EC2.Volumes.Delete(v.Spec.CSI.VolumeHandle)
	return standin.Volumes.Delete(ctx, store, "", v.Name)
}

// deleteDisks deletes the disks of the cluster's pods behind Kubernetes' back.
func (c *Cluster) deleteDisks() {
	for _, v := range c.EC2.Volumes.All() {
		if v.Tags[driverTag] != "" && v.Tags["KubernetesCluster"] == c.Name {
			c.EC2.Volumes.Delete(v.ID)
		}
	}
}
