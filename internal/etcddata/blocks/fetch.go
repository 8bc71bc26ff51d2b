package blocks

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"
)

const (
	maxAttempts = 5
	firstPause  = 50 * time.Millisecond // before the second attempt; it doubles
	// maxTokenAttempts is larger, since another listing of a snapshot may end the tokens of this one at any time.
	maxTokenAttempts = 30
	stallLimit       = time.Minute // without a byte, however slow the link
)

// errTransfer marks a body that broke off or a call that stalled. The SDK retries neither.
var errTransfer = errors.New("the transfer broke off")

// fetch returns a verified block, or nil for one that was never written.
func (d *Device) fetch(ctx context.Context, index int32) (*buffer, error) {
	for attempt := 1; ; attempt++ {
		listed, err := d.spanOf(ctx, index)
		if err != nil {
			return nil, err
		}
		token, written := listed.token(index)
		if !written && d.strict {
			return nil, ErrUnwritten
		}
		if !written {
			return nil, nil
		}
		data, err := d.download(ctx, index, token)
		if err == nil {
			return data, nil
		}
		expired := invalid(err, types.ValidationExceptionReasonInvalidBlockToken)
		if expired {
			d.listing.forget(listed)
		}
		mismatch := errors.Is(err, ErrChecksum)
		retry := attempt < maxAttempts && (mismatch || errors.Is(err, errTransfer)) || attempt < maxTokenAttempts && expired
		if !retry && mismatch {
			return nil, err
		} else if !retry {
			return nil, unavailable(ctx, err)
		}
		select {
		case <-time.After(pause(attempt)):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// pause returns the time to wait after an attempt. Later ones are random, so that
// readers whose listings end each other's tokens come to take turns.
func pause(attempt int) time.Duration {
	if attempt < maxAttempts {
		return firstPause << (attempt - 1)
	}
	return rand.N(5 * time.Second)
}

// download makes one attempt at a block.
func (d *Device) download(ctx context.Context, index int32, token string) (*buffer, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(stallLimit, func() { cancel(errTransfer) })
	defer watchdog.Stop()

	d.blockCalls.Add(1)
	out, err := d.client.GetSnapshotBlock(ctx, &ebs.GetSnapshotBlockInput{SnapshotId: &d.snapshot, BlockIndex: &index, BlockToken: &token})
	if err != nil {
		if errors.Is(context.Cause(ctx), errTransfer) {
			return nil, fmt.Errorf("%w: no answer within %s", errTransfer, stallLimit)
		}
		return nil, err
	}
	defer out.BlockData.Close()
	want, err := base64.StdEncoding.DecodeString(aws.ToString(out.Checksum))
	if err != nil || len(want) != sha256.Size {
		return nil, errors.New("EBS sent no SHA-256 checksum")
	}

	data := newBuffer()
	n, err := io.ReadFull(watched{out.BlockData, watchdog}, data[:])
	d.bytes.Add(int64(n))
	if err != nil {
		// The cause is flattened so that an io.EOF in it cannot pass for the end of a file.
		return nil, fmt.Errorf("%w after %d bytes: %s", errTransfer, n, err.Error())
	}
	if got := sha256.Sum256(data[:]); !slices.Equal(got[:], want) {
		return nil, ErrChecksum
	}
	return data, nil
}

// watched is a body that resets its watchdog while it makes progress.
type watched struct {
	body     io.Reader
	watchdog *time.Timer
}

func (w watched) Read(p []byte) (int, error) {
	w.watchdog.Reset(stallLimit)
	return w.body.Read(p)
}
