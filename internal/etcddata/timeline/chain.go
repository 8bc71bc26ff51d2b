package timeline

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/clock"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/wal"
)

const (
	// segmentSize and keptSegments are those of etcd's WAL files.
	segmentSize  = 64_000_000
	keptSegments = 5

	// startSlack allows for the error in the time of a log's first entry.
	startSlack = 10 * time.Second
	// blindReach is how far back a log is tried whose entries hold no times.
	blindReach = time.Hour
)

// chain is one history's log, made of the logs of one or more sets.
type chain struct {
	*wal.Log
	copies Copies
	// target and oldest are the indexes of the sets whose logs end and begin it.
	target, oldest int
	// start is about when the first entry was written. Nothing older can meet it.
	start time.Time
	// committed is the last index that is known to have been committed.
	committed uint64

	maxSize int64
	limited bool
	// logs has the members' logs that were read, by set. The target's are most advanced first.
	logs map[int][]*disk.LogCopy
}

// newChain starts with what etcd would read of the most advanced member's log.
func newChain(ctx context.Context, copies Copies, target int, maxSize int64) (*chain, error) {
	set := copies.Sets[target]
	logs, damaged, err := disk.RankLogs(ctx, set.Members)
	if err != nil {
		return nil, err
	}
	if len(logs) == 0 {
		return nil, &embedded.UnsoundError{Reports: damaged}
	}
	if warning := embedded.PassedOver(set.Name, damaged); warning != "" {
		copies.Step.Warn("%s", warning)
	}
	c := &chain{
		copies:    copies,
		target:    target,
		oldest:    target,
		committed: committed(logs, set.Quorum),
		maxSize:   maxSize,
		logs:      map[int][]*disk.LogCopy{target: logs},
	}
	c.use(logs[0].Log)
	return c, nil
}

// committed returns the last index that a member knew to be committed, or that a majority holds from the newest leader.
func committed(ranked []*disk.LogCopy, quorum int) (index uint64) {
	for _, log := range ranked {
		index = max(index, log.Commit)
	}
	if quorum > 0 && quorum <= len(ranked) && ranked[quorum-1].Last.Term == ranked[0].Last.Term {
		index = max(index, ranked[quorum-1].Last.Index)
	}
	return index
}

func (c *chain) close() error {
	var all []*disk.LogCopy
	for _, logs := range c.logs {
		all = append(all, logs...)
	}
	return disk.CloseLogs(all)
}

func (c *chain) use(log *wal.Log) {
	c.Log = log
	first := clock.StartOf(log)
	taken := c.copies.Sets[c.oldest].Time
	switch {
	case first.IsZero() || first.After(taken.Add(startSlack)):
		c.start = taken.Add(-blindReach)
	default:
		c.start = first.Add(-startSlack)
	}
}

// extend adds older entries, and reports whether it found any: first from the
// rest of the target's log, then from the oldest set whose log meets the chain.
func (c *chain) extend(ctx context.Context) (bool, error) {
	if c.First() == 1 {
		return false, nil
	}
	for _, index := range c.extensions() {
		if c.limited = c.maxSize-c.Size() < segmentSize; c.limited {
			break
		}
		if extended, err := c.extendFrom(ctx, index); extended || err != nil {
			return extended, err
		}
	}
	return false, nil
}

func (c *chain) extensions() []int {
	indexes := []int{c.target}
	for index, set := range slices.Backward(c.copies.Sets) {
		if index > c.target && !set.Time.Before(c.start) {
			indexes = append(indexes, index)
		}
	}
	return indexes
}

// extendFrom tries the set's members until one that has kept all its segments is found to have nothing older.
func (c *chain) extendFrom(ctx context.Context, index int) (bool, error) {
	for log, err := range c.members(ctx, index) {
		if err != nil {
			return false, err
		}
		if log.ClusterID != c.ClusterID || log.Last.Index+1 < c.First() {
			continue
		}
		overlap := int((c.Size() + segmentSize - 1) / segmentSize)
		if err := log.ReadBack(ctx, min(overlap, keptSegments)+int((c.maxSize-c.Size())/segmentSize)); err != nil {
			return false, err
		}
		shared := c.Shared(log.Log)
		c.noteLink(index, log, shared)
		if log.First() < c.First() && (shared > 0 || log == c.logs[c.target][0]) {
			c.use(c.Extended(log.Log))
			return true, nil
		}
		if shared > 0 && log.Size() > (keptSegments-1)*segmentSize {
			break
		}
	}
	return false, nil
}

// noteLink records a set that is wholly part of the chain's history.
func (c *chain) noteLink(index int, log *disk.LogCopy, shared uint64) {
	if shared > 0 && shared >= log.Commit {
		c.oldest = max(c.oldest, index)
	}
}

// members yields the logs of a set's members that can be read. It fetches each when it is first asked for.
func (c *chain) members(ctx context.Context, index int) iter.Seq2[*disk.LogCopy, error] {
	return func(yield func(*disk.LogCopy, error) bool) {
		for i, member := range c.copies.Sets[index].Members {
			if i == len(c.logs[index]) {
				if index == c.target {
					return // The others are corrupt.
				}
				log, err := member.KeepLog(ctx)
				if err != nil {
					yield(nil, err)
					return
				}
				c.logs[index] = append(c.logs[index], log)
			}
			if log := c.logs[index][i]; log.Log != nil && !yield(log, nil) {
				return
			}
		}
	}
}
