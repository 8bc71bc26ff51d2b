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
Whatever deletes something or causes downtime is a preview until you add --yes.`,
		Example: `  export KOPS_CLUSTER_NAME=prod.example.com KOPS_STATE_STORE=s3://example-state
  lifeboat doctor     # the cluster is down, or an upgrade failed
  lifeboat history    # something was deleted or overwritten`,
		SilenceErrors:     true,
		SilenceUsage:      true,
		DisableAutoGenTag: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	addGroup(root, "Start here",
		newDoctorCommand(app),
		newRestoreCommand(app),
		newHistoryCommand(app),
		newUndeleteCommand(app),
		newRevertCommand(app),
		newSnapshotCommand(app),
	)
	addGroup(root, "Around a restore",
		newStatusCommand(app),
		newVerifyCommand(app),
		newRollbackCommand(app),
		newRepairCommand(app),
		newRecoverCommand(app),
		newImportCommand(app),
	)
	addGroup(root, "Keep backups",
		newListCommand(app),
		newShowCommand(app),
		newCheckCommand(app),
		newPinCommand(app),
		newUnpinCommand(app),
		newPruneCommand(app),
		newCopyCommand(app),
		newArchiveCommand(app),
		newAdoptCommand(app),
		newVolumesCommand(app),
	)
	addGroup(root, "Look inside a set",
		newLsCommand(app),
		newGetCommand(app),
		newDiffCommand(app),
		newExportCommand(app),
	)
	addGroup(root, "Set up and practise",
		newGenerateCommand(app),
		newDrillCommand(app),
		newReportCommand(app),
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
