package applications

import (
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
	"github.com/lifeboat/lifeboat/restore"
)

var neighbour = sandbox.Spec{Name: "eu." + sandbox.DefaultName, Masters: 1, Workers: -1, Etcd: []string{"main"}}

func (w *world) addWorker() string {
	w.EC2.Groups.Edit(w.WorkerGroup.Name, func(g *fakeaws.Group) { g.Max, g.Desired = g.Max+1, g.Desired+1 })
	time.Sleep(5 * time.Minute)
	workers := w.Workers()
	return workers[len(workers)-1].ID
}

func (w *world) nodeUID(name string) string {
	w.T.Helper()
	node, err := standin.Nodes.Get(w.T.Context(), w.store(), "", name)
	w.Must(err)
	return string(node.GetUID())
}

func TestANewerWorkerKeepsItsObjects(t *testing.T) {
	for name, prepare := range map[string]func(*world){
		"from the API":     func(*world) {},
		"from a newer set": func(w *world) { w.take(); w.MustCause("blank-volumes") },
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				disk := w.claim("data")
				set := w.take()
				worker := w.addWorker()
				w.move(disk, worker)
				w.addCompanions(worker)
				uid, attachments, beside := w.nodeUID(worker), w.attachments(), w.companions()
				equal(w, []int{len(beside.CSINodes), len(beside.Leases), len(beside.NodeClaims)}, []int{1, 1, 1})
				w.addCompanions("no-such-worker")
				prepare(w)

				w.MustRestore(restore.Options{Set: set})
				equal(w, w.nodeUID(worker), uid)
				equal(w, w.companions(), beside)
				equal(w, w.attachments(), attachments)
				equal(w, w.disk(disk).Attachment.InstanceID, worker)
				equal(w, w.calls("DetachVolume", disk), 0)
			})
		})
	}
}

// moved returns a set, and a disk that went to the second worker after it. The cluster has lost its data since.
func (w *world) moved() (set, disk string) {
	disk = w.claim("data")
	set = w.take()
	w.move(disk, w.Workers()[1].ID)
	time.Sleep(time.Minute)
	w.MustCause("blank-volumes")
	return set, disk
}

func unmount(v *fakeaws.Volume) { v.Attachment.Mounted = false }

func TestAttachmentsAreMadeToAgree(t *testing.T) {
	play(t, func(w *world) {
		stays := w.claim("stays")
		right := w.attachments()
		set, disk := w.moved()
		w.EC2.Volumes.Edit(disk, unmount)

		w.MustRestore(restore.Options{Set: set})
		equal(w, w.disk(disk).State, "available")
		equal(w, w.attachments(), right)
		equal(w, w.disk(stays).State, "in-use")
	})
}

func TestSomeDisksAreNeverDetached(t *testing.T) {
	for name, change := range map[string]func(*fakeaws.Volume){
		"mounted": func(*fakeaws.Volume) {},
		"of another cluster": func(v *fakeaws.Volume) {
			unmount(v)
			v.Tags["KubernetesCluster"] = neighbour.Name
		},
		"attached by hand": func(v *fakeaws.Volume) { // Its kubelet does not know that it is mounted.
			unmount(v)
			v.Attachment.Device = "/dev/sdf"
		},
		"with no tags": func(v *fakeaws.Volume) {
			unmount(v)
			clear(v.Tags)
		},
	} {
		t.Run(name, func(t *testing.T) {
			play(t, func(w *world) {
				set, disk := w.moved()
				w.EC2.Volumes.Edit(disk, change)

				w.says(w.restoreTroubled(restore.Options{Set: set}), disk+" is attached to "+w.Workers()[1].ID, "shop/data")
				equal(w, w.calls("DetachVolume", disk), 0)
			})
		})
	}
}

func TestADiskStaysOnAWorkerWhoseKubeletIsSilent(t *testing.T) {
	play(t, func(w *world) {
		set, disk := w.moved()
		w.SilenceKubelet(w.Workers()[1].ID)

		w.says(w.restoreTroubled(restore.Options{Set: set}), disk+" is attached to "+w.Workers()[1].ID)
		equal(w, w.calls("DetachVolume", disk), 0)
	})
}

// A frozen kubelet renews its heartbeat, and never corrects the restored Node's list of mounted disks.
func TestADiskStaysOnAWorkerWhoseKubeletIsFrozen(t *testing.T) {
	play(t, func(w *world) {
		set, disk := w.moved()
		w.EC2.Volumes.Edit(disk, unmount)

		w.says(w.restoreTroubled(restore.Options{Set: set, Rebuild: new(false)}), disk+" is attached to "+w.Workers()[1].ID)
		equal(w, w.calls("DetachVolume", disk), 0)
	})
}

// Until a kubelet has listed its Node again, it reports only what differs from the Node that it remembers.
func TestADiskStaysOnAWorkerWhoseKubeletReportsItLate(t *testing.T) {
	play(t, func(w *world) {
		set, disk := w.moved()
		w.EC2.Volumes.Edit(disk, unmount)
		worker := w.Workers()[1].ID
		report := sync.OnceFunc(func() {
			time.AfterFunc(time.Minute, func() {
				node, err := standin.Nodes.Get(w.T.Context(), w.store(), "", worker)
				w.Must(err)
				node.(*corev1.Node).Status.VolumesInUse = []corev1.UniqueVolumeName{corev1.UniqueVolumeName("kubernetes.io/csi/ebs.csi.aws.com^" + disk)}
				w.Must(standin.Nodes.Put(w.T.Context(), w.store(), node))
			})
		})
		w.beforeVolumesAreListed(func() bool {
			report()
			return false
		})

		w.says(w.restoreTroubled(restore.Options{Set: set}), disk+" is attached to "+worker)
		equal(w, w.calls("DetachVolume", disk), 0)
	})
}

func TestAClusterWithoutTheCSIDriverHasNoStrayDisks(t *testing.T) {
	play(t, func(w *world) {
		disk := w.claim("data")
		found, err := standin.Volumes.Get(w.T.Context(), w.store(), "", w.disk(disk).Tags["CSIVolumeName"])
		w.Must(err)
		found.(*corev1.PersistentVolume).Spec.PersistentVolumeSource = corev1.PersistentVolumeSource{
			AWSElasticBlockStore: &corev1.AWSElasticBlockStoreVolumeSource{VolumeID: "aws://us-east-1a/" + disk},
		}
		w.Must(standin.Volumes.Put(w.T.Context(), w.store(), found))
		w.Must(standin.Attachments.Delete(w.T.Context(), w.store(), "", w.attachments()[0]))

		w.MustRestore(restore.Options{Set: w.take()})
		equal(w, w.workloads(), map[string]string{"disks": "pass"})
	})
}
