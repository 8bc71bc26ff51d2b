// Package blocks reads an EBS snapshot in place, through the EBS direct API.
//
// A Device fetches only the blocks that are read or announced, verifies each against its SHA-256, and
// reads blocks that were never written as zeros. All the devices of a process share one memory budget.
package blocks

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/service/ebs"
)

// blockSize is the unit in which EBS lists and serves a snapshot.
const blockSize = 512 << 10

// Client is the part of *ebs.Client that a Device calls. Retrying throttled and failed calls is the
// client's job, and its connection pool should keep 96 idle connections.
type Client interface {
	ListSnapshotBlocks(context.Context, *ebs.ListSnapshotBlocksInput, ...func(*ebs.Options)) (*ebs.ListSnapshotBlocksOutput, error)
	GetSnapshotBlock(context.Context, *ebs.GetSnapshotBlockInput, ...func(*ebs.Options)) (*ebs.GetSnapshotBlockOutput, error)
}

// Stats counts a Device's traffic, including attempts that were repeated or abandoned.
type Stats struct {
	ListCalls  int64
	BlockCalls int64
	Bytes      int64 // block data received
}

// Device is the contents of one snapshot. It is safe for concurrent use.
type Device struct {
	client   Client
	snapshot string
	size     int64
	strict   bool

	ctx     context.Context // ends at Close; io.ReaderAt has no other way to carry one
	cancel  context.CancelCauseFunc
	fetches sync.WaitGroup

	listing listing

	mu     sync.Mutex
	closed bool
	blocks map[int32]*block // held by a stream, or idle
	idle   []*block         // least recently used first
	ahead  int              // this device's part of the shared read-ahead budget

	listCalls, blockCalls, bytes atomic.Int64
}

// Open returns the snapshot as a Device, which the caller must close. The context governs every later read.
func Open(ctx context.Context, client Client, snapshotID string) (*Device, error) {
	d := &Device{client: client, snapshot: snapshotID, blocks: map[int32]*block{}}
	d.listing.turn = make(chan struct{}, 1)
	first, err := d.list(ctx, 0, 0)
	if err != nil {
		return nil, fmt.Errorf("snapshot %s: %w", snapshotID, err)
	}
	d.size = first.volumeSize
	d.listing.add(first)
	d.ctx, d.cancel = context.WithCancelCause(ctx)
	openDevices.Add(1)
	return d, nil
}

// OpenWritten is Open for a snapshot that was written block by block. If it is encrypted, its other
// blocks hold noise and not zeros, so reading one fails with ErrUnwritten.
func OpenWritten(ctx context.Context, client Client, snapshotID string) (*Device, error) {
	d, err := Open(ctx, client, snapshotID)
	if err == nil {
		d.strict = true
	}
	return d, err
}

// Size returns the size of the snapshot's volume in bytes.
func (d *Device) Size() int64 { return d.size }

// Stats returns the traffic so far.
func (d *Device) Stats() Stats {
	return Stats{ListCalls: d.listCalls.Load(), BlockCalls: d.blockCalls.Load(), Bytes: d.bytes.Load()}
}

// ReadAt implements io.ReaderAt. It fetches the blocks under p in parallel, and no others.
func (d *Device) ReadAt(p []byte, off int64) (int, error) {
	if off < 0 {
		return 0, fmt.Errorf("snapshot %s: offset %d: %w", d.snapshot, off, fs.ErrInvalid)
	}
	if off >= d.size {
		return 0, io.EOF
	}
	length := min(int64(len(p)), d.size-off)
	s := d.Stream([]Range{{off, length}}, true)
	defer s.Close()
	n, err := io.ReadFull(s, p[:length])
	if err == nil && n < len(p) {
		err = io.EOF
	}
	return n, err
}

// Close abandons the calls in flight, waits for them, and frees the cache. Later reads fail with fs.ErrClosed.
func (d *Device) Close() error {
	d.mu.Lock()
	if !d.closed {
		d.closed = true
		d.cancel(fs.ErrClosed)
		d.blocks, d.idle = nil, nil
		blocksAhead.Add(int64(-d.ahead))
		openDevices.Add(-1)
	}
	d.mu.Unlock()
	d.fetches.Wait()
	return nil
}
