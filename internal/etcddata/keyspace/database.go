// Package keyspace sums up what an etcd member holds, from its database and
// the requests that its log has beyond it, without running etcd.
package keyspace

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/etcddata/bolt"
	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// Origin places a database in its cluster's log.
type Origin struct {
	// Applied is the index of the last log entry that the file reflects, and
	// Term is that entry's. etcd 3.4 stores no term.
	Applied, Term uint64
	// Members holds each member's name by Raft id. A member that has not started yet has none.
	Members map[uint64]string
}

// Database is etcd's bbolt file. Errors in its contents are of type bolt.Damage.
type Database struct {
	Origin

	file      *bolt.File
	compacted int64
	leases    map[int64]bool
	alarms    map[alarm]bool
}

type alarm struct {
	member uint64
	kind   pb.AlarmType
}

// Open reads everything in the file but its keys.
func Open(ctx context.Context, file *bolt.File) (*Database, error) {
	db := &Database{file: file, leases: map[int64]bool{}, alarms: map[alarm]bool{}}
	db.Members = map[uint64]string{}
	readers := map[string]bolt.Visitor{"meta": db.readMeta, "members": db.readMember, "lease": db.readLease, "alarm": db.readAlarm}
	hasKeys := false
	err := file.Walk(ctx, func(bucket string) bolt.Visitor {
		hasKeys = hasKeys || bucket == keyBucket
		return readers[bucket]
	})
	if err == nil && !hasKeys {
		err = bolt.Damage("it has no bucket of keys, so it is not etcd's")
	}
	return db, err
}

func badValue(bucket string, key []byte) error {
	return bolt.Damage(fmt.Sprintf("the value of key %x in bucket %s is not valid", key, bucket))
}

func (db *Database) readMeta(key, value []byte) error {
	switch string(key) {
	case "consistent_index":
		if len(value) != 8 {
			return badValue("meta", key)
		}
		db.Applied = binary.BigEndian.Uint64(value)
	case "term":
		if len(value) != 8 {
			return badValue("meta", key)
		}
		db.Term = binary.BigEndian.Uint64(value)
	case "finishedCompactRev", "scheduledCompactRev":
		revision, _, ok := parseRevision(value)
		if !ok {
			return badValue("meta", key)
		}
		db.compacted = max(db.compacted, revision)
	}
	return nil
}

func (db *Database) readMember(key, value []byte) error {
	var member struct {
		ID   uint64
		Name string
	}
	if json.Unmarshal(value, &member) != nil {
		return badValue("members", key)
	}
	db.Members[member.ID] = member.Name
	return nil
}

func (db *Database) readLease(key, value []byte) error {
	if len(key) != 8 || wire.Each(value, func(wire.Field) {}) != nil {
		return badValue("lease", key)
	}
	db.leases[int64(binary.BigEndian.Uint64(key))] = true
	return nil
}

func (db *Database) readAlarm(key, _ []byte) error {
	var raised pb.AlarmMember
	if proto.Unmarshal(key, &raised) != nil {
		return badValue("alarm", key)
	}
	db.alarms[alarm{raised.GetMemberID(), raised.GetAlarm()}] = true
	return nil
}

// parseRevision decodes a key of the key bucket: the revision, an underscore,
// the place within the revision, and a "t" if it records a deletion.
func parseRevision(b []byte) (revision int64, deleted, ok bool) {
	const size = 17
	deleted = len(b) == size+1 && b[size] == 't'
	if len(b) != size && !deleted || b[8] != '_' {
		return 0, false, false
	}
	revision = int64(binary.BigEndian.Uint64(b))
	return revision, deleted, revision >= 0 && b[9] < 0x80
}
