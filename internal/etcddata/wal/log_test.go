package wal_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	etcdwal "go.etcd.io/etcd/server/v3/storage/wal"
	"go.etcd.io/raft/v3/raftpb"
	"go.uber.org/zap"
	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
)

const firstSegment = "0000000000000000-0000000000000000.wal"

// write has etcd write one batch for each position, committing the index before it up to a limit.
func write(t testing.TB, segmentSize int64, commit uint64, positions []wal.Position) string {
	defer func(size int64) { etcdwal.SegmentSizeBytes = size }(etcdwal.SegmentSizeBytes)
	etcdwal.SegmentSizeBytes = segmentSize
	dir := filepath.Join(t.TempDir(), "wal")
	metadata, _ := proto.Marshal(&pb.Metadata{NodeID: new(uint64(1)), ClusterID: new(uint64(2))})
	w, err := etcdwal.Create(zap.NewNop(), dir, metadata)
	if err != nil {
		t.Fatal(err)
	}
	w.SetUnsafeNoFsync()
	for _, p := range positions {
		data, _ := proto.Marshal(&pb.InternalRaftRequest{Put: &pb.PutRequest{Key: fmt.Append(nil, p), Value: bytes.Repeat([]byte("v"), 700)}})
		err = errors.Join(err, w.Save(&raftpb.HardState{Term: &p.Term, Commit: new(min(commit, p.Index-1))}, []*raftpb.Entry{{Term: &p.Term, Index: &p.Index, Data: data}}))
	}
	if err := errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func read(dir string) (*wal.Log, error) {
	entries, _ := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return wal.Read(names, func(name string) (string, error) { return filepath.Join(dir, name), nil })
}

func run(term, from, to uint64) (positions []wal.Position) {
	for index := from; index <= to; index++ {
		positions = append(positions, wal.Position{Term: term, Index: index})
	}
	return positions
}

func TestABatchIsBoundedByBytesAndNeverEmpty(t *testing.T) {
	log, err := read(write(t, 8192, 0, run(1, 1, 9)))
	if err != nil {
		t.Fatal(err)
	}
	var ends []uint64
	for size := range int64(20_000) {
		ends = append(ends, log.Within(2, 7, size))
	}
	if got := slices.Compact(ends); !slices.Equal(got, []uint64{3, 4, 5, 6, 7}) {
		t.Errorf("as the size grows, batches end at %v", got)
	}
}

func TestNewLeadersOverwriteEntries(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		var written, want []wal.Position
		for term := range rapid.Uint64Range(1, 4).Draw(rt, "terms") {
			kept := rapid.Uint64Range(0, uint64(len(want))).Draw(rt, "kept")
			added := run(term+1, kept+1, kept+rapid.Uint64Range(1, 8).Draw(rt, "added"))
			written, want = append(written, added...), append(want[:kept], added...)
		}
		log, err := read(write(t, 8192, 0, written))
		if err != nil {
			rt.Fatal(err)
		}
		requests, err := log.Requests(0, log.Last.Index)
		if err != nil || len(requests) != len(want) || log.Last != want[len(want)-1] {
			rt.Fatalf("got %d requests up to %v, %v; want %v", len(requests), log.Last, err, want)
		}
		for i, request := range requests {
			if string(request.Put.Key) != fmt.Sprint(want[i]) {
				rt.Fatalf("request %d is %s, want %v", i, request.Put.Key, want[i])
			}
		}
	})
}

func TestUncommittedTailsMayDiffer(t *testing.T) {
	old, err := read(write(t, 8192, 5, run(1, 1, 8)))
	current, err2 := read(write(t, 8192, 9, append(run(1, 1, 5), run(2, 6, 7)...)))
	if err := errors.Join(err, err2); err != nil {
		t.Fatal(err)
	}
	if index, conflict := old.Conflict(current); conflict || current.Last.Compare(old.Last) <= 0 {
		t.Errorf("conflict at %d: %v; %v must be ahead of %v", index, conflict, current.Last, old.Last)
	}
}

func sample(t testing.TB) (dir string, data []byte) {
	dir = write(t, 32<<10, 99, run(1, 1, 20))
	data, err := os.ReadFile(filepath.Join(dir, firstSegment))
	if err != nil {
		t.Fatal(err)
	}
	return dir, data
}

func readWith(t testing.TB, dir string, data []byte) (*wal.Log, bool) {
	if err := os.WriteFile(filepath.Join(dir, firstSegment), data, 0o600); err != nil {
		t.Fatal(err)
	}
	log, err := read(dir)
	if err == nil {
		_, err = log.Requests(0, log.Last.Index)
	}
	if _, ok := errors.AsType[wal.Damage](err); err != nil && !ok {
		t.Fatalf("error %v is not Damage", err)
	}
	return log, err == nil
}

func TestEverySectorIsEitherTailOrDamage(t *testing.T) {
	dir, original := sample(t)
	end := len(bytes.TrimRight(original, "\x00"))
	for at := 512; at < end; at += 512 {
		torn := bytes.Clone(original)
		clear(torn[at:])
		if log, ok := readWith(t, dir, torn); !ok || log.Last.Index == 20 && at < end-100 {
			t.Errorf("a log torn at byte %d: %+v", at, log)
		}
		holed := bytes.Clone(original)
		clear(holed[at : at+512])
		// A hole in the last few batches cannot be told from a torn write.
		if _, ok := readWith(t, dir, holed); ok && at < end-3000 {
			t.Errorf("a hole at byte %d of %d passed", at, end)
		}
	}
}

func FuzzRead(f *testing.F) {
	dir, original := sample(f)
	f.Add(uint16(16), []byte{0xff, 0xff, 0xff, 0x7f})
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		data := bytes.Clone(original)
		copy(data[int(at)%len(data):], patch)
		readWith(t, dir, data)
	})
}
