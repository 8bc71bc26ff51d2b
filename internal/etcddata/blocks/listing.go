package blocks

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"

	"github.com/lifeboat/lifeboat/internal/lists"
)

const (
	pageSize     = 10000 // the most that EBS allows
	maxPages     = 10000 // for one span; stops a server whose empty pages never end
	maxSpans     = 8
	spanAlign    = 2048 // a span starts on a GiB boundary, so that it also serves the reads just before it
	maxVolumeGiB = 64 << 10
)

// span is one listed stretch of a snapshot. A block in [first, last] that it lacks was never written.
type span struct {
	first, last int32
	indexes     []int32 // ascending
	tokens      []string
	volumeSize  int64
}

// listing holds the most recent spans. Listing on demand keeps time and memory independent of how much of
// the volume was ever written.
type listing struct {
	turn chan struct{} // held while listing, so that the fetches which miss together cost one call

	mu    sync.Mutex
	spans []*span
}

func (l *listing) find(index int32) *span {
	l.mu.Lock()
	defer l.mu.Unlock()
	return lists.First(l.spans, func(s *span) bool { return s.first <= index && index <= s.last })
}

func (l *listing) add(s *span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spans = slices.Insert(l.spans[:min(len(l.spans), maxSpans-1)], 0, s)
}

// forget drops a span whose tokens have expired.
func (l *listing) forget(s *span) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.spans = slices.DeleteFunc(l.spans, func(other *span) bool { return other == s })
}

// spanOf returns a span that covers the block, listing one if need be.
func (d *Device) spanOf(ctx context.Context, index int32) (*span, error) {
	if s := d.listing.find(index); s != nil {
		return s, nil
	}
	select {
	case d.listing.turn <- struct{}{}:
		defer func() { <-d.listing.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if s := d.listing.find(index); s != nil {
		return s, nil
	}
	s, err := d.list(ctx, index-index%spanAlign, index)
	if err == nil {
		d.listing.add(s)
	}
	return s, err
}

// list returns a span that covers at least the blocks from first to last.
func (d *Device) list(ctx context.Context, first, last int32) (*span, error) {
	for attempt := 1; ; attempt++ {
		s, err := d.listPages(ctx, first, last)
		if err == nil {
			return s, nil
		}
		if attempt == maxAttempts || !invalid(err, types.ValidationExceptionReasonInvalidPageToken) {
			return nil, unavailable(ctx, err)
		}
	}
}

func (d *Device) listPages(ctx context.Context, first, last int32) (*span, error) {
	s := &span{first: first, last: first - 1}
	var next *string
	for range maxPages {
		page, err := d.listPage(ctx, first, next)
		if err != nil {
			return nil, err
		}
		if err := s.extend(page); err != nil {
			return nil, err
		}
		if next = page.NextToken; aws.ToString(next) == "" {
			s.last = math.MaxInt32
		}
		if s.last >= last {
			if s.volumeSize == 0 {
				return nil, errors.New("EBS did not give the volume's size")
			}
			return s, nil
		}
	}
	return nil, fmt.Errorf("the list of blocks did not end after %d pages", maxPages)
}

func (d *Device) listPage(ctx context.Context, first int32, next *string) (*ebs.ListSnapshotBlocksOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, stallLimit)
	defer cancel()
	in := &ebs.ListSnapshotBlocksInput{SnapshotId: &d.snapshot, MaxResults: aws.Int32(pageSize), NextToken: next}
	if next == nil {
		in.StartingBlockIndex = &first
	}
	d.listCalls.Add(1)
	return d.client.ListSnapshotBlocks(ctx, in)
}

// extend adds a page, which may be short or empty.
func (s *span) extend(page *ebs.ListSnapshotBlocksOutput) error {
	if page.BlockSize != nil && *page.BlockSize != blockSize {
		return fmt.Errorf("EBS uses blocks of %d bytes, not %d", *page.BlockSize, blockSize)
	}
	if gib := page.VolumeSize; gib != nil {
		if *gib <= 0 || *gib > maxVolumeGiB {
			return fmt.Errorf("EBS gave a volume size of %d GiB", *gib)
		}
		s.volumeSize = *gib << 30
	}
	for _, b := range page.Blocks {
		if b.BlockIndex == nil || b.BlockToken == nil || *b.BlockIndex <= s.last {
			return fmt.Errorf("EBS listed an incomplete or misplaced entry after block %d", s.last)
		}
		s.last = *b.BlockIndex
		s.indexes = append(s.indexes, s.last)
		s.tokens = append(s.tokens, *b.BlockToken)
	}
	return nil
}

// token returns what GetSnapshotBlock needs to serve a block, or false if the block was never written.
func (s *span) token(index int32) (string, bool) {
	i, ok := slices.BinarySearch(s.indexes, index)
	if !ok {
		return "", false
	}
	return s.tokens[i], true
}
