package disks

import (
	"cmp"
	"context"
	"path"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"

	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
)

const driver = "ebs.csi.aws.com"

// Volume is a PersistentVolume on EBS that a claim holds.
type Volume struct {
	Name string `json:"persistentVolume"`
	Disk string `json:"disk"`
	// Claim is "namespace/name".
	Claim   string    `json:"claim"`
	Created time.Time `json:"-"`
	// byDriver reports that the CSI driver attaches it. Kubernetes' older, built-in plugin makes no VolumeAttachment, and asks EC2 itself.
	byDriver bool
}

// Of returns the id of a PersistentVolume's disk, or "" if it is not on EBS.
func Of(volume *object.Object) string {
	if object.Text(volume.Object, "spec", "csi", "driver") == driver {
		return object.Text(volume.Object, "spec", "csi", "volumeHandle")
	}
	inTree := object.Text(volume.Object, "spec", "awsElasticBlockStore", "volumeID") // aws://ZONE/ID, or the id alone
	return inTree[strings.LastIndex(inTree, "/")+1:]
}

// Held returns a PersistentVolume if its disk should exist. That of a released one may be on its way out.
func Held(o *object.Object) (Volume, bool) {
	ref := object.Child(o.Object, "spec", "claimRef")
	byDriver := object.Text(o.Object, "spec", "csi", "driver") == driver || o.GetAnnotations()["pv.kubernetes.io/migrated-to"] == driver
	v := Volume{o.GetName(), Of(o), object.Text(ref, "namespace") + "/" + object.Text(ref, "name"), o.GetCreationTimestamp().Time, byDriver}
	phase := object.Text(o.Object, "status", "phase")
	return v, v.Disk != "" && ref != nil && phase != "Released" && phase != "Failed"
}

// IDs returns the disks of volumes.
func IDs(volumes []Volume) []string {
	return lists.Map(volumes, func(v Volume) string { return v.Disk })
}

// Storage is what a running cluster's objects say about disks.
type Storage struct {
	Volumes     []Volume
	attachments []storagev1.VolumeAttachment
	// nodes are by instance, and instances by node.
	nodes     map[string]node
	instances map[string]string
}

// node is what a kubelet last said.
type node struct {
	// reported is when it said that it is Ready, or zero.
	reported time.Time
	// uses holds the disks that it has mounted, or is about to.
	uses []string
}

// Read asks the API. A cluster with no volume on EBS costs one request.
func Read(ctx context.Context, api *apiserver.Client) (*Storage, error) {
	s := &Storage{nodes: map[string]node{}, instances: map[string]string{}}
	err := apiserver.Each(ctx, api, apiserver.Address{APIVersion: "v1", Plural: object.Volumes}, func(fields object.Fields) {
		if v, held := Held(&object.Object{Object: fields}); held {
			s.Volumes = append(s.Volumes, v)
		}
	})
	if err != nil || len(s.Volumes) == 0 {
		return s, err
	}
	err = apiserver.Each(ctx, api, apiserver.Address{APIVersion: "storage.k8s.io/v1", Plural: "volumeattachments"}, func(a storagev1.VolumeAttachment) {
		if a.Spec.Attacher == driver && a.Spec.Source.PersistentVolumeName != nil {
			s.attachments = append(s.attachments, a)
		}
	})
	if err != nil {
		return s, err
	}
	return s, apiserver.Each(ctx, api, apiserver.Address{APIVersion: "v1", Plural: "nodes"}, s.addNode)
}

func (s *Storage) addNode(n corev1.Node) {
	found := node{}
	for _, condition := range n.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
			found.reported = condition.LastHeartbeatTime.Time
		}
	}
	for _, name := range n.Status.VolumesInUse { // kubernetes.io/csi/DRIVER^ID
		found.uses = append(found.uses, string(name[strings.LastIndexAny(string(name), "^/")+1:]))
	}
	instance := path.Base(cmp.Or(n.Spec.ProviderID, n.Name))
	s.nodes[instance], s.instances[n.Name] = found, instance
}
