package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
)

// control is the server, in the process that ran up, that does the other commands' work. Its URL holds a secret
// and is in a file that only the user can read.
type control struct {
	server   http.Server
	stopping context.Context // ends when down is called
	stop     context.CancelFunc
	cleared  chan struct{}
}

// action is work that a command asks of the cluster, with the JSON types of its question and answer.
type action[In, Out any] struct {
	name string
	do   func(*sandbox.Cluster, context.Context, In) (Out, error)
}

type none struct{}

var downAction = action[none, none]{name: "down"}

func newControl() *control {
	c := &control{cleared: make(chan struct{})}
	c.stopping, c.stop = context.WithCancel(context.Background())
	return c
}

func (c *control) serve(h *home, cluster *sandbox.Cluster) error {
	mux, prefix := http.NewServeMux(), "/"+rand.Text()+"/"
	loadAction.serve(mux, prefix, cluster)
	putAction.serve(mux, prefix, cluster)
	getAction.serve(mux, prefix, cluster)
	lsAction.serve(mux, prefix, cluster)
	claimAction.serve(mux, prefix, cluster)
	unclaimAction.serve(mux, prefix, cluster)
	disasterAction.serve(mux, prefix, cluster)
	kopsAction.serve(mux, prefix, cluster)
	statusAction.serve(mux, prefix, cluster)
	mux.HandleFunc("POST "+prefix+downAction.name, func(w http.ResponseWriter, _ *http.Request) {
		c.stop()
		<-c.cleared
		_, _ = io.WriteString(w, "{}")
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	c.server.Handler, c.server.BaseContext = mux, func(net.Listener) context.Context { return c.stopping }
	go func() { _ = c.server.Serve(listener) }() // returns once finish has shut it down
	return h.write(controlFile, []byte("http://"+listener.Addr().String()+prefix))
}

func (c *control) finish() {
	c.stop()
	close(c.cleared)
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = c.server.Shutdown(ctx)
}

func (a action[In, Out]) serve(mux *http.ServeMux, prefix string, cluster *sandbox.Cluster) {
	mux.HandleFunc("POST "+prefix+a.name, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out Out
		err := json.NewDecoder(r.Body).Decode(&in)
		if err == nil {
			out, err = a.do(cluster, r.Context(), in)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusConflict)
			return
		}
		_ = json.NewEncoder(w).Encode(out) // fails only when the command has gone
	})
}

var errNotUp = errors.New("no sandbox is up")

// call has the sandbox in h perform the action.
func (a action[In, Out]) call(ctx context.Context, h *home, in In) (out Out, err error) {
	notUp := fmt.Errorf("%w in %s; run 'lifeboat-sandbox up', or name its directory with --dir", errNotUp, h.dir)
	url, err := os.ReadFile(h.path(controlFile))
	if err != nil || !bytes.HasPrefix(url, []byte("http://127.0.0.1:")) {
		return out, notUp
	}
	body, err := json.Marshal(in)
	if err != nil {
		return out, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(url)+a.name, bytes.NewReader(body))
	if err != nil {
		return out, notUp
	}
	response, err := new(http.Transport).RoundTrip(request)
	if err != nil {
		return out, notUp
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		return out, json.NewDecoder(response.Body).Decode(&out)
	case http.StatusConflict:
		message, _ := io.ReadAll(response.Body)
		return out, errors.New(strings.TrimSpace(string(message)))
	default:
		return out, notUp
	}
}
