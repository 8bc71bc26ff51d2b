package lock_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/store/lock"
)

const bucket, region = "state", "us-east-1"

// site is an account in which each holder has an access key of its own name.
type site struct {
	*fakeaws.Account
	t *testing.T
}

func inBubble(t *testing.T, test func(*testing.T, site)) {
	synctest.Test(t, func(t *testing.T) {
		account := fakeaws.New(fakeaws.Settings{Seed: 1})
		defer account.Close()
		account.Buckets.Add(fakeaws.Bucket{Name: bucket, Region: region})
		test(t, site{account, t})
	})
}

func (s site) store(holder string) *store.Store {
	opened, err := store.Open("s3://"+bucket, s.Config(holder, region))
	if err != nil {
		s.t.Fatal(err)
	}
	return opened
}

func (s site) acquire(ctx context.Context, holder string) (*lock.Lock, error) {
	return lock.Acquire(ctx, s.store(holder), lock.Cluster, holder, "a restore", func(lock.Record) {})
}

// mustAcquire takes the lock, and fails unless that takes from least to most.
func (s site) mustAcquire(holder string, least, most time.Duration) *lock.Lock {
	s.t.Helper()
	began := time.Now()
	held, err := s.acquire(s.t.Context(), holder)
	if err != nil {
		s.t.Fatal(err)
	}
	if took := time.Since(began); took < least || took > most {
		s.t.Errorf("%s waited %s for the lock, want %s to %s", holder, took, least, most)
	}
	return held
}

// cutOff fails a holder's writes of the lock file, and nothing else.
func (s site) cutOff(holder string, applied bool) {
	s.Inject(fakeaws.Fault{Action: "PutObject", Applied: applied, Match: func(c fakeaws.Call) bool {
		return c.AccessKey == holder && c.Params["Key"] == lock.Cluster
	}})
}

func TestLiveHolderIsNamedAndKeepsTheLock(t *testing.T) {
	inBubble(t, func(t *testing.T, s site) {
		held := s.mustAcquire("first", 0, 0)
		time.Sleep(10 * lock.Lease)
		if _, err := s.acquire(t.Context(), "second"); !errors.Is(err, failure.ErrLocked) || !strings.Contains(err.Error(), "first") {
			t.Errorf("the newcomer got %v, want ErrLocked with the holder's name", err)
		}
		if err := s.store("first").Put(held.Context(), "change", nil); err != nil {
			t.Error(err)
		}
		held.Release()
		if err := s.store("first").Put(held.Context(), "change", nil); err == nil {
			t.Error("a change got through after Release")
		}
		s.mustAcquire("second", 0, 0).Release()
	})
}

func TestSilentHolderLosesTheLockAfterOneLeaseAndChangesNothing(t *testing.T) {
	inBubble(t, func(t *testing.T, s site) {
		first := s.mustAcquire("first", 0, 0)
		s.cutOff("first", false)
		second := s.mustAcquire("second", lock.Lease, lock.Lease+time.Second)
		defer second.Release()
		time.AfterFunc(5*time.Second, s.ClearFaults)
		err := s.store("first").Put(first.Context(), "change", nil)
		if _, written := s.Object(bucket, "change"); written || !errors.Is(err, lock.ErrLost) {
			t.Errorf("the old holder's change returned %v, and was made: %t", err, written)
		}
		first.Release()
		if record, err := lock.Peek(t.Context(), s.store("reader"), lock.Cluster); err != nil || record == nil || record.Holder != "second" {
			t.Errorf("after the old holder's Release the lock is %+v (%v)", record, err)
		}
	})
}

func TestChangesWaitOutAShortOutageOfTheStore(t *testing.T) {
	for name, applied := range map[string]bool{"requests lost": false, "replies lost": true} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s site) {
				held := s.mustAcquire("first", 0, 0)
				defer held.Release()
				s.cutOff("first", applied)
				time.Sleep(lock.Lease)
				over := time.Now().Add(30 * time.Second)
				time.AfterFunc(time.Until(over), s.ClearFaults)
				if err := s.store("first").Put(held.Context(), "change", nil); err != nil || time.Now().Before(over) {
					t.Errorf("the change returned %v, %s before the store was back", err, time.Until(over))
				}
			})
		})
	}
}

func TestHolderChangesNothingWhileTheStoreIsAwayAndThenRetakesItsLock(t *testing.T) {
	inBubble(t, func(t *testing.T, s site) {
		held := s.mustAcquire("first", 0, 0)
		defer held.Release()
		s.cutOff("first", false)
		time.Sleep(lock.Lease)
		if err := s.store("first").Put(held.Context(), "change", nil); !errors.Is(err, lock.ErrNotRenewed) {
			t.Errorf("the change returned %v, want ErrNotRenewed", err)
		}
		time.Sleep(10 * time.Minute)
		s.ClearFaults()
		if err := s.store("first").Put(held.Context(), "change", nil); err != nil {
			t.Errorf("with the store back, the change returned %v", err)
		}
	})
}

func TestOneOfManyNewcomersWins(t *testing.T) {
	inBubble(t, func(t *testing.T, s site) {
		s.Configure(func(settings *fakeaws.Settings) {
			settings.Unkindness = fakeaws.Unkindness{LostReply: 0.05, S3Conflict: 0.05, Latency: 50 * time.Millisecond}
		})
		var newcomers sync.WaitGroup
		var winners atomic.Int32
		for _, name := range strings.Split("abcdefgh", "") {
			newcomers.Go(func() {
				if held, err := s.acquire(t.Context(), name); err == nil {
					winners.Add(1)
					time.Sleep(10 * lock.Lease)
					held.Release()
				} else if !errors.Is(err, failure.ErrLocked) {
					t.Errorf("%s: %v", name, err)
				}
			})
		}
		newcomers.Wait()
		if winners.Load() != 1 {
			t.Errorf("%d newcomers got the lock", winners.Load())
		}
	})
}

func TestInterruptWhileTakingTheLockFreesIt(t *testing.T) {
	inBubble(t, func(t *testing.T, s site) {
		s.Inject(fakeaws.Fault{Action: "PutObject", Times: 1, Applied: true, Hang: true})
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		if _, err := s.acquire(ctx, "first"); !errors.Is(err, context.Canceled) || errors.Is(err, failure.ErrRefused) {
			t.Errorf("Acquire returned %v, want only the interruption", err)
		}
		s.mustAcquire("second", 0, 0).Release()
	})
}

func TestStoresThatCannotHoldALockAreRefused(t *testing.T) {
	for cause, spoil := range map[string]func(site){
		"ignores conditional writes": func(s site) { s.Buckets.Edit(bucket, func(b *fakeaws.Bucket) { b.IgnoreConditions = true }) },
		"AccessDenied":               func(s site) { s.Deny("first", "s3:PutObject") },
		"format 2":                   func(s site) { s.PutObject(bucket, lock.Cluster, []byte(`{"format": 2}`)) },
	} {
		t.Run(cause, func(t *testing.T) {
			inBubble(t, func(t *testing.T, s site) {
				spoil(s)
				if _, err := s.acquire(t.Context(), "first"); !errors.Is(err, failure.ErrRefused) || !strings.Contains(err.Error(), cause) {
					t.Errorf("Acquire returned %v", err)
				}
			})
		})
	}
}

func TestFrozenLockFileIsRead(t *testing.T) {
	frozen, err := os.ReadFile("testdata/lock-1.json")
	if err != nil {
		t.Fatal(err)
	}
	inBubble(t, func(t *testing.T, s site) {
		s.PutObject(bucket, lock.Cluster, frozen)
		since := time.Date(2026, time.March, 1, 2, 0, 0, 0, time.UTC)
		want := lock.Record{
			Format: 1, Owner: "JV4GQ3TBMRSWC3DMPFZGC3TEN4", Holder: "arn:aws:iam::123456789012:user/operator",
			Purpose: "restore-20260301-020000-k3ta", Since: since, Renewed: since.Add(40 * time.Second), Writes: 22,
		}
		if got, err := lock.Peek(t.Context(), s.store("reader"), lock.Cluster); err != nil || got == nil || *got != want {
			t.Errorf("Peek returned %+v (%v), want %+v", got, err, want)
		}
		// Its times are in this clock's future, which must not matter.
		s.mustAcquire("first", lock.Lease, lock.Lease+time.Second).Release()
	})
}
