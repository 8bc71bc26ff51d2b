package once_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/once"
)

type key string

func TestAFactIsReadOnceInAScope(t *testing.T) {
	reads := 0
	get := func(ctx context.Context, k key) int {
		value, _ := once.Do(ctx, k, func() (int, error) {
			reads++
			return reads, errors.New("shared too")
		})
		return value
	}
	ctx := once.Scope(t.Context())
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() { get(once.Scope(ctx), "a") })
	}
	readers.Wait()
	got := [4]int{get(ctx, "a"), get(ctx, "b"), get(t.Context(), "a")}
	once.Forget(ctx, key("a"))
	got[3] = get(ctx, "a")
	if got != [4]int{1, 2, 3, 4} {
		t.Errorf("got %v", got)
	}
}

func TestOneCallersDeadlineIsNotShared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx := once.Scope(t.Context())
		get := func(limit time.Duration) error {
			ctx, cancel := context.WithTimeout(ctx, limit)
			defer cancel()
			_, err := once.Do(ctx, key("a"), func() (bool, error) {
				time.Sleep(time.Minute)
				return true, ctx.Err()
			})
			return err
		}
		if hasty, patient := get(time.Second), get(time.Hour); hasty == nil || patient != nil {
			t.Errorf("got %v and %v", hasty, patient)
		}
	})
}
