package once

import (
	"context"
	"sync"
)

// Share makes value known in this scope, for a fact that is otherwise read each time.
func Share[K comparable, T any](ctx context.Context, key K, value T) {
	if facts, scoped := ctx.Value(scopeKey{}).(*sync.Map); scoped {
		facts.Store(key, value)
	}
}

// Known returns what was shared for key in this scope.
func Known[T any, K comparable](ctx context.Context, key K) (value T, shared bool) {
	if facts, scoped := ctx.Value(scopeKey{}).(*sync.Map); scoped {
		stored, _ := facts.Load(key)
		value, shared = stored.(T)
	}
	return value, shared
}
