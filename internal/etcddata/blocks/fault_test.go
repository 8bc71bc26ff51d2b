package blocks_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
)

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// transferFaults each spoil one attempt at a block, and name the error if they spoil them all.
var transferFaults = map[string]struct {
	spoil func(context.Context, io.Reader) (io.Reader, error)
	want  error
}{
	"short body": {func(_ context.Context, r io.Reader) (io.Reader, error) { return io.LimitReader(r, 1000), nil }, blocks.ErrUnavailable},
	"empty body": {func(context.Context, io.Reader) (io.Reader, error) { return bytes.NewReader(nil), nil }, blocks.ErrUnavailable},
	"reset": {func(context.Context, io.Reader) (io.Reader, error) {
		return iotest.ErrReader(errors.New("reset")), nil
	}, blocks.ErrUnavailable},
	"no answer": {func(ctx context.Context, _ io.Reader) (io.Reader, error) { <-ctx.Done(); return nil, ctx.Err() }, blocks.ErrUnavailable},
	"stalled body": {func(ctx context.Context, _ io.Reader) (io.Reader, error) {
		return readerFunc(func([]byte) (int, error) { <-ctx.Done(); return 0, ctx.Err() }), nil
	}, blocks.ErrUnavailable},
	"wrong data": {func(_ context.Context, r io.Reader) (io.Reader, error) {
		return io.MultiReader(bytes.NewReader([]byte{1}), r), nil
	}, blocks.ErrChecksum},
}

func TestRetriesSpoiledTransfers(t *testing.T) {
	for name, fault := range transferFaults {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := &fakeEBS{written: sequence(1)}
				f.onGet = func(ctx context.Context, attempt int, out *ebs.GetSnapshotBlockOutput) error {
					if attempt > 7 {
						return nil
					}
					body, err := fault.spoil(ctx, out.BlockData)
					out.BlockData = io.NopCloser(body)
					return err
				}
				device := f.open(t)
				err := f.verify(device, whole(0, 1))
				if !errors.Is(err, fault.want) || errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
					t.Errorf("when every attempt fails: got %v, want %v", err, fault.want)
				}
				// The failure is not remembered, and two more spoiled attempts are survived.
				check(t, f.verify(device, whole(0, 1)))
			})
		})
	}
}

func TestASlowLinkIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeEBS{written: sequence(1)}
		f.onGet = func(ctx context.Context, _ int, out *ebs.GetSnapshotBlockOutput) error {
			body := out.BlockData
			out.BlockData = io.NopCloser(readerFunc(func(p []byte) (int, error) {
				if time.Sleep(20 * time.Second); ctx.Err() != nil {
					return 0, ctx.Err()
				}
				return body.Read(p[:16<<10])
			}))
			return nil
		}
		check(t, f.verify(f.open(t), whole(0, 1)))
	})
}

func TestListsAgainWhenTokensExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := &fakeEBS{written: sequence(8), latency: time.Second}
		device := f.open(t)
		f.generation++
		check(t, f.verify(device, whole(0, 8)))
		if lists := device.Stats().ListCalls; lists != 2 {
			t.Errorf("listed %d times", lists)
		}
	})
}

func TestStartsOverWhenAPageTokenExpires(t *testing.T) {
	expired := false
	f := &fakeEBS{written: sequence(8), pageSize: func() int { return 2 }}
	f.onList = func(in *ebs.ListSnapshotBlocksInput, _ *ebs.ListSnapshotBlocksOutput) error {
		if in.NextToken == nil || expired {
			return nil
		}
		expired = true
		return &types.ValidationException{Reason: types.ValidationExceptionReasonInvalidPageToken}
	}
	if err := f.verify(f.open(t), whole(7, 1)); err != nil || !expired {
		t.Errorf("got %v; token expired: %t", err, expired)
	}
}

func TestRefusesAListThatMakesNoSense(t *testing.T) {
	for name, spoil := range map[string]func(*ebs.ListSnapshotBlocksOutput){
		"other block size": func(out *ebs.ListSnapshotBlocksOutput) { out.BlockSize = aws.Int32(4096) },
		"no volume size":   func(out *ebs.ListSnapshotBlocksOutput) { out.VolumeSize = nil },
		"huge volume":      func(out *ebs.ListSnapshotBlocksOutput) { out.VolumeSize = aws.Int64(1 << 40) },
		"no token":         func(out *ebs.ListSnapshotBlocksOutput) { out.Blocks[0].BlockToken = nil },
		"out of order":     func(out *ebs.ListSnapshotBlocksOutput) { out.Blocks[0] = out.Blocks[2] },
		"endless":          func(out *ebs.ListSnapshotBlocksOutput) { out.Blocks, out.NextToken = nil, aws.String("0") },
	} {
		f := &fakeEBS{written: sequence(3)}
		f.onList = func(_ *ebs.ListSnapshotBlocksInput, out *ebs.ListSnapshotBlocksOutput) error { spoil(out); return nil }
		if _, err := blocks.Open(t.Context(), f, "snap-1"); !errors.Is(err, blocks.ErrUnavailable) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAnInterruptionIsNotUnavailability(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	f := &fakeEBS{written: sequence(1), gets: map[int32]int{}}
	f.onGet = func(ctx context.Context, _ int, _ *ebs.GetSnapshotBlockOutput) error { cancel(); return ctx.Err() }
	device, err := blocks.Open(ctx, f, "snap-1")
	check(t, err)
	defer device.Close()
	if err := f.verify(device, whole(0, 1)); !errors.Is(err, context.Canceled) || errors.Is(err, blocks.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}
