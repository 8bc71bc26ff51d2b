package disk

import (
	"errors"
	"sync"
)

// Keeper holds on to the most advanced copy of each etcd cluster that Check has
// read, so that whoever needs the data next does not fetch it again.
// The zero value is empty. The caller must Close it.
type Keeper struct {
	mu   sync.Mutex
	best map[string]*Copy
}

// release closes a copy that was checked, unless k wants it. A nil Keeper wants none.
func (k *Keeper) release(c *Copy) error {
	if k != nil && c.Database != "" {
		c = k.offer(c)
	}
	if c == nil {
		return nil
	}
	return c.Close()
}

// offer returns the copy that is no longer needed, if there is one.
func (k *Keeper) offer(c *Copy) *Copy {
	k.mu.Lock()
	defer k.mu.Unlock()
	held := k.best[c.Report.Etcd]
	if held != nil && held.Report.Position.Compare(c.Report.Position) >= 0 {
		return c
	}
	if k.best == nil {
		k.best = map[string]*Copy{}
	}
	k.best[c.Report.Etcd] = c
	return held
}

// Take returns the copy of an etcd cluster, which the caller must Close, or nil.
func (k *Keeper) Take(etcd string) *Copy {
	k.mu.Lock()
	defer k.mu.Unlock()
	c := k.best[etcd]
	delete(k.best, etcd)
	return c
}

// Close deletes the copies that were not taken.
func (k *Keeper) Close() (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, c := range k.best {
		err = errors.Join(err, c.Close())
	}
	k.best = nil
	return err
}
