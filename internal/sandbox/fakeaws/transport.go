package fakeaws

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/smithy-go/middleware"
)

// inProcessHost can never resolve, so a client that is given Config's endpoint
// but another HTTP client reaches nothing.
const inProcessHost = "amazon.invalid"

// Config returns an SDK configuration whose calls reach the account in
// process, with no sockets and no goroutines.
func (a *Account) Config(accessKey, region string) aws.Config {
	return aws.Config{
		Region:       region,
		BaseEndpoint: aws.String("http://" + inProcessHost),
		HTTPClient:   a,
		APIOptions:   []func(*middleware.Stack) error{decodeOnce},
		Credentials: aws.CredentialsProviderFunc(func(context.Context) (aws.Credentials, error) {
			return aws.Credentials{AccessKeyID: accessKey, SecretAccessKey: "sandbox"}, nil
		}),
	}
}

// Do answers a request in process, whatever host it names.
func (a *Account) Do(r *http.Request) (*http.Response, error) {
	out, err := a.serve(r)
	if err != nil {
		return nil, err
	}
	return &http.Response{
		Status:        strconv.Itoa(out.status) + " " + http.StatusText(out.status),
		StatusCode:    out.status,
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        out.header,
		Body:          io.NopCloser(bytes.NewReader(out.Bytes())),
		ContentLength: int64(out.Len()),
		Request:       r,
	}, nil
}

// ServeHTTP answers a request for any service and region, which it takes from
// the scope of the signature. The signature itself is not checked.
func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out, err := a.serve(r)
	if err != nil {
		panic(http.ErrAbortHandler) // net/http's way to drop the connection
	}
	maps.Copy(w.Header(), out.header)
	w.WriteHeader(out.status)
	_, _ = w.Write(out.Bytes()) // a caller that has gone is not the account's concern
}
