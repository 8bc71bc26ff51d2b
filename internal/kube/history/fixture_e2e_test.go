//go:build e2e

package history_test

import (
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/etcddata/registry"
)

const (
	// storedObjects make a database of 500 MiB, and loggedWrites a log of 256 MiB.
	storedObjects = 256_000
	loggedWrites  = 136_000
	// overlap is how many of the log's entries the base has applied.
	overlap = 100
	// writesPerSecond makes the log cover about an hour.
	writesPerSecond = 40
)

var baseTime = time.Date(2026, 1, 2, 14, 0, 0, 0, time.UTC)

// workload is a database, and the log that continues it as kube-apiserver would.
type workload struct {
	stored []*pb.PutRequest
	log    []*pb.InternalRaftRequest
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func configMap(tb testing.TB, random *rand.ChaCha8, n int, changed time.Time) *pb.PutRequest {
	noise := make([]byte, 200)
	_, _ = random.Read(noise) // It cannot fail.
	object := corev1.ConfigMap{Data: map[string]string{"value": fmt.Sprintf("%1700s", hex.EncodeToString(noise))}}
	object.Namespace, object.Name = fmt.Sprint("team-", n%100), fmt.Sprint("config-", n)
	object.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: "bench", Time: &metav1.Time{Time: changed}}}
	raw, err := object.Marshal()
	must(tb, err)
	value, err := (&runtime.Unknown{TypeMeta: runtime.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}, Raw: raw}).Marshal()
	must(tb, err)
	return &pb.PutRequest{
		Key:   []byte(registry.Prefix + "configmaps/" + object.Namespace + "/" + object.Name),
		Value: append([]byte(registry.ProtobufMagic), value...),
	}
}

func newWorkload(tb testing.TB) (w workload) {
	random := rand.NewChaCha8([32]byte{})
	for n := range storedObjects {
		w.stored = append(w.stored, configMap(tb, random, n, baseTime))
	}
	for _, put := range w.stored[storedObjects-overlap:] {
		w.log = append(w.log, &pb.InternalRaftRequest{Put: put})
	}
	for n := range loggedWrites {
		put := configMap(tb, random, n, timeOfWrite(n))
		w.log = append(w.log, &pb.InternalRaftRequest{Txn: &pb.TxnRequest{
			Compare: []*pb.Compare{{Key: put.Key, Target: pb.Compare_MOD, TargetUnion: &pb.Compare_ModRevision{ModRevision: int64(n + 2)}}},
			Success: []*pb.RequestOp{{Request: &pb.RequestOp_RequestPut{RequestPut: put}}},
		}})
		if n%(300*writesPerSecond) == 0 {
			w.log = append(w.log, &pb.InternalRaftRequest{Compaction: &pb.CompactionRequest{Revision: int64(storedObjects + n)}})
		}
	}
	return w
}

func timeOfWrite(n int) time.Time {
	return baseTime.Add(time.Duration(1+n/writesPerSecond) * time.Second)
}

// volume writes a member's files. Its database has applied its whole log.
func volume(tb testing.TB, member string, stored []*pb.PutRequest, log []*pb.InternalRaftRequest) string {
	v := disktest.New(member)
	v.Stored, v.Log, v.SegmentSize = stored, log, 64_000_000
	v.Applied = uint64(len(log))
	v.Snapshot = v.Applied - v.Applied%10_000
	return v.Write(tb)
}

// image turns a volume's files into an ext4 image, and deletes them.
func image(tb testing.TB, dir string) string {
	path := filepath.Join(tb.TempDir(), "image")
	if out, err := exec.Command("mke2fs", "-q", "-t", "ext4", "-d", dir, path, "1G").CombinedOutput(); err != nil {
		tb.Fatalf("mke2fs: %v\n%s", err, out)
	}
	must(tb, os.RemoveAll(dir))
	return path
}

// backupOf gzips a volume's database.
func backupOf(tb testing.TB, dir string) string {
	db, err := os.Open(filepath.Join(dir, disktest.DataDir, "snap", "db"))
	must(tb, err)
	defer db.Close()
	file, err := os.Create(filepath.Join(tb.TempDir(), "etcd.backup.gz"))
	must(tb, err)
	zipped, _ := gzip.NewWriterLevel(file, gzip.BestSpeed)
	_, err = io.Copy(zipped, db)
	must(tb, errors.Join(err, zipped.Close(), file.Close()))
	return file.Name()
}
