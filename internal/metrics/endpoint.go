package metrics

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	attempts    = 4
	attemptTime = 5 * time.Second
)

// parseURL reads an address as people type it. Its errors never quote the
// address, whose path or password may be a secret.
func parseURL(typed, defaultScheme string) (*url.URL, error) {
	if !strings.Contains(typed, "://") {
		typed = defaultScheme + "://" + typed
	}
	address, err := url.Parse(typed)
	switch {
	case err != nil || strings.ContainsAny(typed, " \t"):
		return nil, errors.New("is not a URL")
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, errors.New("is neither an http nor an https URL")
	case address.Hostname() == "" || address.Hostname() == "http" || address.Hostname() == "https":
		return nil, errors.New("names no host")
	}
	return address, nil
}

// statusError is an answer other than success.
type statusError int

func (e statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("it answered %d %s", int(e), http.StatusText(int(e))))
}

// caller sends requests whose failures reveal no more of the URL than its host.
type caller struct{ client *http.Client }

// Do sends request. Unlike an http.Client it fails unless the answer is a success.
func (c caller) Do(request *http.Request) (*http.Response, error) {
	response, err := c.client.Do(request)
	if err != nil {
		return nil, discreet(err)
	}
	if response.StatusCode/100 != 2 {
		response.Body.Close()
		return nil, statusError(response.StatusCode)
	}
	return response, nil
}

// discreet keeps the causes that cannot quote the request, as a malformed
// answer or a bad redirect can.
func discreet(err error) error {
	if network, ok := errors.AsType[*net.OpError](err); ok {
		return network
	}
	if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return certificate
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("no answer in time: %w", context.DeadlineExceeded)
	case errors.Is(err, http.ErrSchemeMismatch):
		return http.ErrSchemeMismatch
	case errors.Is(err, io.EOF):
		return errors.New("it closed the connection")
	}
	return errors.New("it gave no usable answer")
}

// deliver tries send a few times, unless the server says that the request is wrong.
func deliver(ctx context.Context, send func(context.Context) error) error {
	tries := 0
	mayPass := func(err error) bool {
		status, answered := errors.AsType[statusError](err)
		final := answered && status < 500 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
		return !final && tries < attempts
	}
	return wait.Retry(ctx, time.Minute, mayPass, func() error {
		tries++
		ctx, cancel := context.WithTimeout(ctx, attemptTime)
		defer cancel()
		return send(ctx)
	})
}
