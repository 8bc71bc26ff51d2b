package apiserver

import (
	"bytes"
	"context"
	"io"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
)

// Resource returns client-go's interface to a resource, with every verb but watch. Its errors
// match this package's, such as ErrNotFound. It does not repeat a request: that is for the caller.
func (c *Client) Resource(resource schema.GroupVersionResource) dynamic.NamespaceableResourceInterface {
	return c.dynamic.Resource(resource)
}

// connectDynamic must be called once the server is set.
func (c *Client) connectDynamic() error {
	config := dynamic.ConfigFor(&rest.Config{Host: c.server.String(), QPS: -1, UserAgent: "lifeboat"})
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, &http.Client{Transport: sender{c}})
	c.dynamic = dynamic.New(oneTry{client})
	return err
}

// oneTry keeps client-go from repeating a read for ten seconds at a master that is down.
type oneTry struct{ rest.Interface }

func (o oneTry) Get() *rest.Request { return o.Interface.Get().MaxRetries(0) }

// sender gives client-go's requests the credential, the time limit and the errors of all others.
type sender struct{ client *Client }

func (s sender) RoundTrip(request *http.Request) (*http.Response, error) {
	limit := requestLimit
	if request.Context().Value(briefKey{}) == nil {
		limit += admissionLimit
		request = request.Clone(request.Context())
		query := request.URL.Query()
		query.Set("timeout", admissionLimit.String())
		request.URL.RawQuery = query.Encode()
	}
	body, err := s.client.send(request, limit)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}

type briefKey struct{}

// briefly leaves a request no time for webhooks. Unlike a deadline, it does not count the time of a credential plugin.
func briefly(ctx context.Context) context.Context { return context.WithValue(ctx, briefKey{}, true) }
