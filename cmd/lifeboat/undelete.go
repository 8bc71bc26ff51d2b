package main

import (
	"github.com/spf13/cobra"
)

func newUndeleteCommand(app *app) *cobra.Command {
	var opts undoOptions
	cmd := &cobra.Command{
		Use:   "undelete [SET] [KIND [NAME...]] -n NAMESPACE|-A",
		Short: "Bring deleted objects back, with no downtime",
		Long: `Bring back the objects of the last burst of deletions, and whatever went with
them, each as it was before the burst began. Earlier deletions are listed and
left, unless --since or a name asks for them. Without SET it takes a set first,
whose log holds the deletions. Without --yes it shows a preview.

Where it can reach etcd, it puts back the objects themselves, with their UIDs,
status, owners and field managers, and can call off a deletion that is under
way. That passes neither admission nor the audit log, and may pause
kube-controller-manager for 15 seconds. Otherwise it creates new objects through
the API, and holds back those that would run again. Either way, a claim's
deleted disk comes out of the Recycle Bin.

It replaces no other object, so it is safe to run again. It exits 1 if something
did not come back, and refuses a source from another cluster.

` + sourceHelp,
		Example: `  lifeboat undelete -n shop
  lifeboat undelete -n shop --yes
  lifeboat undelete secret db -n shop --yes
  lifeboat undelete -A --since "1h ago"`,
		Args:              arguments("[SET]", "[KIND]", "[NAME...]"),
		ValidArgsFunction: app.completeSets(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return opts.run(cmd.Context(), app, args, nil, printUndelete)
		},
	}
	opts.register(cmd, `bring back all that was deleted since this time, such as "30m ago"`, "bring the objects back")
	return cmd
}
