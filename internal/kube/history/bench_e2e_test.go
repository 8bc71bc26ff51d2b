//go:build e2e

package history_test

import (
	"context"
	"net/http/httptest"
	"os"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/history"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/source/reader"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	region  = "us-east-1"
	rounds  = 3
	mib     = 1 << 20
	maxHeap = 256 * mib
	// oneDatabase is what a database and three members' logs come to. A second database would add 500 MiB.
	oneDatabase = 950 * mib
)

// BenchmarkGoingBack reads a set of three members, with a database of 500 MiB
// and 256 MiB of log, through the EBS direct API with 50 ms of latency.
func BenchmarkGoingBack(b *testing.B) {
	if encoded := os.Getenv(jobVariable); encoded != "" {
		runJob(b, encoded)
		return
	}
	s := newScene(b)
	// Neither collecting the workload nor writing its images out must slow the first command.
	debug.FreeOSMemory()
	syscall.Sync()
	for b.Loop() {
		// On a shared machine, runs differ by a fifth. The commands take turns, and the fastest run of each counts.
		times := map[string][]time.Duration{}
		for range rounds {
			for _, command := range []string{"ls", "moment-from-set", "moment-from-backup"} {
				times[command] = append(times[command], measure(b, s, command))
			}
		}
		times["history"] = []time.Duration{measure(b, s, "history")}
		for command, took := range times {
			b.ReportMetric(slices.Min(took).Seconds(), "s-"+command)
			if ratio := slices.Min(took).Seconds() / slices.Min(times["ls"]).Seconds(); command != "history" && ratio > 2 {
				b.Errorf("%s takes %.1f times as long as ls", command, ratio)
			}
		}
	}
}

func (c *copies) run(b *testing.B, command string) {
	switch command {
	case "ls":
		etcd, _, err := embedded.OpenMembers(b.Context(), c.set.Members)
		must(b, err)
		list(b, etcd)
	case "moment-from-set":
		listMoment(b, c.withSet())
	case "moment-from-backup":
		listMoment(b, c.withBackup())
	case "history":
		summarize(b.Context(), b, c.withSet())
	default:
		b.Fatalf("there is no command %q", command)
	}
}

func listMoment(b *testing.B, catalog timeline.Copies) {
	late := timeline.Moment{At: timeOfWrite(loggedWrites).Add(-10 * time.Minute)}
	t, point, err := catalog.Open(b.Context(), late)
	must(b, err)
	must(b, t.MoveTo(b.Context(), point.Revision))
	list(b, t.Etcd)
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

func summarize(ctx context.Context, b *testing.B, catalog timeline.Copies) {
	t, err := catalog.Since(ctx, baseTime.Add(-time.Hour), timeline.MaxLog)
	must(b, err)
	defer t.Close()
	reader, err := history.NewReader(ctx, &reader.History{Data: reader.Data{Etcd: t.Etcd}, Timeline: t}, history.Filter{}, nil)
	must(b, err)
	summary, err := reader.Summarize(ctx)
	if err != nil || summary.Resources[0].Updated != loggedWrites {
		b.Fatalf("got %+v, %v", summary, err)
	}
}

// scene is a set, and an earlier set and a backup that both can be its base.
type scene struct {
	Endpoint string
	// Latest and Earlier have the ids of the snapshots of members a, b and c, or of the first of them.
	Latest, Earlier []string
	Backup          string
}

func newScene(b *testing.B) scene {
	account := fakeaws.New(fakeaws.Settings{NoLog: true, Unkindness: fakeaws.Unkindness{Latency: 50 * time.Millisecond}})
	server := httptest.NewServer(account)
	b.Cleanup(account.Close)
	b.Cleanup(server.Close)
	snapshotOf := func(dir string) string {
		content, err := fakeaws.FileContent(image(b, dir))
		must(b, err)
		_, err = content.Blocks() // The first call reads the whole image.
		must(b, err)
		return account.Region(region).Snapshots.Add(fakeaws.Snapshot{Content: content, Size: 1}).ID
	}

	w := newWorkload(b)
	base := volume(b, "a", w.stored, w.log[:overlap])
	s := scene{Endpoint: server.URL, Backup: backupOf(b, base)}
	s.Earlier = []string{snapshotOf(base)}
	// Only the most advanced member's database is ever read, so the others need none.
	s.Latest = []string{
		snapshotOf(volume(b, "a", w.stored, w.log)),
		snapshotOf(volume(b, "b", nil, w.log[:len(w.log)-1])),
		snapshotOf(volume(b, "c", nil, w.log[:len(w.log)-1])),
	}
	return s
}

// copies is a scene as a command sees it.
type copies struct {
	set, earlier timeline.Set
	backup       string
	fetched      *atomic.Int64
}

func (s scene) connect() *copies {
	config := aws.Config{Region: region, BaseEndpoint: &s.Endpoint, Credentials: credentials.NewStaticCredentialsProvider("AKIAEXAMPLE", "secret", "")}
	fetched := cloud.Meter(&config)
	client := cloud.EBS(config)
	members := func(snapshots []string) (sources []disk.Source) {
		for i, id := range snapshots {
			sources = append(sources, disk.OnSnapshot(client, id, "main", "abc"[i:i+1]))
		}
		return sources
	}
	return &copies{
		set:     timeline.Set{Name: "latest", Time: timeOfWrite(loggedWrites), Members: members(s.Latest)},
		earlier: timeline.Set{Name: "earlier", Time: baseTime, Members: members(s.Earlier)},
		backup:  s.Backup,
		fetched: fetched,
	}
}

func (c *copies) withSet() timeline.Copies {
	return timeline.Copies{Sets: []timeline.Set{c.set, c.earlier}, Step: progress.Of(volumes.Cluster{}, "read")}
}

func (c *copies) withBackup() timeline.Copies {
	open := func(ctx context.Context) (*embedded.Etcd, error) {
		file, err := os.Open(c.backup)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		c.fetched.Add(500 * mib)
		return embedded.OpenFile(ctx, file)
	}
	catalog := c.withSet()
	catalog.Sets = catalog.Sets[:1]
	catalog.Backups = func() []timeline.Backup { return []timeline.Backup{{Name: "backup", Time: baseTime, Open: open}} }
	return catalog
}
