package fakeaws

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/query"
)

// maxBody bounds a request, and so an S3 object.
const maxBody = 256 << 20

// request is a call on its way through the account.
type request struct {
	Call
	account *Account
	region  *Region
	service *service
	op      operation
	http    *http.Request
	body    []byte
	in      *query.Node
	out     *reply
	// asOf is the instant that a stale call sees; zero for the present.
	asOf time.Time
	// unlocked, if an operation sets it, finishes the call without the lock.
	unlocked func() error
}

// operation carries out an action under the account's lock.
type operation struct {
	run      func(*request) error
	mutating bool
}

func reads(run func(*request) error) operation   { return operation{run: run} }
func changes(run func(*request) error) operation { return operation{run: run, mutating: true} }

// decode works out who is asking for what. The request can carry an error
// reply even when decoding fails.
func (a *Account) decode(r *http.Request) (*request, error) {
	q := &request{account: a, http: r, out: newReply()}
	q.Time = time.Now()
	q.AccessKey, q.Region, q.Service = scope(r.Header.Get("Authorization"))
	q.service = services[q.Service]
	if err := q.readBody(); err != nil {
		return q, err
	}
	if q.service == nil {
		q.service = services["sts"]
		return q, errorf("InvalidAction", "The sandbox does not emulate the service %s.", q.Service)
	}
	if err := q.service.route(q); err != nil {
		return q, err
	}
	q.in, q.op = query.Nest(q.Params), q.service.operations[q.Action]
	if q.op.run == nil {
		return q, errorf("InvalidAction", "The sandbox does not emulate the action %s:%s.", q.Service, q.Action)
	}
	q.Mutating = q.op.mutating && !q.in.Bool("DryRun")
	return q, nil
}

func (q *request) readBody() (err error) {
	if q.http.Body == nil {
		return nil
	}
	defer q.http.Body.Close()
	if q.body, err = io.ReadAll(http.MaxBytesReader(nil, q.http.Body, maxBody)); err != nil {
		return fmt.Errorf("read the request: %w", err)
	}
	return nil
}

// scope reads Credential=KEY/DATE/REGION/SERVICE/aws4_request. Only S3 expects
// unsigned requests, so they go there.
func scope(authorization string) (accessKey, region, service string) {
	_, credential, _ := strings.Cut(authorization, "Credential=")
	credential, _, _ = strings.Cut(credential, "/aws4_request")
	parts := strings.Split(credential, "/")
	if n := len(parts); n >= 4 {
		return strings.Join(parts[:n-3], "/"), parts[n-2], parts[n-1]
	}
	return "", "", "s3"
}

// routeForm decodes a request in one of the query protocols.
func routeForm(q *request) error {
	err := q.parseParams(string(q.body))
	q.Action = q.Params["Action"]
	return err
}

func (q *request) parseParams(form string) (err error) {
	if q.Params, err = query.Parse(form); err != nil {
		return errorf("MalformedQueryString", "%v", err)
	}
	return nil
}

// number returns an integer parameter, or fallback if it is absent.
func (q *request) number(name string, fallback int32) (int32, error) {
	n, err := q.in.Int(name, fallback)
	if err != nil {
		return 0, errorf(q.service.invalid, "%v", err)
	}
	return n, nil
}

// bounded is number for a parameter that must lie from low to high if given.
func (q *request) bounded(name string, fallback, low, high int32) (int32, error) {
	n, err := q.number(name, fallback)
	if err == nil && q.in.Get(name) != nil && (n < low || n > high) {
		err = errorf(q.service.invalid, "Value (%d) for parameter %s is invalid. Expecting a value from %d to %d.", n, name, low, high)
	}
	return n, err
}

// dryRun returns the error that ends a dry run which has got this far.
func (q *request) dryRun() error {
	if q.Service == "ec2" && q.in.Bool("DryRun") {
		return errorf("DryRunOperation", "Request would have succeeded, but DryRun flag is set.")
	}
	return nil
}
