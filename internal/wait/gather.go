package wait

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
