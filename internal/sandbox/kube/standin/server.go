package standin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

// etcdTimeout is how long a request waits for etcd.
const etcdTimeout = 5 * time.Second

// Server is the API as one master, or the load balancer, serves it.
type Server struct {
	// Version is the Kubernetes version, such as 1.34.3.
	Version string
	// Store returns the member that this server uses for the named etcd cluster.
	Store func(ctx context.Context, etcd string) (engine.Store, error)
	// Endpoints returns the addresses of the masters whose API is up, and their port.
	Endpoints func() ([]string, int)
	// Reclaim is called after a deletion, to deal with the volumes of claims that are gone.
	Reclaim func(context.Context, engine.Store) error
	// Upstream, unless nil, is a real API server that answers everything but the endpoints.
	Upstream http.Handler
}

// Handler returns the HTTP handler. It must be served over TLS that verifies any client certificate given.
func (s Server) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /api/v1/namespaces/default/endpoints/kubernetes", s.api("main", s.endpoints))
	if s.Upstream != nil {
		mux.HandleFunc("/", s.relay)
		return authenticate(mux)
	}
	for _, path := range []string{"/readyz", "/healthz", "/livez"} {
		mux.HandleFunc("GET "+path, s.health)
	}
	mux.HandleFunc("GET /version", s.version)
	mux.Handle("GET /apis/karpenter.sh/v1/nodeclaims", s.api("main", listNodeClaims))
	serveDiscovery(mux)
	for _, kind := range kinds {
		s.serveKind(mux, kind)
	}
	return authenticate(mux)
}

// relay passes a request to the real API server if this server's own member answers.
func (s Server) relay(w http.ResponseWriter, r *http.Request) {
	if err := s.pingMain(r.Context()); err != nil {
		writeError(w, err)
		return
	}
	s.Upstream.ServeHTTP(w, r)
}

func (s Server) pingMain(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, etcdTimeout)
	defer cancel()
	store, err := s.Store(ctx, "main")
	if err != nil {
		return err
	}
	return Ping(ctx, store)
}

func authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.TLS == nil || len(r.TLS.VerifiedChains) == 0 {
			writeError(w, apierrors.NewUnauthorized("Unauthorized"))
			return
		}
		next.ServeHTTP(w, r)
	})
}

// storeHandler answers a request from a store, or returns an error having written nothing.
type storeHandler func(http.ResponseWriter, *http.Request, engine.Store) error

func (s Server) api(etcd string, handle storeHandler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), etcdTimeout)
		defer cancel()
		store, err := s.Store(ctx, etcd)
		if err == nil {
			err = handle(w, r.WithContext(ctx), store)
		}
		if err != nil {
			writeError(w, err)
		}
	})
}

func (s Server) health(w http.ResponseWriter, r *http.Request) {
	if s.pingMain(r.Context()) != nil {
		http.Error(w, fmt.Sprintf("[-]etcd failed: reason withheld\n%s check failed", r.URL.Path[1:]), http.StatusInternalServerError)
		return
	}
	_, _ = io.WriteString(w, "ok")
}

// Ping makes the linearizable read by which an API server judges its etcd.
func Ping(ctx context.Context, store engine.Store) error {
	_, _, err := store.List(ctx, "/registry/health")
	return err
}

func (s Server) version(w http.ResponseWriter, _ *http.Request) {
	major, rest, _ := strings.Cut(s.Version, ".")
	minor, _, _ := strings.Cut(rest, ".")
	writeJSON(w, http.StatusOK, version.Info{Major: major, Minor: minor, GitVersion: "v" + s.Version})
}

//nolint:staticcheck // Endpoints is deprecated, but is the one form that every Kubernetes version serves
func (s Server) endpoints(w http.ResponseWriter, r *http.Request, store engine.Store) error {
	if err := Ping(r.Context(), store); err != nil {
		return err
	}
	addresses, port := s.Endpoints()
	subset := corev1.EndpointSubset{Ports: []corev1.EndpointPort{{Name: "https", Port: int32(port), Protocol: corev1.ProtocolTCP}}}
	for _, address := range addresses {
		subset.Addresses = append(subset.Addresses, corev1.EndpointAddress{IP: address})
	}
	writeJSON(w, http.StatusOK, corev1.Endpoints{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Endpoints"},
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "kubernetes"},
		Subsets:    []corev1.EndpointSubset{subset},
	})
	return nil
}

func writeError(w http.ResponseWriter, err error) {
	var known *apierrors.StatusError
	if !errors.As(err, &known) {
		known = apierrors.NewInternalError(err)
	}
	status := known.Status()
	status.APIVersion, status.Kind = "v1", "Status"
	writeJSON(w, int(status.Code), status)
}

func writeJSON[T any](w http.ResponseWriter, code int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(body) // fails only when the client has gone
}
