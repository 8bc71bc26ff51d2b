package metrics

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus/push"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/lifeboat/lifeboat/internal/wait"
)

// gateway is a Pushgateway and the group to push under.
type gateway struct {
	base     *url.URL
	job      string
	grouping map[string]string
}

// parseGateway takes the gateway's address, its /metrics page, or a push URL
// that goes on with /job/NAME and further labels.
func parseGateway(typed string) (*gateway, error) {
	base, err := parseURL(typed, "http")
	if err != nil {
		return nil, err
	}
	if base.RawQuery != "" {
		return nil, errors.New("has a query, which a Pushgateway does not take")
	}
	g := &gateway{base: base, job: "lifeboat", grouping: map[string]string{}}
	prefix, group, grouped := strings.Cut(strings.TrimRight(base.Path, "/"), "/metrics/job/")
	base.Path, base.RawPath, base.Fragment = strings.TrimSuffix(prefix, "/metrics"), "", ""
	if !grouped {
		return g, nil
	}
	words := strings.Split(group, "/")
	g.job, words = words[0], words[1:]
	for ; len(words) >= 2 && groupable(words[0]); words = words[2:] {
		g.grouping[words[0]] = words[1]
	}
	if len(words) > 0 || g.job == "" {
		return nil, errors.New("does not end in /metrics/job/NAME and pairs of /LABEL/VALUE with labels other than lifeboat's own")
	}
	return g, nil
}

func groupable(label string) bool {
	if slices.ContainsFunc(Table, func(metric Metric) bool { return metric.Label == label }) {
		return false
	}
	return label != "job" && label != ClusterLabel && label != CommandLabel && model.LegacyValidation.IsValidLabelName(label)
}

// push adds each run to a group of its own, and returns the first failure.
func (g *gateway) push(ctx context.Context, client *http.Client, runs []Run) error {
	// A redirect would turn the POST into a GET, which succeeds and stores nothing.
	direct := *client
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	// One push that fails does not end the others.
	return wait.Limited(ctx, 8, runs, func(_ context.Context, _ int, run Run) error {
		return deliver(ctx, g.pusher(caller{&direct}, run).AddContext)
	})
}

func (g *gateway) pusher(client push.HTTPDoer, run Run) *push.Pusher {
	// The library quotes its URL in errors, so it never sees the password.
	base := *g.base
	base.User = nil
	pusher := push.New(base.String(), g.job).Client(client).
		Format(expfmt.NewFormat(expfmt.TypeTextPlain)).
		Collector(collection(run.samples()))
	grouping := maps.Clone(g.grouping)
	maps.Copy(grouping, run.labels())
	for label, value := range grouping {
		pusher.Grouping(label, value)
	}
	if user := g.base.User; user != nil {
		password, _ := user.Password()
		pusher.BasicAuth(user.Username(), password)
	}
	return pusher
}
