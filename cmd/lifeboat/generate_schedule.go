package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/atomicfile"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ops/generate"
	"github.com/lifeboat/lifeboat/internal/ui"
)

type generateCronJobOptions struct {
	jobOptions
	pod generate.Pod
}

func newGenerateCronJobCommand(app *app) *cobra.Command {
	var opts generateCronJobOptions
	cmd := &cobra.Command{
		Use:   "cronjob --image IMAGE [flags] [-- COMMAND...]",
		Short: "Write Kubernetes CronJobs that take and check backups",
		Long: `Write Kubernetes CronJobs that run lifeboat, and their service accounts. The
Pods meet the restricted Pod Security Standard. Alerts need a --pushgateway.

` + jobHelp,
		Example: `  lifeboat generate cronjob --image registry.example.com/lifeboat:v1 \
    --role-arn arn:aws:iam::111122223333:role/lifeboat-backup \
    -- --pushgateway pushgateway.monitoring:9091
  lifeboat generate cronjob --image registry.example.com/lifeboat:v1 \
    --every 1w -- drill --pushgateway pushgateway.monitoring:9091`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runGenerateCronJob(cmd.Context(), app, opts, args)
		},
	}
	opts.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&opts.pod.Image, "image", "", "the `IMAGE` that you built from lifeboat's Containerfile")
	flags.StringVarP(&opts.pod.Namespace, "namespace", "n", "kube-system", "the CronJob's `NAMESPACE`")
	flags.StringVar(&opts.pod.RoleARN, "role-arn", "",
		"`ARN` of an IAM role that trusts the service account (else the node's role or a Secret)")
	return cmd
}

func runGenerateCronJob(ctx context.Context, app *app, opts generateCronJobOptions, args []string) error {
	command, err := parseJob(args)
	if err != nil {
		return err
	}
	jobs, err := opts.jobs(ctx, app, command)
	if err != nil {
		return err
	}
	localState := slices.ContainsFunc(jobs[0].Args, func(arg string) bool { return strings.HasPrefix(arg, "--state=file:") })
	if len(jobs[0].Writes) > 0 || localState {
		return failure.Usage("the job uses a local file, which a Pod neither has nor keeps").
			Next("Give it s3:// stores, and --pushgateway in place of --metrics-file; or use `lifeboat generate systemd`.")
	}
	pod := generate.Pod{
		Image:     strings.TrimSpace(opts.pod.Image),
		Namespace: strings.TrimSpace(opts.pod.Namespace),
		RoleARN:   strings.TrimSpace(opts.pod.RoleARN),
	}
	files := make([]generate.File, len(jobs))
	for i, job := range jobs {
		if files[i], err = generate.CronJob(job, pod); err != nil {
			return err
		}
	}
	if !command.Reports() {
		app.warn("generate", "no alert can see this job until it has a Pushgateway: add `-- --pushgateway HOST:9091`, "+
			"or set LIFEBOAT_PUSHGATEWAY in each job's Secret")
	}
	app.showFiles(files...)
	return nil
}

type generateSystemdOptions struct {
	jobOptions
	binary, user, dir string
}

func newGenerateSystemdCommand(app *app) *cobra.Command {
	var opts generateSystemdOptions
	cmd := &cobra.Command{
		Use:   "systemd [flags] [-- COMMAND...]",
		Short: "Write systemd services and timers that take and check backups",
		Long: `Write hardened systemd services that run lifeboat, and their timers. Unless told
otherwise they write metrics to ` + generate.MetricsFile + `.

` + jobHelp,
		Example: `  lifeboat generate systemd --dir /etc/systemd/system
  lifeboat generate systemd --every 30m -- --copy-to us-west-2 --keep-daily 30`,
		RunE: func(cmd *cobra.Command, args []string) error {
			return runGenerateSystemd(cmd.Context(), app, opts, args)
		},
	}
	opts.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&opts.binary, "binary", "/usr/local/bin/lifeboat", "`PATH` of lifeboat on that machine")
	flags.StringVar(&opts.user, "user", "lifeboat", "the `USER` that the service runs as")
	flags.StringVar(&opts.dir, "dir", "", "write the files into `DIR`, instead of to stdout")
	_ = cmd.MarkFlagDirname("dir")
	return cmd
}

func runGenerateSystemd(ctx context.Context, app *app, opts generateSystemdOptions, args []string) error {
	opts.metricsFile = generate.MetricsFile
	command, err := parseJob(args)
	if err != nil {
		return err
	}
	jobs, err := opts.jobs(ctx, app, command)
	if err != nil {
		return err
	}
	var files []generate.File
	for _, job := range jobs {
		service := generate.Service{Binary: strings.TrimSpace(opts.binary), User: strings.TrimSpace(opts.user), Writable: job.Writes}
		if opts.dir != "" && len(job.Secrets) > 0 {
			if service.Dir, err = filepath.Abs(opts.dir); err != nil {
				return err
			}
		}
		units, err := generate.Systemd(job, service)
		if err != nil {
			return err
		}
		files = append(files, units...)
	}
	return app.deliverFiles(opts.dir, files...)
}

// deliverFiles shows files or, given a directory, saves them there. It replaces no file that differs.
func (a *app) deliverFiles(dir string, files ...generate.File) error {
	if dir == "" {
		a.showFiles(files...)
		return nil
	}
	for _, file := range files {
		name := filepath.Join(dir, file.Name)
		if old, err := os.ReadFile(name); !errors.Is(err, fs.ErrNotExist) && string(old) != file.Content {
			return failure.Refused("%s is there already, and may have been edited", name).Next("Move it away, or choose another --dir.")
		}
	}
	return a.saveFiles(dir, files)
}

func (a *app) saveFiles(dir string, files []generate.File) error {
	for _, file := range files {
		mode := fs.FileMode(0o644)
		if file.Private {
			mode = 0o600
		}
		if err := atomicfile.Write(filepath.Join(dir, file.Name), mode, []byte(file.Content)); err != nil {
			return failure.New("cannot write %s: %w", file.Name, err).Next("Check that --dir exists and that this user may write to it.")
		}
	}
	shown := slices.Clone(files)
	for i := range shown {
		if shown[i].Private {
			shown[i].Content = ""
		}
	}
	a.show(generated{shown}, func(out *ui.Printer) {
		for _, file := range files {
			out.Line("%s", filepath.Join(dir, file.Name))
		}
	})
	return nil
}
