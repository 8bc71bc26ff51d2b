package sandbox

import (
	"context"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/kube/standin"
)

// Put sets a value, stored as the ConfigMap of that name in the default namespace.
func (c *Cluster) Put(ctx context.Context, name, value string) error {
	if err := standin.CheckName(name); err != nil {
		return err
	}
	store, err := c.Store(ctx, "main")
	if err != nil {
		return err
	}
	return standin.ConfigMaps.Put(ctx, store, configMap("default", name, value))
}

func configMap(namespace, name, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string]string{"value": value}}
}

// Values returns what Put has set, by name.
func (c *Cluster) Values(ctx context.Context) (map[string]string, error) {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return nil, err
	}
	objects, _, err := standin.ConfigMaps.List(ctx, store, "default")
	values := map[string]string{}
	for _, object := range objects {
		if value, ok := object.(*corev1.ConfigMap).Data["value"]; ok {
			values[object.GetName()] = value
		}
	}
	return values, err
}

// Load writes n sample objects to etcd main: for each ten a namespace, six ConfigMaps and three Secrets. With each
// namespace it also writes an Event. Repeating it overwrites the same objects.
func (c *Cluster) Load(ctx context.Context, n int) error {
	main, err := c.Store(ctx, "main")
	if err != nil {
		return err
	}
	events, err := c.Store(ctx, "events")
	for i := 0; i < n && err == nil; i++ {
		namespace, number := fmt.Sprintf("team-%d", i/10+1), strconv.Itoa(i%10)
		switch {
		case i%10 == 0:
			if err = ensureNamespace(ctx, main, namespace); err == nil {
				err = standin.Events.Put(ctx, events, &corev1.Event{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "loaded"}, Reason: "Loaded"})
			}
		case i%10 <= 6:
			err = standin.ConfigMaps.Put(ctx, main, configMap(namespace, "config-"+number, "sample "+strconv.Itoa(i)))
		default:
			err = standin.Secrets.Put(ctx, main, &corev1.Secret{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "secret-" + number},
				Type:       corev1.SecretTypeOpaque, Data: map[string][]byte{"password": []byte("sample-password-" + strconv.Itoa(i))},
			})
		}
	}
	return err
}

// Count returns the numbers of namespaces, ConfigMaps and Secrets, by resource name.
func (c *Cluster) Count(ctx context.Context) (map[string]int, error) {
	store, err := c.Store(ctx, "main")
	if err != nil {
		return nil, err
	}
	counts := map[string]int{}
	for _, kind := range []standin.Kind{standin.Namespaces, standin.ConfigMaps, standin.Secrets} {
		objects, _, err := kind.List(ctx, store, "")
		if err != nil {
			return nil, err
		}
		counts[kind.Resource] = len(objects)
	}
	return counts, nil
}

// SetWriteLoad turns a write load on or off. Under it, every snapshot of a member holds committed writes that
// the snapshots before it lack, as on a busy cluster.
func (c *Cluster) SetWriteLoad(on bool) { c.change(func() { c.load = on }) }

func (c *Cluster) writeBeforeSnapshot(volumeID string) {
	var writer engine.Member
	c.mu.Lock()
	if c.load {
		for _, m := range c.started("") {
			if m.volumeID == volumeID {
				writer = m.process
				c.written++
			}
		}
	}
	value := strconv.Itoa(c.written)
	c.mu.Unlock()
	if writer != nil {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		// etcd records that an entry is committed only when it writes the next, so one write would not be enough.
		for range 3 {
			_ = standin.ConfigMaps.Put(ctx, writer, configMap("kube-system", "write-load", value)) // with no quorum there is no load
		}
	}
}
