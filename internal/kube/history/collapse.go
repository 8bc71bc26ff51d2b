package history

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/source/reader"
)

// Collapse returns the largest burst after a revision, if before it a source had over twice the objects
// that it ends with. Otherwise its history does not show the loss, and the result is nil.
func Collapse(ctx context.Context, in *reader.History, intact int64) (*Burst, error) {
	reader, err := NewReader(ctx, in, Filter{After: intact, Deleted: true}, nil)
	if err != nil {
		return nil, err
	}
	summary, err := reader.Summarize(ctx)
	if err != nil || len(summary.Bursts) == 0 {
		return nil, err
	}
	burst := summary.Largest(1)[0]
	before, err := countObjects(ctx, in.At(burst.Before.Revision))
	if err != nil {
		return nil, err
	}
	after, err := countObjects(ctx, in)
	if err != nil || !catalogue.IsCollapse(before, after) || burst.BeganEarlier || burst.Unreadable {
		return nil, err
	}
	return burst, nil
}

func countObjects(ctx context.Context, store inspect.Store) (total int, err error) {
	counts, err := inspect.Count(ctx, store)
	for _, n := range counts {
		total += n
	}
	return total, err
}
