package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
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

// scheduledJob is a job, and the local directories that it writes to.
type scheduledJob struct {
	generate.Job
	writes []string
	// reports is true if its command line says where its metrics go.
	reports bool
}

// jobs returns the jobs that the command line args asks for. It calls nothing.
func (o jobOptions) jobs(ctx context.Context, app *app, args []string) ([]scheduledJob, error) {
	cmd, args, err := parseJob(args)
	if err == nil && !o.noDefaults {
		cmd, args, err = parseJob(append(args, o.defaultFlags(cmd)...))
	}
	if err != nil {
		return nil, err
	}
	first, err := completeJob(ctx, app, cmd, args, o.every)
	if err != nil {
		return nil, err
	}
	warnAboutJob(app, cmd, o.every)
	if o.noDefaults || cmd.Name() != "snapshot" {
		return []scheduledJob{first}, nil
	}
	jobs := []scheduledJob{first}
	for _, line := range checksOf(cmd, o.every) {
		check, args, err := parseJob(line)
		if err != nil {
			return nil, err
		}
		job, err := completeJob(ctx, app, check, args, time.Hour)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// completeJob points the command line args, which cmd has parsed, at the cluster.
func completeJob(ctx context.Context, app *app, cmd *cobra.Command, args []string, every time.Duration) (job scheduledJob, err error) {
	job.Every = every
	job.Env = storeEnvironment()
	job.reports = reports(cmd)
	if job.Cluster, err = app.nameUnless(flagText(cmd, "all-clusters") == "true"); err != nil {
		return job, err
	}
	where, err := app.jobFlags(ctx, job.Cluster)
	if err != nil {
		return job, err
	}
	if job.Timeout, _ = parse.Duration(flagText(cmd, "timeout")); job.Timeout == 0 {
		job.Timeout = generate.Timeout(every)
		where = append(where, "--timeout="+text.Duration(job.Timeout))
	}
	if args, job.Secrets, err = takeSecrets(cmd, args); err != nil {
		return job, err
	}
	job.Args = slices.Concat(args[:1], where, args[1:])
	if job.writes, err = archiveDirs(cmd, args); err != nil {
		return job, err
	}
	for _, flag := range []string{"metrics-file", "report"} {
		if file := strings.TrimSpace(flagText(cmd, flag)); file != "" {
			job.writes = append(job.writes, path.Dir(file))
		}
	}
	if location, err := store.Parse(cmp.Or(app.store, app.state)); err == nil && location.Bucket == "" {
		job.writes = append(job.writes, location.Path)
	}
	return job, nil
}

// parseJob holds a job's command line to the command's own rules, so that a
// mistake shows now and not at the first run. It returns the line tidied.
func parseJob(args []string) (*cobra.Command, []string, error) {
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
		return nil, nil, failure.Usage("%q is not a command that can be scheduled", args[0]).
			Next(`Put snapshot, check, doctor or drill after "--", with each of its flags as a word of its own.`)
	}
	err := cmd.ParseFlags(args[1:])
	if err == nil {
		err = errors.Join(cmd.ValidateArgs(cmd.Flags().Args()), cmd.ValidateFlagGroups(), unschedulable(cmd))
	}
	if err != nil {
		return nil, nil, failure.Usage("the job would not run: %w", err).Next("Run `%s --help`.", cmd.CommandPath())
	}
	return cmd, args, nil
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
