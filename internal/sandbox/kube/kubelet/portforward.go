// Package kubelet serves the one request that tools make of a kubelet here: a port-forward.
package kubelet

import (
	"context"
	"io"
	"net"
	"net/http"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// PortForward serves a port-forward over SPDY until the client hangs up. target returns the address behind a port,
// or "" if nothing listens on it.
func PortForward(w http.ResponseWriter, r *http.Request, target func(ctx context.Context, port string) string) {
	if _, err := httpstream.Handshake(r, w, []string{"portforward.k8s.io"}); err != nil {
		return // Handshake has answered
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	session := spdy.NewResponseUpgrader().UpgradeResponse(w, r, func(stream httpstream.Stream, accepted <-chan struct{}) error {
		if stream.Headers().Get("streamType") == "data" {
			go func() {
				<-accepted
				relay(ctx, stream, target(ctx, stream.Headers().Get("port")))
			}()
		}
		return nil
	})
	if session != nil {
		defer session.Close()
		<-session.CloseChan()
	}
}

func relay(ctx context.Context, stream httpstream.Stream, address string) {
	defer stream.Close()
	if address == "" {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, stream)
		_ = server.Close()
	}()
	_, _ = io.Copy(stream, server)
}
