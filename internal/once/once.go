// Package once lets the parts of one command share what they read. Within a
// scope each fact is read once, so the command makes fewer calls, and its parts
// cannot disagree about the fact.
//
// A scope is for the part of a command that looks. Code that waits for a fact
// to change must not run in one.
package once

import (
	"context"
	"sync"
)

type scopeKey struct{}

// fact is one result. Whoever holds turn may read and write the other fields.
type fact[T any] struct {
	turn  chan struct{}
	known bool
	value T
	err   error
}

// Scope returns a context in which each fact is read once. Within another
// scope it returns that one.
func Scope(ctx context.Context) context.Context {
	if Scoped(ctx) {
		return ctx
	}
	return Fresh(ctx)
}

// Fresh returns a new scope, which knows nothing of the one that ctx is in.
func Fresh(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, new(sync.Map))
}

// Do returns what read returned for key in this scope, and calls it if it has
// not been called. Outside a scope it always calls it. The value is shared, so
// callers must not change it. Each kind of fact has a key type of its own.
//
// An error is shared too, unless the caller's own context ended.
func Do[K comparable, T any](ctx context.Context, key K, read func() (T, error)) (T, error) {
	facts, scoped := ctx.Value(scopeKey{}).(*sync.Map)
	if !scoped {
		return read()
	}
	stored, _ := facts.LoadOrStore(key, &fact[T]{turn: make(chan struct{}, 1)})
	f := stored.(*fact[T])
	select {
	case f.turn <- struct{}{}:
		defer func() { <-f.turn }()
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
	if !f.known {
		f.value, f.err = read()
		f.known = ctx.Err() == nil
	}
	return f.value, f.err
}

// Forget makes the next Do read key again. It is for whoever changes the fact.
func Forget[K comparable](ctx context.Context, key K) {
	if facts, scoped := ctx.Value(scopeKey{}).(*sync.Map); scoped {
		facts.Delete(key)
	}
}

// Scoped reports whether ctx is in a scope.
func Scoped(ctx context.Context) bool { return ctx.Value(scopeKey{}) != nil }
