//go:build e2e

package history_test

import (
	"context"
	"net/http/httptest"
	"os"
	"runtime"
	"runtime/metrics"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/ops/history"
	"github.com/lifeboat/lifeboat/internal/ops/inspect"
	"github.com/lifeboat/lifeboat/internal/ops/source"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	mib     = 1 << 20
	maxHeap = 256 * mib
	// oneDatabase is what a database and three members' logs come to. A second database would add 500 MiB.
	oneDatabase = 950 * mib
)

// BenchmarkGoingBack reads a set of three members, with a database of 500 MiB
// and 256 MiB of log, through the EBS direct API with 50 ms of latency.
func BenchmarkGoingBack(b *testing.B) {
	s := newScene(b)
	late := timeline.Moment{At: timeOfWrite(loggedWrites).Add(-10 * time.Minute)}
	for b.Loop() {
		plain := s.measure(b, "ls", func(ctx context.Context) {
			etcd, _, err := embedded.OpenMembers(ctx, s.set.Members)
			must(b, err)
			list(b, etcd)
		})
		for name, catalog := range map[string]timeline.Catalog{"set": s.withSet(), "backup": s.withBackup()} {
			took := s.measure(b, "moment-from-"+name, func(ctx context.Context) {
				t, point, err := catalog.Open(ctx, late)
				must(b, err)
				must(b, t.MoveTo(ctx, point.Revision))
				list(b, t.Etcd)
			})
			if took > 2*plain {
				b.Errorf("a moment from a %s takes %.1f times as long as ls", name, took.Seconds()/plain.Seconds())
			}
		}
		s.measure(b, "history", func(ctx context.Context) { summarize(ctx, b, s.withSet()) })
	}
}

func list(b *testing.B, etcd *embedded.Etcd) {
	defer etcd.Close()
	cluster, err := inspect.Open(b.Context(), etcd)
	must(b, err)
	totals, err := cluster.Totals(b.Context(), inspect.Query{})
	if err != nil || len(totals) != 1 || totals[0].Count != storedObjects {
		b.Fatalf("got %v, %v", totals, err)
	}
}

func summarize(ctx context.Context, b *testing.B, catalog timeline.Catalog) {
	t, err := catalog.Since(ctx, baseTime.Add(-time.Hour), timeline.MaxLog)
	must(b, err)
	defer t.Close()
	reader, err := history.NewReader(ctx, &source.History{Data: source.Data{Etcd: t.Etcd}, Timeline: t}, history.Filter{}, nil)
	must(b, err)
	summary, err := reader.Summarize(ctx)
	if err != nil || summary.Resources[0].Updated != loggedWrites {
		b.Fatalf("got %+v, %v", summary, err)
	}
}

// scene is a set, and an earlier set and a backup that both can be its base.
type scene struct {
	set, earlier timeline.Set
	backup       string
	fetched      *atomic.Int64
}

func newScene(b *testing.B) *scene {
	const region = "us-east-1"
	account := fakeaws.New(fakeaws.Settings{NoLog: true, Unkindness: fakeaws.Unkindness{Latency: 50 * time.Millisecond}})
	server := httptest.NewServer(account)
	b.Cleanup(account.Close)
	b.Cleanup(server.Close)
	config := aws.Config{Region: region, BaseEndpoint: &server.URL, Credentials: credentials.NewStaticCredentialsProvider("AKIAEXAMPLE", "secret", "")}
	s := &scene{fetched: cloud.Meter(&config)}
	client := cloud.EBS(config)
	snapshotOf := func(member, dir string) disk.Source {
		content, err := fakeaws.FileContent(image(b, dir))
		must(b, err)
		_, err = content.Blocks() // The first call reads the whole image.
		must(b, err)
		return disk.OnSnapshot(client, account.Region(region).Snapshots.Add(fakeaws.Snapshot{Content: content, Size: 1}).ID, "main", member)
	}

	w := newWorkload(b)
	base := volume(b, "a", w.stored, w.log[:overlap])
	s.backup = backupOf(b, base)
	s.earlier = timeline.Set{Name: "earlier", Time: baseTime, Members: []disk.Source{snapshotOf("a", base)}}
	// Only the most advanced member's database is ever read, so the others need none.
	s.set = timeline.Set{Name: "latest", Time: timeOfWrite(loggedWrites), Members: []disk.Source{
		snapshotOf("a", volume(b, "a", w.stored, w.log)),
		snapshotOf("b", volume(b, "b", nil, w.log[:len(w.log)-1])),
		snapshotOf("c", volume(b, "c", nil, w.log[:len(w.log)-1])),
	}}
	return s
}

func (s *scene) withSet() timeline.Catalog {
	return timeline.Catalog{Sets: []timeline.Set{s.set, s.earlier}, Step: progress.Of(volumes.Cluster{}, "read")}
}

func (s *scene) withBackup() timeline.Catalog {
	open := func(ctx context.Context) (*embedded.Etcd, error) {
		file, err := os.Open(s.backup)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		s.fetched.Add(500 * mib)
		return embedded.OpenFile(ctx, file)
	}
	c := s.withSet()
	c.Sets = c.Sets[:1]
	c.Backups = func() []timeline.Backup { return []timeline.Backup{{Name: "backup", Time: baseTime, Open: open}} }
	return c
}

// measure holds work to the budgets for heap and bytes, and returns how long it took.
func (s *scene) measure(b *testing.B, name string, work func(context.Context)) time.Duration {
	runtime.GC()
	runtime.GC() // The second empties the pools.
	s.fetched.Store(0)
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	done, peak := make(chan struct{}), make(chan uint64)
	go func() {
		for most := uint64(0); ; {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(5 * time.Millisecond):
			}
		}
	}()
	start := time.Now()
	work(b.Context())
	took := time.Since(start)
	close(done)
	heap, fetched := <-peak, s.fetched.Load()
	b.Logf("%s: %.1f s, %d MiB read, a heap of %d MiB", name, took.Seconds(), fetched/mib, heap/mib)
	b.ReportMetric(took.Seconds(), "s-"+name)
	if heap > maxHeap || fetched > oneDatabase {
		b.Errorf("%s is over its budget", name)
	}
	return took
}
