package vault_test

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"go.etcd.io/bbolt"
	"go.etcd.io/etcd/api/v3/mvccpb"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	// objectSize fills two pages, so a database of 2 GiB has 262,144 objects.
	objectSize = 7900
	maxHeap    = 256 << 20
)

// BenchmarkHeap archives a database to S3, and opens that archive as a source.
func BenchmarkHeap(b *testing.B) {
	for _, size := range []int{200 << 20, 2 << 30} {
		b.Run(fmt.Sprint(size>>20, "MiB"), func(b *testing.B) {
			objects := size / 8192
			database := writeDatabase(b, objects)
			c := sandboxtest.New(b, sandbox.Spec{Masters: 1, Workers: -1})
			cluster := volumes.Cluster{Name: c.Name, AWS: c.Config(), State: sandbox.StateStore}
			parts := spool{cluster.AWS.HTTPClient, must(os.Create(filepath.Join(b.TempDir(), "spooled.age")))}
			defer parts.file.Close()
			cluster.AWS.HTTPClient = parts
			to := vault.Destination{URL: "s3://" + sandbox.Vault, Recipients: must(format.ParseRecipients([]string{publicKey}))}
			set := &snapshot.Set{ID: "s", Cluster: c.Name, Time: time.Now(), Roster: []volumes.Member{{Etcd: "main", Name: "a"}}}
			for b.Loop() {
				measure(b, "write", func() {
					written := must(vault.Write(b.Context(), cluster, set, to, func(ctx context.Context, _ string) (*embedded.Etcd, error) {
						file := must(os.Open(database))
						defer file.Close()
						return embedded.OpenFile(ctx, file)
					}))
					must(0, parts.file.Truncate(written.Size))
					b.ReportMetric(float64(written.Size>>20), "archive-MiB")
				})
				measure(b, "read", func() {
					ref := source.Parse(parts.file.Name())
					data := must(reader.Opener{Identity: reader.NewIdentityFile(identityFile)}.Open(b.Context(), ref, "main"))
					defer data.Close()
					if data.Report.Objects != objects {
						b.Errorf("%d of %d objects came back", data.Report.Objects, objects)
					}
				})
			}
		})
	}
}

// measure reports how long do takes and its largest heap, garbage included.
func measure(b *testing.B, name string, do func()) {
	runtime.GC()
	started, done, result := time.Now(), make(chan struct{}), make(chan uint64)
	go func() {
		heap, peak := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
		for {
			metrics.Read(heap)
			peak = max(peak, heap[0].Value.Uint64())
			select {
			case <-done:
				result <- peak
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	do()
	close(done)
	peak := <-result
	b.ReportMetric(float64(peak>>20), name+"-heap-MiB")
	b.ReportMetric(time.Since(started).Seconds(), name+"-s")
	if peak > maxHeap {
		b.Errorf("the heap of the %s reached %d MiB", name, peak>>20)
	}
}

// writeDatabase returns a database whose objects compress to about a quarter.
func writeDatabase(b *testing.B, objects int) string {
	path := must(filepath.Glob(filepath.Join(disktest.New("a").Write(b), "data/*/member/snap/db")))[0]
	db := must(bbolt.Open(path, 0o600, &bbolt.Options{NoSync: true}))
	defer db.Close()
	random, noise := rand.NewChaCha8([32]byte{}), make([]byte, objectSize/4)
	const batch = 1024
	for first := 0; first < objects; first += batch {
		must(0, db.Update(func(tx *bbolt.Tx) error {
			for i := first; i < min(first+batch, objects); i++ {
				must(random.Read(noise))
				revision := int64(i + 2)
				record := &mvccpb.KeyValue{
					Key: fmt.Appendf(nil, "/registry/pods/shop/web-%09d", i), Value: fmt.Appendf(nil, "%*s", objectSize, hex.EncodeToString(noise)),
					CreateRevision: revision, ModRevision: revision, Version: 1,
				}
				key := append(binary.BigEndian.AppendUint64(nil, uint64(revision)), "_\x00\x00\x00\x00\x00\x00\x00\x00"...)
				must(0, tx.Bucket([]byte("key")).Put(key, must(proto.Marshal(record))))
			}
			return nil
		}))
	}
	return path
}

// spool takes the parts of an upload into a file, since the sandbox would keep them on the heap.
type spool struct {
	next aws.HTTPClient
	file *os.File
}

func (s spool) Do(r *http.Request) (*http.Response, error) {
	query := r.URL.Query()
	if !query.Has("uploadId") {
		return s.next.Do(r)
	}
	if number, err := strconv.ParseInt(query.Get("partNumber"), 10, 64); err == nil {
		const partSize = 8 << 20
		must(io.Copy(io.NewOffsetWriter(s.file, (number-1)*partSize), r.Body))
	}
	reply := io.NopCloser(strings.NewReader("<CompleteMultipartUploadResult/>"))
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{"Etag": {"part"}}, Body: reply}, nil
}
