package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/ui/parse"
)

const jobHelp = `By default there are two jobs:

  snapshot --keep-hourly 24 --keep-daily 14 --keep-weekly 8
  check      (hourly; with a longer --max-age if --every is 1d or 1w)

Flags after "--" add to the snapshot, or replace the default of the same name.
The check gets those that say where to report. With check, doctor or drill after
"--", that command is the only job. With --no-defaults, nothing is added.

Each job gets this cluster's --name, --state, --store and --region, and a
--timeout if it has none. It starts at a minute that follows from the cluster's
name, so that many clusters do not start at once.

A --heartbeat-url, and a --pushgateway with a password, stay out of the job's
command line. They go into a Secret, or into a private file in --dir.`

// jobOptions are the flags and arguments that a CronJob and a timer share.
type jobOptions struct {
	every      time.Duration
	noDefaults bool
	// metricsFile, if set, is where a job reports that names no other place.
	metricsFile string
}

func (o *jobOptions) register(cmd *cobra.Command) {
	cmd.Args = arguments("[COMMAND...]")
	cmd.Flags().Var(durationValue(&o.every, time.Hour), "every", "how often the job runs, such as 15m, 6h, 1d or 1w")
	cmd.Flags().BoolVar(&o.noDefaults, "no-defaults", false, `run only the command after "--", with no default flag and no check`)
}

// jobs returns the jobs that a command asks for. It calls nothing.
func (o jobOptions) jobs(ctx context.Context, app *app, command generate.Command) (jobs []generate.Job, err error) {
	schedule := generate.Schedule{
		Command: command, Every: o.every, NoDefaults: o.noDefaults,
		DefaultMetricsFile: o.metricsFile, Store: cmp.Or(app.store, app.state),
	}
	if schedule.Cluster, err = app.nameUnless(command.AllClusters); err != nil {
		return nil, err
	}
	if schedule.Where, err = app.jobFlags(ctx, schedule.Cluster); err != nil {
		return nil, err
	}
	if jobs, err = schedule.Jobs(); err == nil && schedule.ReadsData() && o.every > 0 {
		const month = 730 * time.Hour
		app.say("generate", "the job reads every member's data %d times a month. AWS bills about $0.006 for each GiB, "+
			"plus $0.045 through a NAT gateway or $0.09 to outside AWS; each run says how much it read", month/o.every)
	}
	return jobs, err
}

// parseJob holds a job's command line to the command's own rules, so that a mistake shows now and not at the first run.
func parseJob(args []string) (generate.Command, error) {
	switch {
	case len(args) == 0:
		args = []string{"snapshot"}
	case args[0] == "lifeboat":
		return parseJob(args[1:])
	case strings.HasPrefix(args[0], "-"):
		args = append([]string{"snapshot"}, args...)
	}
	cmd, _, _ := newRootCommand(newApp(io.Discard, io.Discard)).Find(args[:1])
	if cmd == nil || cmd.Flag("timeout") == nil || cmd.Flag("metrics-file") == nil {
		return generate.Command{}, failure.Usage("%q is not a command that can be scheduled", args[0]).
			Next(`Put snapshot, check, doctor or drill after "--", with each of its flags as a word of its own.`)
	}
	err := cmd.ParseFlags(args[1:])
	if err == nil {
		err = errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateFlagGroups(), unschedulable(cmd))
	}
	if err != nil {
		return generate.Command{}, failure.Usage("the job would not run: %w", err).Next("Run `%s --help`.", cmd.CommandPath())
	}
	value := func(name string) string { return flagText(cmd, name) }
	job := generate.Command{
		Args: args, AllClusters: value("all-clusters") == "true", Deep: value("deep") == "true", Exclude: value("exclude"),
		MetricsFile: value("metrics-file"), Pushgateway: value("pushgateway"), Heartbeat: value("heartbeat-url"),
		Report: value("report"), ArchiveTo: value("archive-to"), Archive: value("archive"),
	}
	job.Timeout, _ = parse.Duration(value("timeout"))           // It may have none.
	job.Recipients, _ = cmd.Flags().GetStringSlice("recipient") // Only snapshot has the flag.
	cmd.Flags().Visit(func(flag *pflag.Flag) { job.Given = append(job.Given, flag.Name) })
	return job, nil
}

func unschedulable(cmd *cobra.Command) error {
	for _, flag := range []string{"name", "state", "store", "region"} {
		if cmd.Flags().Changed(flag) {
			return fmt.Errorf(`--%s belongs before "--"`, flag)
		}
	}
	if flagText(cmd, "live") == "true" {
		return errors.New("a live drill takes the cluster down, and needs someone watching")
	}
	return nil
}

func flagText(cmd *cobra.Command, name string) string {
	if flag := cmd.Flag(name); flag != nil {
		return flag.Value.String()
	}
	return ""
}

// jobFlags returns the flags that point a job at the cluster. The region may be
// missing where the job can take it from the cluster spec.
func (a *app) jobFlags(ctx context.Context, cluster string) ([]string, error) {
	var flags []string
	if cluster != "" {
		flags = append(flags, "--name="+cluster)
	}
	for _, flag := range [][2]string{{"--state=", a.state}, {"--store=", a.store}} {
		if location, err := store.Parse(flag[1]); err == nil {
			flags = append(flags, flag[0]+location.String())
		} else if flag[1] != "" {
			return nil, err
		}
	}
	cfg, _ := a.loadConfig(ctx, a.region) // A configuration that cannot be read names no region.
	if a.store != "" {
		if _, err := store.ForCluster(cluster, a.state, a.store, cfg); err != nil {
			return nil, err
		}
	}
	if region, err := parse.Region(cmp.Or(a.region, cfg.Region)); err == nil {
		return append(flags, "--region="+region), nil
	}
	if cluster == "" || a.state == "" {
		return nil, failure.Usage("the job would not know its AWS region").Next("Pass --region, or set AWS_REGION.")
	}
	return flags, nil
}
