package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
)

// scopeOptions are the flags that widen a command from one cluster to a region.
type scopeOptions struct {
	all     bool
	exclude []string
	// discover lists the clusters that --all-clusters means.
	discover func(context.Context, aws.Config) ([]string, error)
}

func (o *scopeOptions) register(cmd *cobra.Command, discover func(context.Context, aws.Config) ([]string, error)) {
	o.discover = discover
	cmd.Flags().BoolVar(&o.all, "all-clusters", false, "work on every kops cluster in the region")
	cmd.Flags().Var(listValue(&o.exclude, "NAME", parse.Cluster), "exclude", "leave this cluster out of --all-clusters; may be repeated")
	args := cmd.Args
	if args == nil {
		args = arguments()
	}
	cmd.Args = cobra.MatchAll(args, func(cmd *cobra.Command, _ []string) error {
		switch {
		case o.all && cmd.Flag("name").Changed:
			return errors.New("--all-clusters and --name contradict each other")
		case !o.all && len(o.exclude) > 0:
			return errors.New("--exclude needs --all-clusters")
		}
		return nil
	})
}

// inScope does job for the named cluster or for all, and returns the outcomes
// and their error. A failure to get that far is an outcome too, for the metrics.
func inScope[R any](ctx context.Context, app *app, scope scopeOptions, job scheduled.Job[R]) ([]scheduled.Outcome[R], error) {
	started, name := time.Now(), ""
	failed := func(err error) ([]scheduled.Outcome[R], error) {
		return []scheduled.Outcome[R]{{Cluster: name, Err: err, Started: started, Ended: time.Now()}}, err
	}
	if !scope.all {
		var err error
		if name, err = app.clusterName(); err != nil {
			return failed(err)
		}
	}
	cluster, err := app.connect(ctx, name)
	if err != nil {
		return failed(err)
	}
	cluster.AWS = cloud.Limit(cluster.AWS)
	if !scope.all {
		outcome := scheduled.OneCluster(ctx, cluster, job)
		return []scheduled.Outcome[R]{outcome}, outcome.Err
	}
	names, err := scope.names(ctx, app, cluster.AWS)
	if err != nil {
		return failed(err)
	}
	outcomes := scheduled.EachCluster(ctx, cluster, names, job)
	return outcomes, scheduled.ErrOf(outcomes)
}

func (o scopeOptions) names(ctx context.Context, app *app, cfg aws.Config) ([]string, error) {
	names, err := o.discover(ctx, cfg)
	if err != nil {
		return nil, err
	}
	for _, name := range o.exclude {
		if !slices.Contains(names, name) {
			app.warn("clusters", "--exclude %s names no cluster in %s", name, cfg.Region)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(o.exclude, name) })
	if len(names) == 0 {
		return nil, failure.Refused("there is no kops cluster to work on in %s", cfg.Region).
			Next("Check --region, --profile and --exclude.")
	}
	return names, nil
}

// clusterDocument is one cluster's part of the JSON of --all-clusters.
type clusterDocument[R any] struct {
	Cluster string      `json:"cluster"`
	Result  *R          `json:"result,omitempty"`
	Error   *ui.Problem `json:"error,omitempty"`
}

func (d clusterDocument[R]) ClusterName() string { return d.Cluster }

// showOutcomes shows the result for the named cluster, or those for all.
func showOutcomes[R any](ctx context.Context, app *app, scope scopeOptions, outcomes []scheduled.Outcome[R], render func(*ui.Printer, *R)) {
	var result any = outcomes[0].Result
	if scope.all && outcomes[0].Cluster != "" {
		clusters := make([]clusterDocument[R], len(outcomes))
		for i, outcome := range outcomes {
			clusters[i] = clusterDocument[R]{outcome.Cluster, outcome.Result, problemOf(ctx, outcome.Err)}
		}
		result = map[string][]clusterDocument[R]{"clusters": clusters}
	}
	app.show(result, func(out *ui.Printer) {
		defer func(typed text.Flags) { out.Flags = typed }(out.Flags)
		for _, outcome := range outcomes {
			if scope.all {
				out.Flags.Name = outcome.Cluster
			}
			if outcome.Result != nil {
				render(out, outcome.Result)
			}
		}
	})
}
