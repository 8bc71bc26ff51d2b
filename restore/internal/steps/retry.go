package steps

import (
	"context"
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/store/lock"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	// retryFor is how long a step is repeated through one spell of trouble at AWS.
	retryFor = 15 * time.Minute
	// longestCall is longer than a failing call takes, with the SDK's own retries.
	// An attempt that lasts longer has made progress, so its failure begins a new spell.
	longestCall = 5 * time.Minute
	// maxSpells is how many spells one step waits out.
	maxSpells = 4
)

// transient reports whether err may well go away by itself.
func transient(err error) bool { return cloud.Transient(err) || errors.Is(err, lock.ErrNotRenewed) }

// retry repeats work through trouble at AWS, once giving up would leave the
// masters down or members held back.
func (r *Run) retry(ctx context.Context, work func() error) error {
	var deadline time.Time
	for spells := 0; ; {
		began := time.Now()
		err := work()
		if !transient(err) || !r.Journal.Disruptive() || ctx.Err() != nil {
			return err
		}
		if spells == 0 || time.Since(began) > longestCall && spells < maxSpells {
			spells++
			deadline = time.Now().Add(retryFor)
		}
		left := time.Until(deadline)
		if left <= 0 {
			return err
		}
		r.tell().Warn("trying again for up to %s: %s", text.Duration(left.Round(time.Second)), cloud.Brief(err))
		if err := wait.Sleep(ctx, 5*time.Second); err != nil {
			return err
		}
	}
}
