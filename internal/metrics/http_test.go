package metrics_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/metrics"
)

// server answers in memory, and remembers what it was asked.
type server struct {
	answer func(n int, r *http.Request) (int, error)

	mu       sync.Mutex
	requests []*http.Request
	bodies   []string
}

func (s *server) client() *http.Client { return &http.Client{Transport: s} }

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	var body []byte
	if r.Body != nil {
		body, _ = io.ReadAll(r.Body)
	}
	s.mu.Lock()
	s.requests, s.bodies = append(s.requests, r), append(s.bodies, string(body))
	n := len(s.requests)
	s.mu.Unlock()
	status := http.StatusOK
	if s.answer != nil {
		var err error
		if status, err = s.answer(n, r); err != nil {
			return nil, err
		}
	}
	header := http.Header{"Location": {"/login"}}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(r.URL.String()))}, nil
}

// group returns a push URL with its labels in order.
func group(r *http.Request) string {
	base, labels, _ := strings.Cut(r.URL.String(), "/metrics/")
	var pairs []string
	for pair := range slices.Chunk(strings.Split(labels, "/"), 2) {
		pairs = append(pairs, strings.Join(pair, "="))
	}
	slices.Sort(pairs)
	return base + " " + strings.Join(pairs, ",")
}

func TestGatewayAddsEachRunToItsOwnGroup(t *testing.T) {
	var s server
	err := report(t, metrics.Targets{Pushgateway: "http://me:p%40ss@gateway.test:9091", Client: s.client()},
		good("a", "snapshot"), bad("b", "snapshot"), good("a", "check"), bad("", "snapshot"))
	if err != nil {
		t.Fatal(err)
	}
	var groups []string
	for i, r := range s.requests {
		groups = append(groups, group(r))
		if _, password, _ := r.BasicAuth(); r.Method != http.MethodPost || password != "p@ss" {
			t.Errorf("%s with password %q; only POST keeps what a failed run leaves out", r.Method, password)
		}
		if has := strings.Contains(s.bodies[i], metrics.LastSuccessTimestamp); has == strings.Contains(group(r), "cluster=b") {
			t.Errorf("%s got:\n%s", group(r), s.bodies[i])
		}
	}
	slices.Sort(groups)
	want := []string{
		"http://gateway.test:9091 cluster=a,command=check,job=lifeboat",
		"http://gateway.test:9091 cluster=a,command=snapshot,job=lifeboat",
		"http://gateway.test:9091 cluster=b,command=snapshot,job=lifeboat",
	}
	if !slices.Equal(groups, want) {
		t.Errorf("groups %q, want %q", groups, want)
	}
}

func TestGatewayAsTyped(t *testing.T) {
	for typed, want := range map[string]string{
		"gw.test:9091":                                "http://gw.test:9091 cluster=a,command=check,job=lifeboat",
		" \"HTTPS://gw.test//\"\r\n":                  "https://gw.test cluster=a,command=check,job=lifeboat",
		"http://gw.test/push/metrics/#":               "http://gw.test/push cluster=a,command=check,job=lifeboat",
		"gw.test/metrics/job/offsite/region/eu-west/": "http://gw.test cluster=a,command=check,job=offsite,region=eu-west",
	} {
		var s server
		if err := report(t, metrics.Targets{Pushgateway: typed, Client: s.client()}, good("a", "check")); err != nil {
			t.Fatal(err)
		}
		if got := group(s.requests[0]); got != want {
			t.Errorf("%q pushed to %q, want %q", typed, got, want)
		}
	}
}

func TestGatewayThatRedirectsHasNotStoredAnything(t *testing.T) {
	s := server{answer: func(n int, _ *http.Request) (int, error) {
		return []int{http.StatusFound, http.StatusOK}[n-1], nil
	}}
	err := report(t, metrics.Targets{Pushgateway: "me:SECRET@gw.test", Client: s.client()}, good("a", "check"))
	if err == nil || !strings.Contains(err.Error(), "302") || strings.Contains(err.Error(), "SECRET") {
		t.Errorf("got %v", err)
	}
}

func TestBadURLsAreRefusedWithoutBeingQuoted(t *testing.T) {
	all := []metrics.Targets{
		{Pushgateway: "gw.test/metrics/job/x/SECRET"}, {Pushgateway: "gw.test/metrics/job/x/cluster/SECRET"}, {Pushgateway: "gw.test?SECRET"},
	}
	for _, typed := range []string{"ftp://h.test/SECRET", "https:///SECRET", "https:/h.test/SECRET", "h.test/a SECRET", "https://me:SECRET/@h.test", "h.test/%SECRET"} {
		all = append(all, metrics.Targets{Heartbeat: typed}, metrics.Targets{Pushgateway: typed})
	}
	for _, targets := range all {
		if _, err := metrics.New(targets); !errors.Is(err, failure.ErrUsage) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%+v: %v", targets, err)
		}
	}
}

func TestHeartbeatOnlyWhenEveryRunSucceeded(t *testing.T) {
	var pings []string
	monitor := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		pings = append(pings, r.Method+" "+r.URL.String())
	}))
	defer monitor.Close()
	for _, runs := range [][]metrics.Run{nil, {bad("", "snapshot")}, {good("a", "snapshot"), bad("b", "snapshot")}, {good("a", "snapshot")}} {
		if err := report(t, metrics.Targets{Heartbeat: monitor.URL + "/ping/?k=v"}, runs...); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"GET /ping/?k=v"}; !slices.Equal(pings, want) {
		t.Errorf("pings %q, want %q", pings, want)
	}
}

func TestHeartbeatRetriesAndKeepsItsSecret(t *testing.T) {
	for name, c := range map[string]struct {
		answer   func(int, *http.Request) (int, error)
		requests int
		cause    string
	}{
		"recovers": {func(n int, _ *http.Request) (int, error) { return []int{503, 429, 204}[n-1], nil }, 3, ""},
		"unknown":  {func(int, *http.Request) (int, error) { return 404, nil }, 1, "404 Not Found"},
		"down":     {func(int, *http.Request) (int, error) { return 502, nil }, 4, "502"},
		"echoes":   {func(_ int, r *http.Request) (int, error) { return 0, fmt.Errorf("malformed %s", r.URL) }, 4, "no usable answer"},
		"hangs": {func(_ int, r *http.Request) (int, error) {
			<-r.Context().Done()
			return 0, r.Context().Err()
		}, 4, "no answer in time"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s, path, start := server{answer: c.answer}, fileWith(t, ""), time.Now()
				targets := metrics.Targets{Heartbeat: "SECRET:SECRET@monitor.test/SECRET?SECRET", File: path, Client: s.client()}
				err := report(t, targets, good("a.example.com", "snapshot"))
				if (err == nil) != (c.cause == "") || err != nil && (!strings.Contains(err.Error(), c.cause) || strings.Contains(err.Error(), "SECRET")) {
					t.Errorf("got %v, want %q", err, c.cause)
				}
				if len(s.requests) != c.requests || s.requests[0].URL.Scheme != "https" || time.Since(start) > 25*time.Second {
					t.Errorf("%d requests by %s in %v", len(s.requests), s.requests[0].URL.Scheme, time.Since(start))
				}
				written, _ := os.ReadFile(path)
				wantAll(t, string(written), lastSuccess)
			})
		})
	}
}
