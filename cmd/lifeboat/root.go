package main

import (
	"strings"

	"github.com/spf13/cobra"
)

func newRootCommand(app *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "lifeboat",
		Short: "Back up and restore the etcd volumes of a kops cluster on AWS",
		Long: `lifeboat backs up and restores the etcd volumes of a kops cluster on AWS.

A backup is a set: one EBS snapshot for each etcd member. Where a command takes
SET, give a set's id, its label, or "latest". Whatever deletes something or
causes downtime is only a preview until you add --yes.

Exit codes: 0 done; 1 failed; 2 bad usage; 3 refused, nothing changed; 4 another
run holds the lock; 5 a check found a problem; 130 interrupted.`,
		Example: `  export KOPS_CLUSTER_NAME=prod.example.com KOPS_STATE_STORE=s3://example-state
  lifeboat snapshot               # take a set
  lifeboat doctor                 # what is wrong, and would a restore help?
  lifeboat restore latest         # read the plan
  lifeboat restore latest --yes   # carry it out`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	addGroup(root, "Back up",
		newVolumesCommand(app),
		newSnapshotCommand(app),
		newListCommand(app),
		newShowCommand(app),
		newCheckCommand(app),
		newPinCommand(app),
		newUnpinCommand(app),
		newPruneCommand(app),
		newCopyCommand(app),
		newArchiveCommand(app),
		newAdoptCommand(app),
	)
	addGroup(root, "Recover",
		newDoctorCommand(app),
		newUndeleteCommand(app),
		newRevertCommand(app),
		newRestoreCommand(app),
		newImportCommand(app),
		newStatusCommand(app),
		newVerifyCommand(app),
		newRollbackCommand(app),
		newRepairCommand(app),
		newRecoverCommand(app),
	)
	addGroup(root, "Rehearse", newDrillCommand(app), newReportCommand(app))
	addGroup(root, "Look inside a set",
		newHistoryCommand(app),
		newLsCommand(app),
		newGetCommand(app),
		newDiffCommand(app),
		newExportCommand(app),
	)
	addGroup(root, "Set up",
		newGenerateCommand(app),
		newCompletionCommand(app),
		newVersionCommand(app),
	)
	app.register(root)
	addHelp(root)
	app.frame(root)
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	group := &cobra.Group{ID: strings.ToLower(title), Title: title + ":"}
	root.AddGroup(group)
	for _, cmd := range commands {
		cmd.GroupID = group.ID
		root.AddCommand(cmd)
	}
}

// frame gives cmd and all below it what every command needs: no arguments
// unless it asks for them, and tidy global flags before it runs.
func (a *app) frame(cmd *cobra.Command) {
	if cmd.Args == nil {
		cmd.Args = arguments()
	}
	if cmd.ValidArgsFunction == nil && cmd.ValidArgs == nil {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.settle(cmd); err != nil {
			return err
		}
		if run == nil {
			return a.withoutSubcommand(cmd)
		}
		a.started = true
		a.repeatFlags(cmd)
		a.startLogging()
		return run(cmd, args)
	}
	for _, child := range cmd.Commands() {
		a.frame(child)
	}
}
