package wal

import (
	"bufio"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/wire"
)

// segment is what one WAL file holds, without the entries' data.
type segment struct {
	name, path string
	// seed and checksum are the running checksum at its start and its end.
	seed, checksum    uint32
	nodeID, clusterID uint64
	commit            uint64
	snapshots         []snapshot
	compactions       []Compaction
	accused           []uint64
	entries           []entry
}

// snapshot is the record of a Raft snapshot, and how many of its segment's entries precede it.
type snapshot struct {
	Position
	after int
}

// entry says where a Raft entry is stored, and fingerprints it.
type entry struct {
	Position
	segment *segment
	offset  int64
	size    int32
	sum     uint32
}

// errTorn marks the end of what was written whole.
var errTorn = errors.New("torn write")

// frames reads the frames of a file in order.
type frames struct {
	r      *bufio.Reader
	offset int64 // of the next frame
	size   int64
	buf    []byte
}

func newFrames(f io.ReaderAt, offset, size int64) *frames {
	return &frames{r: bufio.NewReaderSize(io.NewSectionReader(f, offset, size-offset), 256<<10), offset: offset, size: size}
}

// next returns the next record and its padding. It returns io.EOF at the end
// of the file or of what was written, and errTorn for a frame that does not fit.
func (f *frames) next() (raw, padded []byte, err error) {
	header, err := f.r.Peek(frameHeaderSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	if isZero(header) {
		return nil, nil, io.EOF
	}
	if len(header) < frameHeaderSize {
		return nil, nil, errTorn
	}
	size, total := frameSize(header)
	if total > min(f.size-f.offset-frameHeaderSize, maxRecordSize) {
		return nil, nil, errTorn
	}
	total += frameHeaderSize
	f.buf = slices.Grow(f.buf[:0], int(total))[:total]
	if _, err := io.ReadFull(f.r, f.buf); err != nil {
		return nil, nil, err
	}
	f.offset += total
	return f.buf[frameHeaderSize : frameHeaderSize+size], f.buf[frameHeaderSize:], nil
}

// scan reads a segment. Only the last one of a log may end in a torn write.
func scan(name, path string, last bool) (*segment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	s := &segment{name: name, path: path}
	end, err := s.read(newFrames(file, 0, info.Size()))
	switch torn := errors.Is(err, errTorn); {
	case !torn && !errors.Is(err, io.EOF):
		return nil, err
	case s.nodeID == 0:
		return nil, damaged("segment %s has no header", name)
	case torn && !last:
		return nil, s.badRecord(end)
	}
	lost, err := syncedRecordsFollow(file, end, info.Size())
	if err == nil && lost {
		err = s.badRecord(end)
	}
	return s, err
}

// read takes in records until one fails, and returns that one's offset.
func (s *segment) read(in *frames) (int64, error) {
	for {
		offset := in.offset
		raw, padded, err := in.next()
		if err != nil {
			return offset, err
		}
		r, ok := parseRecord(raw)
		if ok && offset == 0 && r.kind == checksumRecord {
			s.seed, s.checksum = r.checksum, r.checksum
		}
		if !ok || !r.follows(s.checksum) {
			if hasUnwrittenSector(padded, offset+frameHeaderSize) {
				return offset, errTorn
			}
			return offset, s.badRecord(offset)
		}
		s.checksum = r.checksum
		if s.add(r, offset+frameHeaderSize, len(raw)) != nil {
			return offset, s.badRecord(offset)
		}
	}
}

func (s *segment) add(r record, offset int64, size int) error {
	field, err := numbers(r.data)
	switch r.kind {
	case metadataRecord:
		s.nodeID, s.clusterID = field[1], field[2]
	case stateRecord:
		s.commit = field[3]
	case snapshotRecord:
		s.snapshots = append(s.snapshots, snapshot{Position{Index: field[1], Term: field[2]}, len(s.entries)})
	case entryRecord:
		data := wire.Find(r.data, entryData)
		if compaction := wire.Find(data, compactionRequest); compaction != nil && holdsRequest(field[1], data) {
			request, _ := numbers(compaction) // Replaying the entry reports a malformed one.
			s.compactions = append(s.compactions, Compaction{Position{Term: field[2], Index: field[3]}, int64(request[1])})
		}
		if alarm := wire.Find(data, alarmRequest); alarm != nil && holdsRequest(field[1], data) {
			s.noteAlarm(alarm)
		}
		s.entries = append(s.entries, entry{
			Position: Position{Term: field[2], Index: field[3]},
			segment:  s, offset: offset, size: int32(size),
			sum: crc32.Checksum(data, castagnoli),
		})
	}
	return err
}

func (s *segment) badRecord(offset int64) error {
	return damaged("segment %s has a bad record at byte %d", s.name, offset)
}

// noteAlarm records the member that a request declares corrupt, if it does.
func (s *segment) noteAlarm(encoded []byte) {
	const action, member, kind = 1, 2, 3
	request, _ := numbers(encoded) // Replaying the entry reports a malformed one.
	if request[action] == uint64(pb.AlarmRequest_ACTIVATE) && request[kind] == uint64(pb.AlarmType_CORRUPT) {
		s.accused = append(s.accused, request[member])
	}
}
