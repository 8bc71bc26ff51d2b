package apiserver

import (
	"cmp"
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

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/dynamic"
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
	dynamic   dynamic.Interface
	*account
}

// Server returns the URL that the client asks.
func (c *Client) Server() string { return c.server.Redacted() }

// statusError is an answer that is not a success. The tests of client-go's errors package work on it too.
type statusError struct{ status metav1.Status }

func newStatusError(code int, body []byte) *statusError {
	var status metav1.Status
	if json.Unmarshal(body, &status) != nil || status.Message == "" {
		status.Message = failedLines(string(body))
	}
	status.Code = int32(code)
	status.Message = excerpt(status.Message)
	return &statusError{status}
}

func (e *statusError) Status() metav1.Status { return e.status }

func (e *statusError) Error() string {
	return fmt.Sprintf("HTTP %d: %s", e.status.Code, e.status.Message)
}

func (e *statusError) Is(target error) bool {
	known := map[int32]error{http.StatusForbidden: ErrForbidden, http.StatusNotFound: ErrNotFound, http.StatusConflict: ErrExists}
	return target == known[e.status.Code]
}

// Status returns the HTTP status of a request that the server refused, or 0.
func Status(err error) int {
	if refusal, ok := errors.AsType[*statusError](err); ok {
		return int(refusal.status.Code)
	}
	return 0
}

// Answered reports whether err, which may be nil, came from an API server.
func Answered(err error) bool { return err == nil || Status(err) != 0 }

func get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return getAs[T](ctx, c, path, nil, anyJSON)
}

func getAs[T any](ctx context.Context, c *Client, path string, query url.Values, accept string) (T, error) {
	var value T
	body, err := c.fetchAs(ctx, path, query, accept)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(body, &value); err != nil {
		return value, fmt.Errorf("%s%s does not answer as a Kubernetes API: %w", c.Server(), path, err)
	}
	return value, nil
}

// fetch reads a path that is not one object's.
func (c *Client) fetch(ctx context.Context, path string) ([]byte, error) {
	return c.fetchAs(ctx, path, nil, anyJSON)
}

const anyJSON = "application/json, */*"

func (c *Client) fetchAs(ctx context.Context, path string, query url.Values, accept string) ([]byte, error) {
	target := c.server.JoinPath(path)
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", accept)
	if query.Has("limit") {
		return c.send(request, pageLimit)
	}
	return c.send(request, requestLimit)
}

// send makes a request with the user's credential. It follows no redirect.
func (c *Client) send(request *http.Request, limit time.Duration) ([]byte, error) {
	header := request.Header.Clone()
	// The empty key is not sent. It lets net/http repeat a write that met a dead idle connection.
	header["Idempotency-Key"] = nil
	if err := c.authorize(request.Context(), header); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(request.Context(), limit)
	defer cancel()
	request = request.WithContext(ctx)
	request.Header = header
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, c.explain(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxBody))
	if err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = newStatusError(response.StatusCode, answer)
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
	// A TLS alert has no exported type.
	rejected := Status(err) == http.StatusUnauthorized ||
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

// failedLines returns the failed lines of a health page, or else all of page.
func failedLines(page string) string {
	var failed []string
	for line := range strings.Lines(page) {
		if rest, ok := strings.CutPrefix(line, "[-]"); ok {
			failed = append(failed, strings.TrimSuffix(strings.TrimSpace(rest), ": reason withheld"))
		}
	}
	return cmp.Or(strings.Join(failed, ", "), page)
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
