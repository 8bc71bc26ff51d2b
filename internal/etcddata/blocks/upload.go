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
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// uploaders is how many blocks are sent at once. One connection moves about 5 MiB/s.
	uploaders = 32
	// newSnapshotLag is how long EBS may deny knowing a snapshot that it has just started.
	newSnapshotLag = time.Minute
)

// Writer is the part of *ebs.Client that Upload calls. Retrying is the client's job.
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

// Upload writes an image into a snapshot that has been started, and completes it. EBS
// checks each block, and then the whole, against a SHA-256. Upload calls sent, from
// several goroutines, after each block with its size and that of all blocks together.
func Upload(ctx context.Context, client Writer, snapshotID string, image Image, sent func(size, total int64)) error {
	indexes := image.Chunks(blockSize)
	sums := make([]byte, len(indexes)*sha256.Size)
	buffers := make(chan []byte, uploaders)
	for range min(uploaders, len(indexes)) {
		buffers <- make([]byte, blockSize)
	}
	err := wait.Limited(ctx, uploaders, indexes, func(ctx context.Context, i int, index int64) error {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		data := <-buffers
		defer func() { buffers <- data }()
		if _, err := image.ReadAt(data, index*blockSize); err != nil {
			return err
		}
		sum := sha256.Sum256(data)
		copy(sums[i*sha256.Size:], sum[:])
		if err := put(ctx, client, snapshotID, int32(index), data, sum); err != nil {
			return fmt.Errorf("write block %d of snapshot %s: %w", index, snapshotID, err)
		}
		sent(blockSize, int64(len(indexes))*blockSize)
		return nil
	})
	if err != nil {
		return err
	}
	return complete(ctx, client, snapshotID, len(indexes), sha256.Sum256(sums))
}

func complete(ctx context.Context, client Writer, snapshotID string, blocks int, sum [sha256.Size]byte) error {
	attempts := 0
	count := func(o *ebs.Options) {
		next := o.HTTPClient
		o.HTTPClient = smithyhttp.ClientDoFunc(func(request *http.Request) (*http.Response, error) {
			attempts++
			return next.Do(request)
		})
	}
	_, err := client.CompleteSnapshot(ctx, &ebs.CompleteSnapshotInput{
		SnapshotId:                &snapshotID,
		ChangedBlocksCount:        aws.Int32(int32(blocks)),
		Checksum:                  encoded(sum),
		ChecksumAlgorithm:         types.ChecksumAlgorithmChecksumAlgorithmSha256,
		ChecksumAggregationMethod: types.ChecksumAggregationMethodChecksumAggregationLinear,
	}, count)
	// The call takes no client token, so the retry of one whose reply was lost may be refused. The snapshot's state will tell.
	if _, refused := errors.AsType[*types.ValidationException](err); err != nil && (!refused || attempts == 1) {
		return fmt.Errorf("complete snapshot %s: %w", snapshotID, err)
	}
	return nil
}

func put(ctx context.Context, client Writer, snapshotID string, index int32, data []byte, sum [sha256.Size]byte) (err error) {
	waited := wait.Poll(ctx, newSnapshotLag, 2*time.Second, func() (bool, error) {
		_, err = client.PutSnapshotBlock(ctx, &ebs.PutSnapshotBlockInput{
			SnapshotId:        &snapshotID,
			BlockIndex:        &index,
			BlockData:         bytes.NewReader(data),
			DataLength:        aws.Int32(blockSize),
			Checksum:          encoded(sum),
			ChecksumAlgorithm: types.ChecksumAlgorithmChecksumAlgorithmSha256,
		})
		_, unknown := errors.AsType[*types.ResourceNotFoundException](err)
		return !unknown && !denied(err), nil // a policy that goes by tags denies a snapshot that EBS does not know yet
	})
	if waited != nil && !errors.Is(waited, wait.ErrTimeout) {
		return waited
	}
	return err
}

func encoded(sum [sha256.Size]byte) *string {
	return aws.String(base64.StdEncoding.EncodeToString(sum[:]))
}
