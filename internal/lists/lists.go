// Package lists has the loops over a slice that package slices lacks.
package lists

import (
	"cmp"
	"slices"
)

// Map returns what convert makes of each item, in order. It is never nil.
func Map[T, R any](items []T, convert func(T) R) []R {
	results := make([]R, len(items))
	for i, item := range items {
		results[i] = convert(item)
	}
	return results
}

// Find returns the first item that matches, and whether there is one.
func Find[T any](items []T, matches func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i], true
	}
	return item, false
}

// First returns the first item that matches, or the zero value.
func First[T any](items []T, matches func(T) bool) T {
	item, _ := Find(items, matches)
	return item
}

// Count returns how many items match.
func Count[T any](items []T, matches func(T) bool) int {
	n := 0
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	return n
}

// Filter returns the items that match, in a new slice.
func Filter[T any](items []T, matches func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if matches(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Distinct returns each item once, sorted, in a new slice.
func Distinct[S ~[]T, T cmp.Ordered](items S) S {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
