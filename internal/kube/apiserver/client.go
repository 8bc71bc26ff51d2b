package apiserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

const (
	requestLimit = 4 * time.Second
	// pageLimit is the time for a page of a list, which may be megabytes.
	pageLimit = 15 * time.Second
	// admissionLimit is the time that the server gets for a request which may pass through webhooks.
	admissionLimit = 30 * time.Second
	maxBody        = 64 << 20
)

// The answers that callers tell apart, for errors.Is.
var (
	// ErrCredential means that the kubeconfig's credential is expired, rejected or not to be had.
	ErrCredential = errors.New("the kubeconfig's credential does not work")
	// ErrForbidden means that the user is known and may not do this.
	ErrForbidden = errors.New("forbidden")
	// ErrNotFound means that the object does not exist.
	ErrNotFound = errors.New("not found")
	// ErrExists means that an object of that name does.
	ErrExists = errors.New("already exists")
)

// Client talks to one server. Its connections end when its Dialer is closed.
type Client struct {
	// Context is the name of the kubeconfig context.
	Context string

	server    *url.URL
	transport http.RoundTripper
	*account
}

// Server returns the URL that the client asks.
func (c *Client) Server() string { return c.server.Redacted() }

// statusError is an answer that is not a success.
type statusError struct {
	code    int
	message string
}

func (e *statusError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.code, e.message) }

func (e *statusError) Is(target error) bool {
	return target == map[int]error{http.StatusForbidden: ErrForbidden, http.StatusNotFound: ErrNotFound, http.StatusConflict: ErrExists}[e.code]
}

// Answered reports whether err, which may be nil, came from an API server.
func Answered(err error) bool {
	var status *statusError
	return err == nil || errors.As(err, &status)
}

func get[T any](ctx context.Context, c *Client, path string, query url.Values) (T, error) {
	var value T
	body, err := c.do(ctx, http.MethodGet, path, query, nil)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, fmt.Errorf("%s%s does not answer as a Kubernetes API: %w", c.Server(), path, err)
	}
	return value, nil
}

func (c *Client) do(ctx context.Context, method, path string, query url.Values, body []byte) ([]byte, error) {
	// The empty key is not sent. It lets net/http repeat a write that met a dead idle connection.
	header := http.Header{"Accept": {"application/json, */*"}, "Content-Type": {"application/json"}, "Idempotency-Key": nil}
	if err := c.authorize(ctx, header); err != nil {
		return nil, err
	}
	limit := requestLimit
	if query.Has("limit") {
		limit = pageLimit
	} else if query.Has("timeout") {
		limit += admissionLimit
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	target := c.server.JoinPath(path)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, c.explain(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = &statusError{response.StatusCode, complaint(answer)}
	}
	return answer, c.explain(err)
}

// authorize adds the token of a credential plugin. The transport adds any other credential.
func (c *Client) authorize(ctx context.Context, header http.Header) error {
	if c.plugin == nil {
		return nil
	}
	credential := c.plugin.credential(ctx)
	if credential.err != nil {
		c.rejected.Store(true)
	} else if credential.token != "" {
		header.Set("Authorization", "Bearer "+credential.token)
	}
	return credential.err
}

func (c *Client) explain(err error) error {
	if err == nil {
		return nil
	}
	var status *statusError
	// A TLS alert has no exported type.
	rejected := errors.As(err, &status) && status.code == http.StatusUnauthorized ||
		strings.Contains(err.Error(), "remote error: tls:") && strings.Contains(err.Error(), "certificate")
	if rejected {
		c.rejected.Store(true)
	}
	switch {
	case rejected && !c.expires.IsZero() && time.Now().After(c.expires):
		return fmt.Errorf("%w: its certificate expired at %s (%w)", ErrCredential, c.expires.UTC().Format(time.RFC3339), err)
	case rejected:
		return fmt.Errorf("%w: the server rejects it (%w)", ErrCredential, err)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("%s gives no answer in time", c.server.Host)
	}
	return err
}

// complaint returns the message of a Status, or the failed lines of a health page.
func complaint(body []byte) string {
	var status struct{ Message string }
	if json.Unmarshal(body, &status) == nil && status.Message != "" {
		return excerpt(status.Message)
	}
	var failed []string
	for line := range strings.Lines(string(body)) {
		if rest, ok := strings.CutPrefix(line, "[-]"); ok {
			failed = append(failed, strings.TrimSuffix(strings.TrimSpace(rest), ": reason withheld"))
		}
	}
	if len(failed) > 0 {
		return excerpt(strings.Join(failed, ", "))
	}
	return excerpt(string(body))
}

// excerpt makes one short, printable line of foreign text.
func excerpt(text string) string {
	const longest = 240
	line := []rune(strings.Join(strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " "))
	if len(line) > longest {
		return string(line[:longest]) + "..."
	}
	return string(line)
}
