package journal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
)

// List is a cluster's journals, oldest first: all of them, or the newest few.
type List []*Journal

// Last returns the newest journal, or nil.
func (h List) Last() *Journal {
	if len(h) == 0 {
		return nil
	}
	return h[len(h)-1]
}

// Unfinished returns the run that has changes left to make, or nil.
func (h List) Unfinished() *Journal {
	if last := h.Last(); last != nil && last.Unfinished() {
		return last
	}
	return nil
}

// Current returns the newest restore or rollback that was neither discarded nor
// abandoned, or nil. It is the one that says which data the cluster should have.
func (h List) Current() *Journal {
	for _, j := range slices.Backward(h) {
		if j.Outcome != Discarded && j.Outcome != Abandoned && j.Kind != Repair {
			return j
		}
	}
	return nil
}

// Find returns the run with this id, or nil.
func (h List) Find(id string) *Journal {
	return lists.First(h, func(j *Journal) bool { return j.ID == id })
}

// VerifiedSince reports whether j or a later run has seen etcd or the API healthy.
func (h List) VerifiedSince(j *Journal) bool {
	return slices.ContainsFunc(h[slices.Index(h, j):], func(later *Journal) bool {
		return later.Outcome == Verified || later.Outcome == Abandoned && !later.Healthy.IsZero()
	})
}

// Append gives j the place after h's last journal. Saving it fails if another
// run has taken that place since h was loaded.
func (h List) Append(j *Journal) {
	number := 0
	if last := h.Last(); last != nil {
		number, _ = strconv.Atoi(journalKey.FindStringSubmatch(last.key)[1])
	}
	j.key, j.version = fmt.Sprintf("journals/%06d.json", number+1), store.Absent
}

// Save writes j, unless someone else has written it since it was read.
func (j *Journal) Save(ctx context.Context, s *store.Store) error {
	j.Format = Format
	j.Writes++
	body, err := store.Encode(j)
	if err != nil {
		return err
	}
	version, err := s.Swap(ctx, j.key, body, j.version)
	if errors.Is(err, store.ErrConflict) && len(j.unconfirmed) > 0 {
		version, err = j.swapOverOwn(ctx, s, body, err)
	}
	if err != nil {
		j.unconfirmed = append(j.unconfirmed, sha256.Sum256(body))
		return fmt.Errorf("the journal was not saved: %w", err)
	}
	j.version, j.unconfirmed = version, nil
	return nil
}

// swapOverOwn writes body if the store holds one of j's unconfirmed saves, and otherwise returns conflict.
func (j *Journal) swapOverOwn(ctx context.Context, s *store.Store, body []byte, conflict error) (store.Version, error) {
	stored, version, err := s.Get(ctx, j.key)
	if err != nil {
		return store.Absent, err
	}
	if !slices.Contains(j.unconfirmed, sha256.Sum256(stored)) {
		return store.Absent, conflict
	}
	return s.Swap(ctx, j.key, body, version)
}

// Before returns the runs before j. That is all of h if it does not have j.
func (h List) Before(j *Journal) List {
	if i := slices.Index(h, j); i >= 0 {
		return slices.Clip(h[:i])
	}
	return slices.Clip(h)
}
