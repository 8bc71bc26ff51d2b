package ext4

import (
	"errors"
	"io"
)

// maxChanges bounds the blocks that a replay keeps track of, and so its memory.
const maxChanges = 1 << 19

// errLogEnd ends a scan: the next block is not the one that the log's sequence calls for.
var errLogEnd = errors.New("end of the log")

// transaction is a set of changes that counts only once its commit block is found.
type transaction struct {
	writes  []logged
	revokes []int64
	begun   bool
	damaged bool
}

// scanner reads the live part of a journal once, in order.
type scanner struct {
	*journal
	log      *reader
	block    []byte // the one read last
	consumed int64  // blocks read

	current   transaction
	next      uint32 // its sequence number
	committed uint64 // when the one before it was, in seconds

	changes *overlay
	replay  Replay
}

// scan returns the blocks that the journal's committed transactions replace.
func (j *journal) scan() (*overlay, Replay, error) {
	s := &scanner{
		journal: j,
		log:     &reader{content: j.content},
		block:   make([]byte, j.blockSize),
		next:    j.sequence,
		changes: &overlay{journal: j, blocks: map[int64]logged{}},
	}
	defer s.log.stop()
	for {
		if err := s.step(); errors.Is(err, errLogEnd) {
			s.replay.Torn = s.current.begun
			return s.changes, s.replay, nil
		} else if err != nil {
			return nil, Replay{}, err
		}
		if len(s.changes.blocks)+len(s.current.writes)+len(s.current.revokes) > maxChanges {
			return nil, Replay{}, unsupported("a journal that changes more than %d blocks", maxChanges)
		}
	}
}

// read loads the ring's next block and returns its offset in the journal. It goes round at most once.
func (s *scanner) read() (int64, error) {
	length := s.end - s.first
	if s.consumed == length {
		return 0, errLogEnd
	}
	off := (s.first + (s.start-s.first+s.consumed)%length) * s.blockSize
	s.consumed++
	s.log.seek(off)
	_, err := io.ReadFull(s.log, s.block)
	return off, err
}

// header loads the next block and returns its kind, if it belongs to the given transaction.
func (s *scanner) header(sequence uint32) (uint32, error) {
	if _, err := s.read(); err != nil {
		return 0, err
	}
	if be.Uint32(s.block) != journalMagic || be.Uint32(s.block[8:]) != sequence {
		return 0, errLogEnd
	}
	return be.Uint32(s.block[4:]), nil
}

func (s *scanner) step() error {
	kind, err := s.header(s.next)
	if err != nil {
		return err
	}
	s.current.begun = true
	switch kind {
	case kindDescriptor:
		return s.descriptor()
	case kindRevoke:
		body, sound := s.body(s.block)
		blocks, whole := s.revoked(body)
		s.current.revokes = append(s.current.revokes, blocks...)
		s.require(sound && whole)
		return nil
	case kindCommit:
		return s.commit()
	default:
		return errLogEnd
	}
}

// require notes a flaw. It is damage only if the transaction turns out to be committed.
func (s *scanner) require(ok bool) { s.current.damaged = s.current.damaged || !ok }

func (s *scanner) descriptor() error {
	body, sound := s.body(s.block)
	s.require(sound)
	for _, t := range s.tags(body) {
		off, err := s.read()
		if err != nil {
			return err
		}
		s.require(t.home >= 0 && t.home < s.volume.size/s.blockSize && s.loggedSound(t, s.next, s.block))
		s.current.writes = append(s.current.writes,
			logged{home: t.home, offset: off, escaped: t.flags&tagEscaped != 0, data: s.changes.keep(s.block)})
	}
	return nil
}

func (s *scanner) commit() error {
	when := be.Uint64(s.block[commitSeconds:])
	switch {
	case !s.sound(s.block, commitChecksum):
		// A commit block may be torn only if it is the last thing that was written.
		if _, err := s.header(s.next + 1); err != nil {
			return err
		}
		return corrupt("the commit of journal transaction %d fails its checksum", s.next)
	case s.current.damaged && when < s.committed:
		return errLogEnd // left by an earlier filesystem, in a journal that mke2fs did not clear
	case s.current.damaged:
		return corrupt("journal transaction %d is committed but damaged", s.next)
	}
	s.apply()
	s.current, s.next, s.committed = transaction{}, s.next+1, when
	return nil
}

// apply adds the current transaction. A revoke cancels the copies logged up to and including its own
// transaction, and none after, so one pass in this order does what the kernel does in three.
func (s *scanner) apply() {
	for _, w := range s.current.writes {
		s.changes.remove(w.home)
		s.changes.blocks[w.home] = w
		if w.escaped {
			s.replay.Escaped++
		}
	}
	for _, home := range s.current.revokes {
		if s.changes.remove(home) {
			s.replay.Revoked++
		}
	}
	s.replay.Transactions++
	s.replay.Bytes = s.consumed * s.blockSize
	s.replay.Wrapped = s.start+s.consumed > s.end
}
