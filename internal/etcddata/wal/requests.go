package wal

import (
	"os"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

const (
	entryData   = 4 // the field of a Raft entry that holds its request
	normalEntry = 0 // the type of an entry that does not change the membership
	v2Method    = 2 // the field that only requests to the old v2 store have
)

// Requests returns, in order, the v3 requests in the entries after an index,
// committed or not. It needs the local copies of the segments.
func (l *Log) Requests(after uint64) ([]*pb.InternalRaftRequest, error) {
	var requests []*pb.InternalRaftRequest
	files := map[*segment]*os.File{}
	for _, e := range l.entries {
		if e.Index <= after {
			continue
		}
		if files[e.segment] == nil {
			file, err := os.Open(e.segment.path)
			if err != nil {
				return nil, err
			}
			defer file.Close()
			files[e.segment] = file
		}
		raw := make([]byte, e.size)
		if _, err := files[e.segment].ReadAt(raw, e.offset); err != nil {
			return nil, err
		}
		r, _ := parseRecord(raw) // scan has parsed the same bytes.
		field, _ := numbers(r.data)
		data := wire.Find(r.data, entryData)
		if field[1] != normalEntry || len(data) == 0 || wire.Find(data, v2Method) != nil {
			continue
		}
		request := &pb.InternalRaftRequest{}
		if err := proto.Unmarshal(data, request); err != nil {
			return nil, damaged("entry %d holds no request: %s", e.Index, err)
		}
		requests = append(requests, request)
	}
	return requests, nil
}
