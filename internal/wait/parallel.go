package wait

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"
)

// Limited calls do for each item, at most limit at a time, and waits for every call.
// The first error ends the context that the calls get, and is returned.
func Limited[T any](ctx context.Context, limit int, items []T, do func(ctx context.Context, i int, item T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(limit)
	for i, item := range items {
		group.Go(func() error { return do(ctx, i, item) })
	}
	return group.Wait()
}

// Each calls do for all items at once, lets every call finish, and returns the
// first error in the order of items.
func Each[T any](items []T, do func(i int, item T) error) error {
	errs := make([]error, len(items))
	_ = Limited(context.Background(), len(items), items, func(_ context.Context, i int, item T) error {
		errs[i] = do(i, item)
		return nil
	})
	return cmp.Or(errs...)
}

// All runs jobs as Each does.
func All(jobs ...func() error) error {
	return Each(jobs, func(_ int, job func() error) error { return job() })
}

// Gather calls ask for all items at once, and returns the answers in their order.
func Gather[T, A any](items []T, ask func(T) A) []A {
	answers := make([]A, len(items))
	_ = Each(items, func(i int, item T) error {
		answers[i] = ask(item)
		return nil
	})
	return answers
}

// Together runs jobs that cannot fail at once, and waits for them all.
func Together(jobs ...func()) {
	_ = Each(jobs, func(_ int, job func()) error {
		job()
		return nil
	})
}
