package disks

import (
	"cmp"
	"context"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// Applications is what a copy of etcd's data says about disks and Jobs.
type Applications struct {
	Volumes []Volume
	// Named holds the disk of every PersistentVolume, claimed or not, by the volume's name.
	Named map[string]string
	// Jobs are those that had not finished, and CronJobs those that were not suspended, as "namespace/name".
	Jobs, CronJobs []string
}

// InData reads a copy of etcd main. It passes over what cannot be decoded.
func InData(ctx context.Context, data inspect.Store) (*Applications, error) {
	a := &Applications{Named: map[string]string{}}
	each := func(resource string, visit func(*object.Object)) error {
		return data.Each(ctx, registry.Prefix+resource+"/", func(key string, value []byte) error {
			if o, _ := (object.Decoder{}).Decode(key, value); o != nil {
				visit(o)
			}
			return nil
		})
	}
	err := cmp.Or(
		each(object.Volumes, func(o *object.Object) {
			a.Named[o.GetName()] = Of(o)
			if v, held := Held(o); held {
				a.Volumes = append(a.Volumes, v)
			}
		}),
		each("jobs", func(o *object.Object) {
			if !object.IsFinished("jobs", o) && object.Child(o.Object, "spec")["suspend"] != true {
				a.Jobs = append(a.Jobs, o.GetNamespace()+"/"+o.GetName())
			}
		}),
		each("cronjobs", func(o *object.Object) {
			if object.Child(o.Object, "spec")["suspend"] != true {
				a.CronJobs = append(a.CronJobs, o.GetNamespace()+"/"+o.GetName())
			}
		}))
	return a, err
}
