package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
)

// idleTimeout is how long AWS may send nothing before an attempt is given up and
// retried. The SDK alone would wait for ever.
const idleTimeout = 30 * time.Second

type idleTimeoutKey struct{}

// WithIdleTimeout returns a context whose calls give up an attempt if AWS sends nothing for d.
func WithIdleTimeout(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, idleTimeoutKey{}, d)
}

type timedClient struct{ next aws.HTTPClient }

func newTimedClient(next aws.HTTPClient) *timedClient {
	if next == nil {
		next = awshttp.NewBuildableClient()
	}
	if buildable, ok := next.(*awshttp.BuildableClient); ok {
		// Block readers keep far more requests in flight than the default ten.
		next = buildable.WithTransportOptions(func(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = 256, 128 })
	}
	return &timedClient{next}
}

func (c *timedClient) Do(request *http.Request) (*http.Response, error) {
	limit, ok := request.Context().Value(idleTimeoutKey{}).(time.Duration)
	if !ok {
		limit = idleTimeout
	}
	ctx, cancel := context.WithCancelCause(request.Context())
	body := &timedBody{ctx: ctx, cancel: cancel, limit: limit}
	body.timer = time.AfterFunc(limit, func() { cancel(fmt.Errorf("no answer for %s: %w", limit, os.ErrDeadlineExceeded)) })
	response, err := c.next.Do(request.WithContext(ctx))
	if err != nil {
		err = body.explain(err)
		body.release()
		return nil, err
	}
	body.timer.Stop()
	body.source, response.Body = response.Body, body
	return response, nil
}

// timedBody applies the limit to each read, so that a long download may take
// as long as it keeps moving.
type timedBody struct {
	source io.ReadCloser
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer
	limit  time.Duration
}

func (b *timedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.limit)
	n, err := b.source.Read(p)
	b.timer.Stop()
	if err != nil && !errors.Is(err, io.EOF) {
		err = b.explain(err)
	}
	return n, err
}

func (b *timedBody) Close() error {
	defer b.release()
	return b.source.Close()
}

func (b *timedBody) release() {
	b.timer.Stop()
	b.cancel(nil)
}

// explain replaces "context canceled" with the reason for it.
func (b *timedBody) explain(err error) error {
	if cause := context.Cause(b.ctx); cause != nil {
		return cause
	}
	return err
}
