package embedded

import (
	"context"
	"fmt"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/lifeboat/lifeboat/internal/etcddata/scratch"
)

// guard keeps etcd from ending the process. On data that it cannot make sense
// of, etcd panics or exits through its logger, often in a goroutine of its own.
type guard struct {
	broken context.Context
	fail   context.CancelCauseFunc
}

func newGuard() *guard {
	broken, fail := context.WithCancelCause(context.Background())
	return &guard{broken: broken, fail: fail}
}

func (g *guard) logger() *zap.Logger {
	return zap.NewNop().WithOptions(zap.WithPanicHook(g), zap.WithFatalHook(g))
}

// OnWrite is called in place of a panic or an exit. It parks the goroutine for
// good, since etcd's code after such a call assumes that it does not return.
func (g *guard) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := fmt.Errorf("etcd cannot use the data: %s", entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	g.fail(scratch.Explain(err))
	select {}
}

// run calls work, and stops waiting for it if etcd breaks.
func (g *guard) run(work func() error) error {
	if g.broken.Err() != nil {
		return context.Cause(g.broken)
	}
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				g.fail(fmt.Errorf("etcd cannot use the data: %v", cause))
			}
		}()
		done <- work()
	}()
	select {
	case err := <-done:
		return err
	case <-g.broken.Done():
		return context.Cause(g.broken)
	}
}
