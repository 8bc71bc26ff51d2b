package sandbox

import (
	"context"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"net/netip"
	"os"
	"sync"
	"sync/atomic"
	"syscall"

	"google.golang.org/grpc/test/bufconn"
)

const anyPort = "127.0.0.1:0"

// network holds the sandbox's listeners: loopback sockets, or pipes in memory.
type network struct {
	loopback bool
	last     atomic.Uint32 // counts the addresses handed out

	mu        sync.Mutex
	listeners map[string]*listener
}

func newNetwork(loopback bool) *network {
	n := &network{loopback: loopback, listeners: map[string]*listener{}}
	if loopback { // sandboxes on one machine must not share addresses, whatever their seeds
		n.last.Store(rand.Uint32N(250 * 256 * 250))
	}
	return n
}

// newAddress returns an unused address in 127.0.0.0/8. Tools dial instances, so none may lead off the machine.
func (n *network) newAddress() string {
	i := n.last.Add(1)
	return netip.AddrFrom4([4]byte{127, byte(1 + i/250/256), byte(i / 250), byte(1 + i%250)}).String()
}

type listener struct {
	net.Listener
	dial   func(context.Context) (net.Conn, error)
	forget func()
}

func (l *listener) Close() error {
	l.forget()
	return l.Listener.Close()
}

// pipeListener accepts pipes that time out as sockets do. net/http interrupts a read after each request, and TLS
// takes bufconn's own timeout for the end of the connection.
type pipeListener struct{ net.Listener }

func (l pipeListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return pipeConn{conn}, err
}

type pipeConn struct{ net.Conn }

func (c pipeConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if os.IsTimeout(err) {
		err = os.ErrDeadlineExceeded
	}
	return n, err
}

func (n *network) listen(address string) (net.Listener, error) {
	l := &listener{}
	if n.loopback {
		socket, err := net.Listen("tcp", address)
		if err != nil {
			return nil, err
		}
		address = socket.Addr().String()
		l.Listener, l.dial = socket, func(ctx context.Context) (net.Conn, error) { return new(net.Dialer).DialContext(ctx, "tcp", address) }
	} else {
		pipe := bufconn.Listen(32 << 10)
		l.Listener, l.dial = pipeListener{pipe}, pipe.DialContext
	}
	l.forget = sync.OnceFunc(func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		delete(n.listeners, address)
	})
	n.mu.Lock()
	defer n.mu.Unlock()
	n.listeners[address] = l
	return l, nil
}

func (n *network) dial(ctx context.Context, address string) (net.Conn, error) {
	n.mu.Lock()
	l := n.listeners[address]
	n.mu.Unlock()
	if l == nil {
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: textAddr(address), Err: syscall.ECONNREFUSED}
	}
	return l.dial(ctx)
}

type textAddr string

func (textAddr) Network() string  { return "tcp" }
func (a textAddr) String() string { return string(a) }

// serveHTTP serves until the function it returns is called.
func serveHTTP(l net.Listener, handler http.Handler) (stop func()) {
	server := &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(l) }) // returns only once closed
	return func() {
		_ = server.Close()
		serving.Wait()
	}
}

// forward relays each connection to the address that target then returns, until the function it returns is
// called. Holding the port here keeps it stable while the process behind it comes and goes.
func forward(l net.Listener, target func(context.Context) string) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var relays sync.WaitGroup
	relays.Go(func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			relays.Go(func() { relay(ctx, client, target(ctx)) })
		}
	})
	return func() {
		cancel()
		_ = l.Close()
		relays.Wait()
	}
}

func relay(ctx context.Context, client net.Conn, address string) {
	defer client.Close()
	if address == "" {
		return
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	if err != nil {
		return
	}
	hangUp := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(ctx, hangUp)()
	var both sync.WaitGroup
	both.Go(func() { _, _ = io.Copy(server, client); hangUp() })
	both.Go(func() { _, _ = io.Copy(client, server); hangUp() })
	both.Wait()
}
