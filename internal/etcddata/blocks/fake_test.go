package blocks_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
)

const blockSize = 512 << 10

// fakeEBS serves one snapshot, and records how it is read.
type fakeEBS struct {
	written  []int32 // ascending
	latency  time.Duration
	pageSize func() int
	onList   func(*ebs.ListSnapshotBlocksInput, *ebs.ListSnapshotBlocksOutput) error
	onGet    func(ctx context.Context, attempt int, out *ebs.GetSnapshotBlockOutput) error

	mu             sync.Mutex
	generation     int // of the block tokens that are valid
	gets           map[int32]int
	inFlight, peak int
}

func sequence(count int32) []int32 {
	indexes := make([]int32, count)
	for i := range indexes {
		indexes[i] = int32(i)
	}
	return indexes
}

// expected returns what the snapshot holds in a range: at every 512th byte of a written block, its offset.
func (f *fakeEBS) expected(off, length int64) []byte {
	start := off - off%512
	data := make([]byte, off+length-start+8)
	for at := start; at < off+length; at += 512 {
		if _, ok := slices.BinarySearch(f.written, int32(at/blockSize)); ok {
			binary.LittleEndian.PutUint64(data[at-start:], ^uint64(at))
		}
	}
	return data[off-start:][:length]
}

func (f *fakeEBS) token(index int32) *string { return aws.String(fmt.Sprint(f.generation, "/", index)) }

func (f *fakeEBS) ListSnapshotBlocks(_ context.Context, in *ebs.ListSnapshotBlocksInput, _ ...func(*ebs.Options)) (*ebs.ListSnapshotBlocksOutput, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	from, _ := slices.BinarySearch(f.written, aws.ToInt32(in.StartingBlockIndex))
	if in.NextToken != nil {
		from, _ = strconv.Atoi(*in.NextToken)
	}
	size := int(*in.MaxResults)
	if f.pageSize != nil {
		size = f.pageSize()
	}
	out := &ebs.ListSnapshotBlocksOutput{BlockSize: aws.Int32(blockSize), VolumeSize: aws.Int64(4096)}
	for _, index := range f.written[from:min(from+size, len(f.written))] {
		out.Blocks = append(out.Blocks, types.Block{BlockIndex: &index, BlockToken: f.token(index)})
	}
	if from+size <= len(f.written) {
		out.NextToken = aws.String(strconv.Itoa(from + size))
	}
	if f.onList != nil {
		return out, f.onList(in, out)
	}
	return out, nil
}

func (f *fakeEBS) GetSnapshotBlock(ctx context.Context, in *ebs.GetSnapshotBlockInput, _ ...func(*ebs.Options)) (*ebs.GetSnapshotBlockOutput, error) {
	f.mu.Lock()
	f.gets[*in.BlockIndex]++
	attempt, valid := f.gets[*in.BlockIndex], *in.BlockToken == *f.token(*in.BlockIndex)
	f.inFlight++
	f.peak = max(f.peak, f.inFlight)
	f.mu.Unlock()
	defer func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.inFlight--
	}()
	select {
	case <-time.After(f.latency):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if !valid {
		return nil, &types.ValidationException{Reason: types.ValidationExceptionReasonInvalidBlockToken}
	}
	data := f.expected(int64(*in.BlockIndex)*blockSize, blockSize)
	sum := sha256.Sum256(data)
	out := &ebs.GetSnapshotBlockOutput{
		BlockData: io.NopCloser(bytes.NewReader(data)),
		Checksum:  aws.String(base64.StdEncoding.EncodeToString(sum[:])),
	}
	if f.onGet != nil {
		return out, f.onGet(ctx, attempt, out)
	}
	return out, nil
}

func (f *fakeEBS) open(t *testing.T) *blocks.Device {
	t.Helper()
	f.gets = map[int32]int{}
	device, err := blocks.Open(t.Context(), f, "snap-1")
	check(t, err)
	t.Cleanup(func() { device.Close() })
	return device
}

// verify reads the ranges as one stream and compares them with the snapshot.
func (f *fakeEBS) verify(device *blocks.Device, ranges ...blocks.Range) error {
	stream := device.Stream(ranges, true)
	defer stream.Close()
	got := make([]byte, 100<<10)
	for _, r := range ranges {
		for off, end := r.Offset, r.Offset+r.Length; off < end; off += int64(len(got)) {
			part := got[:min(int64(len(got)), end-off)]
			if _, err := io.ReadFull(stream, part); err != nil {
				return err
			}
			if !bytes.Equal(part, f.expected(off, int64(len(part)))) {
				return fmt.Errorf("wrong data at offset %d", off)
			}
		}
	}
	if n, err := io.Copy(io.Discard, stream); n != 0 || err != nil {
		return fmt.Errorf("%d bytes past the end: %w", n, err)
	}
	return nil
}

// whole returns the range of count blocks.
func whole(first, count int64) blocks.Range {
	return blocks.Range{Offset: first * blockSize, Length: count * blockSize}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
