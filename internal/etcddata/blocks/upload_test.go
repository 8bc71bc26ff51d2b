package blocks_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ebs"
	"github.com/aws/aws-sdk-go-v2/service/ebs/types"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// line shares its speed among the requests in flight. Like EBS, it rejects a block that takes too long.
type line struct {
	blocksPerSecond float64

	mu                     sync.Mutex
	inFlight, most, failed int
	// last is when each snapshot last got a block, and idlest the longest that any went without.
	last   map[string]time.Time
	idlest time.Duration
}

func (l *line) PutSnapshotBlock(_ context.Context, in *ebs.PutSnapshotBlockInput, _ ...func(*ebs.Options)) (*ebs.PutSnapshotBlockOutput, error) {
	const patience = 10 * time.Second
	l.mu.Lock()
	l.inFlight++
	l.most = max(l.most, l.inFlight)
	takes := time.Duration(float64(l.inFlight) / l.blocksPerSecond * float64(time.Second))
	l.mu.Unlock()
	time.Sleep(min(takes, patience))
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlight--
	if takes > patience {
		l.failed++
		return nil, &types.ValidationException{}
	}
	l.idlest = max(l.idlest, time.Since(l.last[*in.SnapshotId]))
	l.last[*in.SnapshotId] = time.Now()
	return &ebs.PutSnapshotBlockOutput{}, nil
}

func (*line) CompleteSnapshot(context.Context, *ebs.CompleteSnapshotInput, ...func(*ebs.Options)) (*ebs.CompleteSnapshotOutput, error) {
	return &ebs.CompleteSnapshotOutput{}, nil
}

// anyImage has so many blocks, of no content in particular.
type anyImage int

func (anyImage) ReadAt(p []byte, _ int64) (int, error) { return len(p), nil }

func (a anyImage) Chunks(int64) (indexes []int64) {
	for index := range int64(a) {
		indexes = append(indexes, index)
	}
	return indexes
}

func TestUploadsShareAWindowThatFitsTheLine(t *testing.T) {
	for name, test := range map[string]struct {
		blocksPerSecond float64
		most            int
	}{"fast": {200, 64}, "1 Mbit/s": {0.25, 9}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				now := time.Now()
				l := &line{blocksPerSecond: test.blocksPerSecond, last: map[string]time.Time{"a": now, "b": now, "c": now}}
				uploader := blocks.NewUploader(l, func(int64) {})
				err := wait.Each([]string{"a", "b", "c"}, func(_ int, id string) error { return uploader.Upload(t.Context(), id, anyImage(60)) })
				if err != nil || l.most > test.most || l.most < test.most-1 || l.failed > 30 || l.idlest > 2*time.Minute {
					t.Errorf("got %v, with up to %d in flight and %d failed; a snapshot was idle for %s", err, l.most, l.failed, l.idlest)
				}
			})
		})
	}
}
