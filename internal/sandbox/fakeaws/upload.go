package fakeaws

import (
	"bytes"
	"crypto/sha256"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// noise is what a block of an encrypted snapshot holds if it was never written.
var noise = sync.OnceValue(func() []byte {
	block := make([]byte, BlockSize)
	_, _ = rand.NewChaCha8([32]byte{}).Read(block) // it never fails
	return block
})

var zeroBlock = make([]byte, BlockSize)

// Upload is the content of a snapshot that was written through EBS direct.
type Upload struct {
	size      int64
	encrypted bool

	// These are guarded by the account's lock.
	token, request string
	sealed         bool
	lastWrite      time.Time

	mu     sync.Mutex
	blocks map[int32]writtenBlock
}

type writtenBlock struct {
	data []byte
	sum  [sha256.Size]byte
}

// Blocks returns the indexes of the blocks that were written, with zeros or anything else.
func (u *Upload) Blocks() ([]int32, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Sorted(maps.Keys(u.blocks)), nil
}

// ReadAt reads what a volume made from the snapshot holds.
func (u *Upload) ReadAt(p []byte, offset int64) (int, error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for done := 0; done < len(p); {
		at := offset + int64(done)
		done += copy(p[done:], u.block(int32(at / BlockSize))[at%BlockSize:])
	}
	return len(p), nil
}

func (u *Upload) block(index int32) []byte {
	if block, written := u.blocks[index]; written {
		return block.data
	}
	if u.encrypted {
		return noise()
	}
	return zeroBlock
}

func (u *Upload) write(index int32, data []byte, sum [sha256.Size]byte) {
	if bytes.Equal(data, zeroBlock) {
		data = zeroBlock
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.blocks[index] = writtenBlock{data, sum}
}

// linearSum returns the number of blocks, and the SHA-256 of their checksums in order.
func (u *Upload) linearSum() (int, []byte) {
	u.mu.Lock()
	defer u.mu.Unlock()
	whole := sha256.New()
	for _, index := range slices.Sorted(maps.Keys(u.blocks)) {
		sum := u.blocks[index].sum
		whole.Write(sum[:])
	}
	return len(u.blocks), whole.Sum(nil)
}
