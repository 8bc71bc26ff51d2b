//go:build e2e

package main

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kuberuntime "k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

const benchPrefix = "/registry/configmaps/bench/"

// BenchmarkUndeleteWays brings the same 10,000 objects back through etcd and through the API.
func BenchmarkUndeleteWays(b *testing.B) {
	const objects, budget = 10_000, 5
	c := newControlPlane(b)
	source := c.loseConfigMaps(objects)
	writing := map[string]time.Duration{}
	for b.Loop() {
		for _, way := range []string{"etcd", "api"} {
			span, start := c.watchWrites(objects), time.Now()
			c.undelete(source, "-n bench --through "+way).exits(exitDone)
			b.ReportMetric(time.Since(start).Seconds(), way+"-command-s")
			writing[way] = <-span
			b.ReportMetric(writing[way].Seconds(), way+"-writes-s")
			c.dropConfigMaps(objects)
		}
	}
	if writing["api"] < budget*writing["etcd"] {
		b.Errorf("the writes took %s through etcd, and %s through the API", writing["etcd"], writing["api"])
	}
}

// BenchmarkUndeleteHeap brings 150,000 objects back through etcd.
func BenchmarkUndeleteHeap(b *testing.B) {
	const objects, budget = 150_000, 256 << 20
	b.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	c := newControlPlane(b)
	source := c.loseConfigMaps(objects)
	var peak uint64
	for b.Loop() {
		runtime.GC()
		peak = max(peak, peakHeapOf(func() {
			var stderr strings.Builder
			args := append(c.undeleteArgs(source, "-n bench --through etcd"), "--since", "1h ago") // So many deletions may be several bursts.
			if code := run(args, io.Discard, &stderr); code != exitDone {
				b.Errorf("exit code %d: %s", code, &stderr)
			}
		}))
		c.dropConfigMaps(objects)
	}
	b.ReportMetric(float64(peak)/(1<<20), "peak-heap-MiB")
	if peak > budget {
		b.Errorf("the heap reached %d MiB", peak>>20)
	}
}

// loseConfigMaps writes ConfigMaps of 1 KiB as the API server would, deletes them, and returns a snapshot file.
func (c controlPlane) loseConfigMaps(count int) string {
	c.namespace("bench")
	var puts []clientv3.Op
	for i := range count {
		configMap := corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: "bench", Name: fmt.Sprint("app-", i), UID: uuid.NewUUID(), CreationTimestamp: metav1.Now()},
			Data:       map[string]string{"a": strings.Repeat("x", 1<<10)},
		}
		raw, err := configMap.Marshal()
		c.must(err)
		value, err := (&kuberuntime.Unknown{TypeMeta: kuberuntime.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, Raw: raw}).Marshal()
		c.must(err)
		puts = append(puts, clientv3.OpPut(benchPrefix+configMap.Name, registry.ProtobufMagic+string(value)))
	}
	c.commitAll(puts)
	c.dropConfigMaps(count)
	return c.save()
}

// dropConfigMaps fails unless all of them are there.
func (c controlPlane) dropConfigMaps(count int) {
	found, err := c.etcd.Get(c.t.Context(), benchPrefix, clientv3.WithPrefix(), clientv3.WithKeysOnly())
	c.must(err)
	if len(found.Kvs) != count {
		c.t.Fatalf("etcd has %d of %d objects", len(found.Kvs), count)
	}
	var deletes []clientv3.Op
	for _, pair := range found.Kvs {
		deletes = append(deletes, clientv3.OpDelete(string(pair.Key)))
	}
	c.commitAll(deletes)
}

func (c controlPlane) commitAll(operations []clientv3.Op) {
	for chunk := range slices.Chunk(operations, 100) {
		_, err := c.etcd.Txn(c.t.Context()).Then(chunk...).Commit()
		c.must(err)
	}
}

// watchWrites gives the time from the creation of the first of the next ConfigMaps to that of the last.
func (c controlPlane) watchWrites(count int) <-chan time.Duration {
	span := make(chan time.Duration, 1)
	changes := c.etcd.Watch(c.t.Context(), benchPrefix, clientv3.WithPrefix(), clientv3.WithRev(c.revision()+1))
	go func() {
		var first time.Time
		for answer := range changes {
			if first.IsZero() {
				first = time.Now()
			}
			for _, event := range answer.Events {
				if !event.IsCreate() {
					continue
				}
				if count--; count == 0 {
					span <- time.Since(first)
				}
			}
		}
	}()
	return span
}
