package wait_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/lifeboat/lifeboat/internal/wait"
)

func TestAMemoReadsOnceForAllCallers(t *testing.T) {
	var memos wait.Memos[string, int32]
	var reads atomic.Int32
	get := func(key string) int32 {
		n, _ := memos.Get(t.Context(), key, func() (int32, error) { return reads.Add(1), nil })
		return n
	}
	for _, n := range wait.Gather([]string{"a", "a", "a", "a"}, get) {
		if n != 1 {
			t.Fatalf("a caller got read %d", n)
		}
	}
	memos.Forget("a")
	if again, other := get("a"), get("b"); again != 2 || other != 3 {
		t.Errorf("after Forget, a is read %d and b is read %d", again, other)
	}
}

func TestAMemoForgetsWhatACancelledCallerRead(t *testing.T) {
	var memo wait.Memo[string]
	ctx, cancel := context.WithCancel(t.Context())
	_, err := memo.Get(ctx, func() (string, error) {
		cancel()
		return "", ctx.Err()
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if got, err := memo.Get(t.Context(), func() (string, error) { return "read", nil }); got != "read" || err != nil {
		t.Errorf("the next caller got %q, %v", got, err)
	}
}
