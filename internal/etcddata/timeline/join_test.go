package timeline_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
)

func second(n int) time.Time { return time.Date(2026, 1, 2, 14, 0, n, 0, time.UTC) }

// writes returns a log in which entry n is written at second n.
func writes(count int, line string) (log []*pb.InternalRaftRequest) {
	for n := 1; n <= count; n++ {
		value := fmt.Sprintf(`{"metadata":{"creationTimestamp":%q},"line":%q}`, second(n).Format(time.RFC3339), line)
		log = append(log, disktest.Put(fmt.Sprint("/registry/configmaps/ns/", n), value))
	}
	return log
}

// backupOf has applied a log, and notes its name when it is opened.
func backupOf(t *testing.T, name string, log []*pb.InternalRaftRequest, opened *[]string) timeline.Backup {
	v := disktest.New("a")
	v.Applied = uint64(len(log))
	for _, request := range log {
		v.Stored = append(v.Stored, request.Put)
	}
	data, err := os.ReadFile(filepath.Join(v.Write(t), disktest.DataDir, "snap", "db"))
	must(t, err)
	return timeline.Backup{Name: name, Time: second(len(log)), Open: func(ctx context.Context) (*embedded.Etcd, error) {
		*opened = append(*opened, name)
		if name == "corrupt" {
			return nil, errors.New("the file is cut short")
		}
		return embedded.OpenFile(ctx, strings.NewReader(string(data)))
	}}
}

func TestAMomentTakesTheNewestBaseOfItsHistoryAndStopsSoonAfter(t *testing.T) {
	const count, wanted = 4000, 500
	log := writes(count, "ours")
	v := disktest.New("a")
	v.SegmentSize = 1 << 20
	v.Log = append(log, &pb.InternalRaftRequest{Compaction: &pb.CompactionRequest{Revision: count}})
	v.Applied = count + 1 // Its database is empty, so nothing can have come from it.
	var opened []string
	backups := []timeline.Backup{
		backupOf(t, "older", log[:100], &opened),
		backupOf(t, "right", log[:200], &opened),
		backupOf(t, "forked", writes(300, "theirs"), &opened),
		backupOf(t, "corrupt", log[:400], &opened),
		backupOf(t, "later", log[:600], &opened),
	}
	copies := timeline.Copies{
		Sets:    []timeline.Set{{Name: "set", Time: second(count), Members: []disk.Source{disk.OnVolume(os.DirFS(v.Write(t)), "main", "a")}}},
		Backups: func() []timeline.Backup { return backups },
		Step:    logTo(t),
	}
	found, point, err := copies.Open(t.Context(), timeline.Moment{At: second(wanted)})
	must(t, err)
	defer found.Close()
	if got := strings.Join(opened, " "); got != "corrupt forked right" {
		t.Errorf("opened %s", got)
	}
	if got := len(contents(t, found.At(point.Revision))); got != wanted-3 {
		t.Errorf("got %d objects", got)
	}
	if found.Last().Revision >= count || found.Reached() <= count {
		t.Errorf("replayed up to revision %d, of at most %d", found.Last().Revision, found.Reached())
	}
}

func TestLargeWritesAreAllReplayed(t *testing.T) {
	const count, wanted = 40, 35
	log := writes(count, strings.Repeat("x", 1<<19))
	v := disktest.New("a")
	v.SegmentSize = 32 << 20
	v.Log = log
	copies := timeline.Copies{
		Sets: []timeline.Set{{Name: "set", Time: second(count), Members: []disk.Source{disk.OnVolume(os.DirFS(v.Write(t)), "main", "a")}}},
		Step: logTo(t),
	}
	found, point, err := copies.Open(t.Context(), timeline.Moment{Revision: wanted + 1})
	must(t, err)
	defer found.Close()
	if got := len(contents(t, found.At(point.Revision))); got != wanted || found.Last().Revision != count+1 {
		t.Errorf("got %d objects, and replayed up to revision %d", got, found.Last().Revision)
	}
}
