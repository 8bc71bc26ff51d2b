package wal

import (
	"errors"
	"io"
)

// syncedRecordsFollow tells a hole in mid-log from a torn tail, which etcd
// cannot: it would drop everything after either.
//
// A torn write may leave later sectors of the same write behind. But etcd
// writes a batch's entries, then its state, and syncs before the next batch. So
// an entry, a state and another entry prove that what precedes them was synced.
func syncedRecordsFollow(file io.ReaderAt, offset, size int64) (bool, error) {
	// A record is much smaller than a window, and one chain of them is proof enough.
	window := make([]byte, min(4<<20, size-offset))
	for ; offset < size; offset += int64(len(window)) {
		n, err := file.ReadAt(window, offset)
		if err != nil && !errors.Is(err, io.EOF) {
			return false, err
		}
		if isZero(window[:n]) {
			continue
		}
		for at := 0; at < n; {
			length, synced := chain(window[at:n])
			if synced {
				return true, nil
			}
			at += max(length, frameHeaderSize)
		}
	}
	return false, nil
}

// chain follows the records at the start of b for as long as their checksums
// connect. It returns their length and whether they span two batches.
func chain(b []byte) (length int, synced bool) {
	var previous record
	var sawEntry bool
	for len(b)-length >= frameHeaderSize {
		rest := b[length+frameHeaderSize:]
		size, padded := frameSize(b[length:])
		if size == 0 || padded%frameHeaderSize != 0 || padded > int64(len(rest)) {
			break
		}
		r, ok := parseRecord(rest[:size])
		if !ok || length > 0 && !r.follows(previous.checksum) {
			break
		}
		if r.kind == entryRecord && previous.kind == stateRecord && sawEntry {
			return length, true
		}
		previous, sawEntry = r, sawEntry || r.kind == entryRecord
		length += frameHeaderSize + int(padded)
	}
	return length, false
}
