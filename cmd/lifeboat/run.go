package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/ui"
	"github.com/lifeboat/lifeboat/restore"
)

// runOptions are the flags of every command that stops and starts the masters.
type runOptions struct {
	skipChecks      []string
	leaveOutZones   []string
	fixControlFiles bool
	forceDetach     bool
	mastersPerGroup int32
	settle, wait    time.Duration
	access          accessOptions
}

func (o *runOptions) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&o.fixControlFiles, "fix-control-files", false, "write etcd-manager's missing marker, and move its queued commands aside")
	flags.StringSliceVar(&o.leaveOutZones, "leave-out-zone", nil,
		"make no volume in a `ZONE` that has failed, and do not wait for its masters")
	flags.Var(durationValue(&o.settle, restore.DefaultSettle), "settle",
		"activate the late members anyway this long after the first quorum has its volumes")
	o.registerShared(cmd)
}

// registerShared adds the flags that a repair has too.
func (o *runOptions) registerShared(cmd *cobra.Command) {
	flags := cmd.Flags()
	addSkipCheckFlag(cmd, &o.skipChecks, restore.CheckIDs())
	flags.BoolVar(&o.forceDetach, "force-detach", false, "force an old volume off a stuck master, at the risk of its filesystem")
	flags.Int32Var(&o.mastersPerGroup, "masters-per-group", 0, "give `N` masters to a group that is found at zero")
	flags.Var(durationValue(&o.wait, restore.DefaultWait), "wait", "how long the cluster may take to turn healthy")
	o.access.register(cmd)
}

func (o *runOptions) resolve(app *app) restore.Options {
	return restore.Options{
		SkipChecks: o.skipChecks, LeaveOutZones: o.leaveOutZones, FixControlFiles: o.fixControlFiles, ForceDetach: o.forceDetach,
		MastersPerGroup: o.mastersPerGroup,
		// To the library, zero means the default.
		Settle: max(o.settle, time.Nanosecond), Wait: max(o.wait, time.Nanosecond),
		Access: o.access.resolve(app),
	}
}

// carryOut shows a plan and, if yes, executes it.
func carryOut(ctx context.Context, app *app, plan *restore.Plan, yes bool) error {
	defer plan.Close()
	summary := plan.Summary()
	app.show(summary, func(out *ui.Printer) {
		printPlan(out, summary, plan.Err() != nil)
		if !yes && plan.Err() == nil {
			printPreviewEnd(out, summary)
		}
	})
	if !yes {
		return plan.Err()
	}
	result, err := plan.Execute(ctx)
	if result != nil {
		app.show(result, func(out *ui.Printer) { printResult(out, result, summary.State == restore.Verified) })
	}
	return err
}
