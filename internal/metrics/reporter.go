package metrics

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// reportTime bounds each destination, so that a dead one cannot hold up a cron.
const reportTime = 25 * time.Second

// Targets holds the flags' values as they were typed. Any may be empty.
type Targets struct {
	File        string
	Pushgateway string
	Heartbeat   string
	// Client, if set, sends the requests.
	Client *http.Client
}

// Reporter sends the outcome of runs to their targets.
type Reporter struct {
	file      string
	gateway   *gateway
	heartbeat *url.URL
	client    *http.Client
}

// New checks targets, and touches none of them. Its errors are usage errors. A
// directory that is missing is left for Report to find, since that is no reason
// to skip a backup.
func New(targets Targets) (*Reporter, error) {
	r := &Reporter{file: unwrap(targets.File), client: targets.Client}
	if r.client == nil {
		r.client = &http.Client{}
	}
	if info, err := os.Stat(r.file); strings.HasSuffix(r.file, "/") || err == nil && !info.Mode().IsRegular() {
		return nil, failure.Usage("--metrics-file %s is not a regular file", r.file).
			Next("Name a file in node_exporter's textfile directory, such as /var/lib/node_exporter/lifeboat.prom.")
	}
	var err error
	if typed := unwrap(targets.Pushgateway); typed != "" {
		if r.gateway, err = parseGateway(typed); err != nil {
			return nil, failure.Usage("--pushgateway %w", err).Next("Give the gateway's address, such as http://pushgateway:9091.")
		}
	}
	if typed := unwrap(targets.Heartbeat); typed != "" {
		if r.heartbeat, err = parseURL(typed, "https"); err != nil {
			return nil, failure.Usage("--heartbeat-url %w", err).Next("Give the whole URL that your monitor expects a GET on.")
		}
	}
	return r, nil
}

// unwrap removes the spaces and quotes that environment files leave on a value.
func unwrap(typed string) string {
	typed = strings.TrimSpace(typed)
	for _, quote := range []string{`"`, `'`} {
		if len(typed) >= 2 && strings.HasPrefix(typed, quote) && strings.HasSuffix(typed, quote) {
			return strings.TrimSpace(typed[1 : len(typed)-1])
		}
	}
	return typed
}

// Report records runs in the file and on the gateway, and pings the heartbeat
// if there are runs and all succeeded. A target that fails spares the others.
// Report goes on when ctx has ended, since an interrupted run is news too.
func (r *Reporter) Report(ctx context.Context, runs ...Run) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTime)
	defer cancel()
	named := lists.Filter(runs, func(run Run) bool { return run.Cluster != "" })
	succeeded := len(runs) > 0 && !slices.ContainsFunc(runs, func(run Run) bool { return !run.Success })
	var written, pushed, pinged error
	var sends []func()
	if r.file != "" && len(named) > 0 {
		sends = append(sends, func() { written = r.write(ctx, named) })
	}
	if r.gateway != nil {
		sends = append(sends, func() { pushed = r.push(ctx, named) })
	}
	if r.heartbeat != nil && succeeded {
		sends = append(sends, func() { pinged = r.ping(ctx) })
	}
	wait.Together(sends...)
	return errors.Join(written, pushed, pinged)
}

func (r *Reporter) write(ctx context.Context, runs []Run) error {
	switch err := writeFile(ctx, r.file, runs); {
	case errors.Is(err, errForeign):
		return failure.New("%s is left as it is: %w", r.file, err).
			Next("Give --metrics-file a file of its own, such as lifeboat.prom in the same directory.")
	case err != nil:
		return failure.New("cannot write metrics to %s: %w", r.file, err).
			Next("Check that the directory of --metrics-file exists and that this user may write to it.")
	}
	return nil
}

func (r *Reporter) push(ctx context.Context, runs []Run) error {
	if err := r.gateway.push(ctx, r.client, runs); err != nil {
		return failure.New("cannot push metrics to %s: %w", r.gateway.base.Host, err).
			Next("Check --pushgateway, and that the gateway can be reached from here.")
	}
	return nil
}

func (r *Reporter) ping(ctx context.Context) error {
	err := deliver(ctx, func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, r.heartbeat.String(), nil)
		if err != nil {
			return discreet(err)
		}
		response, err := caller{r.client}.Do(request)
		if err != nil {
			return err
		}
		return response.Body.Close()
	})
	if err != nil {
		return failure.New("cannot send the heartbeat to %s: %w", r.heartbeat.Host, err).
			Next("Check --heartbeat-url, and that its host can be reached from here.")
	}
	return nil
}
