package rebuild

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"

	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/kube/apiserver"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/snapshot"
)

// A kubelet registers once, and remembers its Node's UID. So a worker that joined after the data's
// time works again only if its own objects are in the rebuilt data. The same newer state knows where
// the disks are attached now, and with that Kubernetes itself moves them to where the Pods are.

// workerKind is a resource whose objects belong to one worker.
type workerKind struct {
	directory string
	at        apiserver.Address
	// node is the path to the name of the object's Node.
	node []string
}

var (
	ownName     = []string{"metadata", "name"}
	nodes       = workerKind{"minions/", apiserver.Address{APIVersion: "v1", Plural: "nodes"}, ownName}
	attachments = workerKind{"volumeattachments/", apiserver.Address{APIVersion: "storage.k8s.io/v1", Plural: "volumeattachments"}, []string{"spec", "nodeName"}}
	leases      = workerKind{"leases/kube-node-lease/", apiserver.Address{APIVersion: "coordination.k8s.io/v1", Plural: "leases", Namespace: "kube-node-lease"}, ownName}
	workerKinds = []workerKind{
		nodes, attachments,
		{"csinodes/", apiserver.Address{APIVersion: "storage.k8s.io/v1", Plural: "csinodes"}, ownName},
		{"karpenter.sh/nodeclaims/", apiserver.Address{APIVersion: "karpenter.sh/v1", Plural: "nodeclaims"}, []string{"status", "nodeName"}},
	}
)

// state visits the objects of one kind in some state of the cluster, each with its value in etcd.
type state func(kind workerKind, visit func(o *object.Object, value []byte)) error

func stateOfData(ctx context.Context, data inspect.Store) state {
	return func(kind workerKind, visit func(*object.Object, []byte)) error {
		return data.Each(ctx, registry.Prefix+kind.directory, func(key string, value []byte) error {
			if o, _ := (object.Decoder{}).Decode(key, value); o != nil {
				visit(o, bytes.Clone(value))
			}
			return nil
		})
	}
}

// stateOfAPI gives the values as JSON, which the API server reads from etcd for any kind.
func stateOfAPI(ctx context.Context, api *apiserver.Client) state {
	return func(kind workerKind, visit func(*object.Object, []byte)) error {
		kinds := map[string]string{"nodes": "Node", "volumeattachments": "VolumeAttachment", "csinodes": "CSINode", "leases": "Lease", "nodeclaims": "NodeClaim"}
		err := apiserver.Each(ctx, api, kind.at, func(raw json.RawMessage) {
			o := &object.Object{}
			if utiljson.Unmarshal(raw, &o.Object) != nil {
				return
			}
			o.SetAPIVersion(kind.at.APIVersion)
			o.SetKind(kinds[kind.at.Plural])
			o.SetResourceVersion("")
			if value, err := o.MarshalJSON(); err == nil {
				visit(o, value)
			}
		})
		if errors.Is(err, apiserver.ErrNotFound) { // Few clusters have Karpenter.
			return nil
		}
		return err
	}
}

// kept is what the data takes from a newer state.
type kept struct {
	from string
	// workers holds the instances whose objects are kept.
	workers map[string]bool
	// values holds the new value of each key that changes, or nil for one that goes. added is by how many the keys grow.
	values map[string][]byte
	added  int
}

// keepWorkers finds the running workers' objects in the newest state that can be read. Without one, they are replaced.
func (i *Import) keepWorkers(ctx context.Context, data reader.Data, main *content) {
	newer := func(worker masters.Instance) bool { return worker.Launched.After(main.time) }
	running := i.Workers()
	if len(running) == 0 || len(main.applications.Volumes) == 0 && !slices.ContainsFunc(running, newer) && main.resources["nodes"] >= len(running) {
		return
	}
	if i.api != nil {
		if main.kept = i.keepFrom(ctx, "the running cluster", stateOfAPI(ctx, i.api), data, main); len(main.kept.workers) > 0 {
			return
		}
	}
	set := lists.First(i.sets, func(set *snapshot.Set) bool { return set.OfLiveVolumes() && set.State == snapshot.Complete })
	if set == nil || !set.Time.After(main.time) {
		return
	}
	if later, err := reader.OpenSet(ctx, i.Cluster.Quiet(), set, kops.MainEtcd); err == nil {
		defer later.Close()
		main.kept = i.keepFrom(ctx, "set "+set.ID, stateOfData(ctx, later), data, main)
	}
}

// keepFrom returns nothing if any part of the newer state cannot be read.
func (i *Import) keepFrom(ctx context.Context, name string, newer state, data reader.Data, main *content) kept {
	k := kept{from: name, workers: map[string]bool{}, values: map[string][]byte{}}
	running := map[string]bool{}
	for _, worker := range i.Workers() {
		running[worker.ID] = true
	}
	names := map[string]bool{}
	err := newer(nodes, func(o *object.Object, _ []byte) {
		if instance := path.Base(object.Text(o.Object, "spec", "providerID")); running[instance] && o.GetDeletionTimestamp() == nil {
			k.workers[instance], names[o.GetName()] = true, true
		}
	})
	key := func(kind workerKind, o *object.Object) string { return registry.Prefix + kind.directory + o.GetName() }
	err = cmp.Or(err, stateOfData(ctx, data)(attachments, func(o *object.Object, _ []byte) {
		if names[object.Text(o.Object, attachments.node...)] {
			k.values[key(attachments, o)] = nil
		}
	}))
	for _, kind := range i.kindsInMain() {
		err = cmp.Or(err, newer(kind, func(o *object.Object, value []byte) {
			// Nothing can detach a disk whose PersistentVolume the data lacks, so its attachment would stay for good.
			volume := object.Text(o.Object, "spec", "source", "persistentVolumeName")
			if _, known := main.applications.Named[volume]; names[object.Text(o.Object, kind.node...)] && (volume == "" || known) {
				k.values[key(kind, o)] = value
			}
		}))
	}
	if err = cmp.Or(err, k.count(ctx, data)); err != nil {
		return kept{}
	}
	return k
}

// kindsInMain leaves out the Leases if they have an etcd cluster of their own. A kubelet makes its Lease again.
func (i *Import) kindsInMain() []workerKind {
	if slices.ContainsFunc(i.etcds, func(etcd etcdCluster) bool { return etcd.name == "leases" }) {
		return workerKinds
	}
	return append(slices.Clone(workerKinds), leases)
}

// count sets added. It fails for data whose own objects of these kinds are encrypted, since the API server may then refuse plain ones.
func (k *kept) count(ctx context.Context, data reader.Data) error {
	for key, value := range k.values {
		old, found, err := data.Get(ctx, key)
		if _, encrypted := registry.Encryption(old); err != nil || encrypted {
			return cmp.Or(err, object.ErrEncrypted)
		}
		if found {
			k.added--
		}
		if value != nil {
			k.added++
		}
	}
	return nil
}

// Keeps reports whether a worker has its Node in the rebuilt data, however new it is.
func (i *Import) Keeps(instance string) bool { return i.main().kept.workers[instance] }

// Applications returns what the data says about disks and Jobs.
func (i *Import) Applications() *disks.Applications { return i.main().applications }
