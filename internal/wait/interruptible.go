package wait

import "context"

// Interruptible is a Read or a Write that fails once its context has ended.
type Interruptible func([]byte) (int, error)

// Interrupt returns transfer, which is a Read or a Write, with a look at ctx before each call.
func Interrupt(ctx context.Context, transfer func([]byte) (int, error)) Interruptible {
	return func(p []byte) (int, error) {
		if err := context.Cause(ctx); err != nil {
			return 0, err
		}
		return transfer(p)
	}
}

func (i Interruptible) Read(p []byte) (int, error)  { return i(p) }
func (i Interruptible) Write(p []byte) (int, error) { return i(p) }
