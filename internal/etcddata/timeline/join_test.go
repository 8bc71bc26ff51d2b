package timeline_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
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
	catalog := timeline.Catalog{
		Sets:    []timeline.Set{{Name: "set", Time: second(count), Members: []disk.Source{disk.OnVolume(os.DirFS(v.Write(t)), "main", "a")}}},
		Backups: func() []timeline.Backup { return backups },
		Step:    logTo(t),
	}
	found, point, err := catalog.Open(t.Context(), timeline.Moment{At: second(wanted)})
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

func TestABaseIsFetchedAheadOnlyIfTheLogWillReachIt(t *testing.T) {
	const count, wanted = 4000, 500
	log := writes(count, "ours")
	for name, c := range map[string]struct {
		purged  bool
		backups []string
		opened  string
	}{
		"a sound base":              {backups: []string{"right"}, opened: "right"},
		"a corrupt base":            {backups: []string{"right", "corrupt"}, opened: "corrupt right"},
		"a log that does not reach": {purged: true, backups: []string{"right"}},
	} {
		t.Run(name, func(t *testing.T) {
			v := disktest.New("a")
			v.SegmentSize = 64 << 10
			v.Log = append(slices.Clone(log), &pb.InternalRaftRequest{Compaction: &pb.CompactionRequest{Revision: count}})
			v.Applied, v.Snapshot = count+1, count
			dir := v.Write(t)
			if c.purged {
				must(t, os.Remove(filepath.Join(dir, disktest.DataDir, "wal", "0000000000000000-0000000000000000.wal")))
			}
			var opened []string
			var backups []timeline.Backup
			for i, name := range c.backups {
				backups = append(backups, backupOf(t, name, log[:100*(i+1)], &opened))
			}
			catalog := timeline.Catalog{
				Sets:    []timeline.Set{{Name: "set", Time: second(count), Members: []disk.Source{disk.OnVolume(os.DirFS(dir), "main", "a")}}},
				Backups: func() []timeline.Backup { return backups },
				Step:    logTo(t),
			}
			found, _, err := catalog.Open(t.Context(), timeline.Moment{At: second(wanted)})
			if err == nil {
				found.Close()
			}
			if got := strings.Join(opened, " "); got != c.opened || (err != nil) != c.purged {
				t.Errorf("opened %q, and got %v", got, err)
			}
		})
	}
}

// databasesIn counts the copies of databases under a directory.
func databasesIn(t *testing.T, dir string) (count int) {
	must(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(entry.Name(), "db") {
			count++
		}
		return err
	}))
	return count
}

func TestABaseThatWasFetchedInVainIsRemovedBeforeTheNext(t *testing.T) {
	const count, wanted = 4000, 500
	log := writes(count, "ours")
	ours, theirs := disktest.New("a"), disktest.New("a")
	ours.SegmentSize = 64 << 10
	ours.Log = append(slices.Clone(log), &pb.InternalRaftRequest{Compaction: &pb.CompactionRequest{Revision: count}})
	ours.Applied, ours.Snapshot = count+1, count
	theirs.Log = writes(300, "theirs")
	scratch, besides := t.TempDir(), -1
	backup := backupOf(t, "right", log[:200], new([]string))
	open := backup.Open
	backup.Open = func(ctx context.Context) (*embedded.Etcd, error) {
		besides = databasesIn(t, scratch)
		return open(ctx)
	}
	catalog := timeline.Catalog{
		Sets: []timeline.Set{
			{Name: "set", Time: second(count), Members: []disk.Source{disk.OnVolume(os.DirFS(ours.Write(t)), "main", "a")}},
			{Name: "forked", Time: second(300), Members: []disk.Source{disk.OnVolume(os.DirFS(theirs.Write(t)), "main", "a")}},
		},
		Backups: func() []timeline.Backup { return []timeline.Backup{backup} },
		Step:    logTo(t),
	}
	t.Setenv("TMPDIR", scratch)
	found, _, err := catalog.Open(t.Context(), timeline.Moment{At: second(wanted)})
	must(t, err)
	defer found.Close()
	if found.Base != "right" || besides != 0 {
		t.Errorf("%s was opened beside %d other databases", found.Base, besides)
	}
}

func TestLargeWritesAreAllReplayed(t *testing.T) {
	const count, wanted = 40, 35
	log := writes(count, strings.Repeat("x", 1<<19))
	v := disktest.New("a")
	v.SegmentSize = 32 << 20
	v.Log = log
	catalog := timeline.Catalog{
		Sets: []timeline.Set{{Name: "set", Time: second(count), Members: []disk.Source{disk.OnVolume(os.DirFS(v.Write(t)), "main", "a")}}},
		Step: logTo(t),
	}
	found, point, err := catalog.Open(t.Context(), timeline.Moment{Revision: wanted + 1})
	must(t, err)
	defer found.Close()
	if got := len(contents(t, found.At(point.Revision))); got != wanted || found.Last().Revision != count+1 {
		t.Errorf("got %d objects, and replayed up to revision %d", got, found.Last().Revision)
	}
}
