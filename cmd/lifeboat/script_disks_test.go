package main

import (
	"cmp"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["keep-disks"] = func(ts *testscript.TestScript, _ bool, _ []string) { clusterOf(ts).KeepDisks() }
	scriptCommands["claim"] = claimCommand
	scriptCommands["delete-namespace"] = deleteNamespaceCommand
	scriptCommands["delete-disk"] = deleteDiskCommand
	scriptCommands["disk"] = diskCommand
}

// claimCommand makes a claim, and keeps the id of its disk in a variable.
func claimCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 3, 3, "claim NAMESPACE NAME VARIABLE")
	id, err := clusterOf(ts).AddClaim(ts.Value(worldKey{}).(*world).t.Context(), args[0], args[1])
	ts.Check(err)
	ts.Setenv(args[2], id)
}

func deleteNamespaceCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "delete-namespace NAME")
	ts.Check(clusterOf(ts).DeleteNamespace(ts.Value(worldKey{}).(*world).t.Context(), args[0]))
}

// deleteDiskCommand deletes a disk behind Kubernetes' back, or one that is in the Recycle Bin for good.
func deleteDiskCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "delete-disk ID")
	if region := clusterOf(ts).EC2; !region.Volumes.Delete(args[0]) && !region.Bin.Delete(args[0]) {
		ts.Fatalf("there is no %s", args[0])
	}
}

func diskCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "disk ID available|in-use|binned|gone")
	region := clusterOf(ts).EC2
	v, _ := region.Volumes.Get(args[0])
	if _, binned := region.Bin.Get(args[0]); binned {
		v.State = "binned"
	}
	if got := cmp.Or(v.State, "gone"); got != args[1] {
		ts.Fatalf("%s is %s", args[0], got)
	}
}
