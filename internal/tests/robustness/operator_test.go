package robustness

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// command is something that a person or a cron runs.
type command string

const (
	cmdRestore      command = "restore"
	cmdAgain        command = "restore-again"
	cmdResume       command = "resume"
	cmdRollback     command = "rollback"
	cmdAbandon      command = "abandon"
	cmdRepair       command = "repair"
	cmdSnapshot     command = "snapshot"
	cmdLatest       command = "show-latest"
	cmdPruneSets    command = "prune"
	cmdPruneVolumes command = "volumes-prune"
)

// journalled reports whether a command makes its changes under the lock and a journal.
func (c command) journalled() bool {
	return c == cmdRestore || c == cmdAgain || c == cmdResume || c == cmdRollback || c == cmdAbandon || c == cmdRepair
}

func (w *world) execute(ctx context.Context, c command, target volumes.Cluster) error {
	switch c {
	case cmdSnapshot:
		_, err := snapshot.Take(ctx, target, snapshot.TakeOptions{})
		return err
	case cmdLatest:
		selection, err := snapshot.Select(ctx, target, snapshot.Latest, time.Time{})
		if err == nil {
			w.checkLatest(selection.Set)
		}
		return err
	case cmdPruneSets:
		plan, err := snapshot.PreparePruneWith(ctx, target, snapshot.Rules{Last: 1}, snapshot.PruneOptions{SkipValidation: true})
		if err == nil {
			_, err = plan.Execute(ctx)
		}
		return err
	case cmdPruneVolumes:
		plan, err := restore.PreparePrune(ctx, target, 0)
		if err == nil {
			_, err = plan.Execute(ctx)
		}
		return err
	}
	plan, err := w.prepare(ctx, c, target)
	if err == nil {
		_, err = plan.Execute(ctx)
	}
	return err
}

func (w *world) options(c command) restore.Options {
	options := restore.Options{
		Set: w.selector, Again: c == cmdAgain, Wait: 5 * time.Minute,
		Access: restore.Access{Kubeconfig: w.KubeconfigPath(), Dial: w.Dial},
	}
	if w.scenario.Disks && !w.scenario.Rebuild { // Workers make a rebuild the default, and these snapshots cannot be read.
		options.Rebuild = new(false)
	}
	return options
}

func (w *world) prepare(ctx context.Context, c command, target volumes.Cluster) (*restore.Plan, error) {
	options := w.options(c)
	switch c {
	case cmdResume:
		return restore.PrepareResume(ctx, target, options)
	case cmdAbandon:
		return restore.PrepareAbandon(ctx, target, options)
	case cmdRepair:
		return restore.PrepareRepair(ctx, target, repaired, options)
	case cmdRollback:
		return restore.PrepareRollback(ctx, target, "", options)
	}
	return restore.Prepare(ctx, target, options)
}

// goal is the state that a command must leave the cluster in.
type goal string

const (
	restored goal = "the set's data on new volumes"
	original goal = "the old data on the old volumes"
)

// expect returns what a command is for, given the last journal, and whether
// lifeboat is right to refuse it.
func expect(c command, last journalFile) (want goal, refused bool) {
	switch c {
	case cmdRollback:
		return original, last.ID == ""
	case cmdResume:
		if last.goesBack() {
			return original, last.Outcome == "discarded"
		}
		return restored, last.ID == ""
	}
	return restored, last.goesBack() && last.Outcome == ""
}

// attempt runs a command with every toss-up between volumes rigged against it.
func (w *world) attempt(c command, f fault) *process {
	want, _ := expect(c, w.state().journal)
	var wrong []string
	for id, v := range w.state().volumes {
		if w.belongs(v, want) != nil {
			wrong = append(wrong, id)
		}
	}
	w.Prefer(wrong...)
	return w.run(c, f)
}

// finish runs a command to its end as an operator would, and returns what the
// cluster must then hold. Only AWS's unkindness excuses a failure.
func (w *world) finish(c command) goal {
	for failures := 0; ; failures++ {
		last := w.state().journal
		want, refused := expect(c, last)
		p := w.attempt(c, fault{})
		switch rightly := refused && errors.Is(p.err, volumes.ErrRefused); {
		case p.err == nil, rightly && want == original, want == restored && w.namesMountedStray(p.err):
			return want
		case last.Outcome == "verified" && w.state().journal.ID == last.ID && w.namesFrozenWorkers(p.err):
			return want
		case failures < 4 && forgotten(p.err):
			w.attempt(cmdAbandon, fault{})
			c = cmdAgain
		case rightly && failures < 4:
			if last.ID != "" {
				w.finish(cmdRollback)
			}
			c = cmdRestore
		case !w.unkind() || failures >= 4 || !causedByAWS(p.err):
			w.add(errStuck, "%s: %v", p.key, p.err)
			return want
		default:
			if c == cmdAgain && w.state().journal.ID != last.ID || c == cmdResume && want == restored {
				c = cmdRestore
			}
			time.Sleep(w.staleness())
		}
	}
}

// namesFrozenWorkers reports whether a command failed for the workers that must be replaced after a run
// that is no rebuild. One that repeats a finished run only verifies, and so it should.
func (w *world) namesFrozenWorkers(err error) bool {
	return !w.scenario.Rebuild && errors.Is(err, volumes.ErrUnhealthy) && strings.Contains(err.Error(), "took etcd's revision backwards")
}

// forgotten reports whether a command was refused since the cluster has long served without the unfinished run.
func forgotten(err error) bool {
	return errors.Is(err, volumes.ErrRefused) && strings.Contains(err.Error(), "etcd serves without it")
}

// causedByAWS reports whether a command ran out of retries, or refused, as it
// may on a stale read, with nothing changed.
func causedByAWS(err error) bool {
	var call interface{ Operation() string }
	return errors.As(err, &call) || errors.Is(err, volumes.ErrRefused)
}
