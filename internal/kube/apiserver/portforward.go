package apiserver

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strconv"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// Forward connects to a port of a pod in kube-system, as kubectl port-forward does.
func (c *Client) Forward(ctx context.Context, pod string, port int) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	upgraded, err := c.upgrade(ctx, "/api/v1/namespaces/kube-system/pods/"+pod+"/portforward")
	if err != nil {
		return nil, fmt.Errorf("no port-forward to pod %s: %w", pod, err)
	}
	defer context.AfterFunc(ctx, func() { _ = upgraded.Close() })()
	data, err := openStreams(upgraded, port)
	if err != nil {
		_ = upgraded.Close()
		return nil, fmt.Errorf("no port-forward to pod %s: %w", pod, err)
	}
	return layered{upgraded, data}, nil
}

// upgrade returns the connection of a request that the server has switched to SPDY.
func (c *Client) upgrade(ctx context.Context, path string) (net.Conn, error) {
	var conn net.Conn
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { conn = info.Conn }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.server.JoinPath(path).String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(httpstream.HeaderConnection, httpstream.HeaderUpgrade)
	request.Header.Set(httpstream.HeaderUpgrade, spdy.HeaderSpdy31)
	request.Header.Set(httpstream.HeaderProtocolVersion, "portforward.k8s.io")
	if err := c.authorize(ctx, request.Header); err != nil {
		return nil, err
	}
	response, err := c.transport.RoundTrip(request) // An upgraded body ends with its connection.
	if err != nil {
		return nil, c.explain(err)
	}
	if body, ok := response.Body.(io.ReadWriter); ok && response.StatusCode == http.StatusSwitchingProtocols {
		return layered{conn, body}, nil
	}
	defer response.Body.Close()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status alone is an answer
	return nil, c.explain(newStatusError(response.StatusCode, answer))
}

// openStreams returns the data stream. The kubelet connects only once it also has one for errors.
func openStreams(conn net.Conn, port int) (data httpstream.Stream, err error) {
	session, err := spdy.NewClientConnection(conn)
	if err != nil {
		return nil, err
	}
	open := func(kind string) (httpstream.Stream, error) {
		return session.CreateStream(http.Header{"Streamtype": {kind}, "Port": {strconv.Itoa(port)}, "Requestid": {"0"}})
	}
	complaints, err := open("error")
	if err != nil {
		return nil, err
	}
	go func() { _, _ = io.Copy(io.Discard, complaints) }() // an unread stream would block the other
	return open("data")
}

// layered is a stream that has a connection to itself.
type layered struct {
	net.Conn
	stream io.ReadWriter
}

func (l layered) Read(p []byte) (int, error)  { return l.stream.Read(p) }
func (l layered) Write(p []byte) (int, error) { return l.stream.Write(p) }
