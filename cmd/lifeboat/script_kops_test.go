package main

import (
	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["kops"] = kopsCommand
	scriptCommands["edit-for-upgrade"] = func(ts *testscript.TestScript, _ bool, _ []string) { ts.Check(clusterOf(ts).EditForUpgrade()) }
	scriptCommands["apply-upgrade"] = func(ts *testscript.TestScript, _ bool, _ []string) {
		ts.Check(clusterOf(ts).ApplyUpgrade(ts.Value(worldKey{}).(*world).t.Context()))
	}
}

// kopsCommand is lifeboat-sandbox kops. A file needs its full path.
func kopsCommand(ts *testscript.TestScript, _ bool, args []string) {
	_, err := clusterOf(ts).Kops(ts.Value(worldKey{}).(*world).t.Context(), args...)
	ts.Check(err)
}
