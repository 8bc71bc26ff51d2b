package blocks

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// blockTimeout lets the first window through a line of 300 kbit/s.
	blockTimeout = 2 * time.Minute
	// A block is given up once it has failed leastAttempts times, and for retryFor.
	leastAttempts = 6
	retryFor      = cloud.NewSnapshotLag
	longestPause  = 4 * time.Second
)

// Writer is the part of *ebs.Client that Upload calls.
type Writer interface {
	PutSnapshotBlock(context.Context, *ebs.PutSnapshotBlockInput, ...func(*ebs.Options)) (*ebs.PutSnapshotBlockOutput, error)
	CompleteSnapshot(context.Context, *ebs.CompleteSnapshotInput, ...func(*ebs.Options)) (*ebs.CompleteSnapshotOutput, error)
}

// Image is the content of a new snapshot.
type Image interface {
	io.ReaderAt
	// Chunks returns, in order, the index of each chunk of size bytes that must be written, even if it is all zeros.
	Chunks(size int64) []int64
}

// UploadSize returns how many bytes Upload sends of an image.
func UploadSize(image Image) int64 { return int64(len(image.Chunks(blockSize))) * blockSize }

// Uploader writes snapshots, any number of them at once, over one line.
type Uploader struct {
	client Writer
	window *window
	sent   func(size int64)
}

// NewUploader returns an Uploader that calls sent, from several goroutines, with the size of each block that has arrived.
func NewUploader(client Writer, sent func(size int64)) *Uploader {
	return &Uploader{client: client, window: newWindow(), sent: sent}
}

// upload is one call of Upload.
type upload struct {
	*Uploader
	snapshotID string
	image      Image
	// turn lets one block at a time wait for the window, so snapshots take turns. EBS cancels one that gets no blocks.
	turn chan struct{}
}

// Upload writes an image into a snapshot that has been started, and completes it. EBS
// checks each block, and then the whole, against a SHA-256.
func (u *Uploader) Upload(ctx context.Context, snapshotID string, image Image) error {
	one := upload{Uploader: u, snapshotID: snapshotID, image: image, turn: make(chan struct{}, 1)}
	indexes := image.Chunks(blockSize)
	sums := make([]byte, len(indexes)*sha256.Size)
	err := wait.Limited(ctx, maxSlots, indexes, func(ctx context.Context, i int, index int64) error {
		sum, err := one.put(ctx, index)
		if err != nil {
			return fmt.Errorf("write block %d of snapshot %s: %w", index, snapshotID, err)
		}
		copy(sums[i*sha256.Size:], sum[:])
		u.sent(blockSize)
		return nil
	})
	if err != nil {
		return err
	}
	return one.complete(ctx, len(indexes), sha256.Sum256(sums))
}

// put sends a block until it arrives, and returns its checksum.
func (u upload) put(ctx context.Context, index int64) ([sha256.Size]byte, error) {
	var firstFailure time.Time
	pause := firstPause
	for attempt := 1; ; attempt++ {
		sum, err := u.attempt(ctx, index)
		if !congested(err) && !cloud.Unseen(err) {
			return sum, err
		}
		if attempt == 1 {
			firstFailure = time.Now()
		}
		if attempt >= leastAttempts && time.Since(firstFailure) >= retryFor {
			return sum, err
		}
		if err := wait.Sleep(ctx, pause); err != nil {
			return sum, err
		}
		pause = min(2*pause, longestPause)
	}
}

// attempt sends a block once. The SDK's own retries would keep the slot, and hide from the window that the line is full.
func (u upload) attempt(ctx context.Context, index int64) (sum [sha256.Size]byte, err error) {
	if err := context.Cause(ctx); err != nil {
		return sum, err
	}
	u.turn <- struct{}{}
	held, err := u.window.take(ctx)
	<-u.turn
	if err != nil {
		return sum, err
	}
	defer func() { u.window.release(held, err) }()
	data := newBuffer()
	defer spareBuffers.Put(data)
	if _, err := u.image.ReadAt(data[:], index*blockSize); err != nil {
		return sum, err
	}
	sum = sha256.Sum256(data[:])
	_, err = u.client.PutSnapshotBlock(cloud.WithIdleTimeout(ctx, blockTimeout), &ebs.PutSnapshotBlockInput{
		SnapshotId:        &u.snapshotID,
		BlockIndex:        aws.Int32(int32(index)),
		BlockData:         bytes.NewReader(data[:]),
		DataLength:        aws.Int32(blockSize),
		Checksum:          encoded(sum),
		ChecksumAlgorithm: types.ChecksumAlgorithmChecksumAlgorithmSha256,
	}, func(o *ebs.Options) { o.Retryer = aws.NopRetryer{} })
	return sum, err
}

// congested reports whether a block may have failed for too many requests at once. On a
// slow line EBS answers "ValidationException: Failed to read block data", with no reason to go by.
func congested(err error) bool {
	_, invalid := errors.AsType[*types.ValidationException](err)
	return invalid || cloud.Transient(err) || retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool()
}

func (u upload) complete(ctx context.Context, blocks int, sum [sha256.Size]byte) error {
	attempts := 0
	count := func(o *ebs.Options) {
		next := o.HTTPClient
		o.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			attempts++
			return next.Do(request)
		})
	}
	_, err := u.client.CompleteSnapshot(cloud.WithNewSnapshots(ctx, u.snapshotID), &ebs.CompleteSnapshotInput{
		SnapshotId:                &u.snapshotID,
		ChangedBlocksCount:        aws.Int32(int32(blocks)),
		Checksum:                  encoded(sum),
		ChecksumAlgorithm:         types.ChecksumAlgorithmChecksumAlgorithmSha256,
		ChecksumAggregationMethod: types.ChecksumAggregationMethodChecksumAggregationLinear,
	}, count)
	// The call takes no client token, so the retry of one whose reply was lost may be refused. The snapshot's state will tell.
	if _, refused := errors.AsType[*types.ValidationException](err); err != nil && (!refused || attempts == 1) {
		return fmt.Errorf("complete snapshot %s: %w", u.snapshotID, err)
	}
	return nil
}

func encoded(sum [sha256.Size]byte) *string {
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}
