package wal

import (
	"iter"
	"os"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

const (
	entryData         = 4  // the field of a Raft entry that holds its request
	normalEntry       = 0  // the type of an entry that does not change the membership
	v2Method          = 2  // the field that only requests to the old v2 store have
	compactionRequest = 7  // the field of a request that holds a compaction
	alarmRequest      = 10 // and the one that holds an alarm
)

// Entry is an entry that holds a v3 request.
type Entry struct {
	Position
	Request *pb.InternalRaftRequest
}

// Puts returns what the entry may write. Whether a transaction's conditions held is not in the log.
func (e Entry) Puts() []*pb.PutRequest {
	if put := e.Request.GetPut(); put != nil {
		return []*pb.PutRequest{put}
	}
	return putsOf(e.Request.GetTxn())
}

func putsOf(txn *pb.TxnRequest) (puts []*pb.PutRequest) {
	for _, op := range slices.Concat(txn.GetSuccess(), txn.GetFailure()) {
		if put := op.GetRequestPut(); put != nil {
			puts = append(puts, put)
		}
		puts = append(puts, putsOf(op.GetRequestTxn())...)
	}
	return puts
}

// Requests returns, in order, the v3 requests in the entries after one index and up to another, committed or not.
func (l *Log) Requests(after, last uint64) ([]*pb.InternalRaftRequest, error) {
	var requests []*pb.InternalRaftRequest
	for e, err := range load(slices.All(l.entries[l.countUpTo(after):l.countUpTo(max(after, last))])) {
		if err != nil {
			return nil, err
		}
		requests = append(requests, e.Request)
	}
	return requests, nil
}

// Within returns the highest index, up to last, such that the entries after
// another index come to at most size bytes. The first of them always fits.
func (l *Log) Within(after, last uint64, size int64) uint64 {
	for i, e := range l.entries[l.countUpTo(after):l.countUpTo(max(after, last))] {
		if size -= int64(e.size); size < 0 && i > 0 {
			return e.Index - 1
		}
	}
	return last
}

// After yields the entries after an index, oldest first. It needs the local copies of the segments.
func (l *Log) After(index uint64) iter.Seq2[Entry, error] {
	return load(slices.All(l.entries[l.countUpTo(index):]))
}

// BackFrom yields the entries up to an index, newest first.
func (l *Log) BackFrom(index uint64) iter.Seq2[Entry, error] {
	return load(slices.Backward(l.entries[:l.countUpTo(index)]))
}

func (l *Log) countUpTo(index uint64) int {
	if index < l.First() {
		return 0
	}
	return int(min(index-l.First()+1, uint64(len(l.entries))))
}

func load(entries iter.Seq2[int, entry]) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var r reader
		defer r.close()
		for _, e := range entries {
			request, err := r.request(e)
			if request == nil && err == nil {
				continue
			}
			if !yield(Entry{e.Position, request}, err) || err != nil {
				return
			}
		}
	}
}

// reader reads entries, and keeps the segment of the last one open.
type reader struct {
	segment *segment
	file    *os.File
	// buffer holds the bytes of the segment from offset on.
	buffer []byte
	offset int64
}

// readAhead is how much is read at once when entries are asked for in order.
const readAhead = 64 << 10

func (r *reader) close() {
	if r.file != nil {
		_ = r.file.Close() // It was only read.
	}
}

// read returns an entry's record, which is valid until the next call.
func (r *reader) read(e entry) ([]byte, error) {
	if r.segment != e.segment {
		file, err := os.Open(e.segment.path)
		if err != nil {
			return nil, err
		}
		r.close()
		*r = reader{segment: e.segment, file: file, buffer: r.buffer[:0]}
	}
	start, size := e.offset-r.offset, int(e.size)
	if start >= 0 && start+int64(size) <= int64(len(r.buffer)) {
		return r.buffer[start:][:size], nil
	}
	wanted := size
	if start > 0 && len(r.buffer) > 0 {
		wanted = max(size, readAhead)
	}
	r.buffer = slices.Grow(r.buffer[:0], wanted)
	n, err := r.file.ReadAt(r.buffer[:wanted], e.offset)
	r.buffer, r.offset = r.buffer[:n], e.offset
	if n < size {
		return nil, err
	}
	return r.buffer[:size], nil
}

// request returns nil for an entry that holds no v3 request.
func (r *reader) request(e entry) (*pb.InternalRaftRequest, error) {
	raw, err := r.read(e)
	if err != nil {
		return nil, err
	}
	record, _ := parseRecord(raw) // scan has parsed the same bytes.
	field, _ := numbers(record.data)
	data := wire.Find(record.data, entryData)
	if !holdsRequest(field[1], data) {
		return nil, nil
	}
	request := &pb.InternalRaftRequest{}
	if err := proto.Unmarshal(data, request); err != nil {
		return nil, damaged("entry %d holds no request: %s", e.Index, err)
	}
	return request, nil
}

func holdsRequest(entryType uint64, data []byte) bool {
	return entryType == normalEntry && len(data) > 0 && wire.Find(data, v2Method) == nil
}
