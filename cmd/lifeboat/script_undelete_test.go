package main

import (
	"fmt"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["contents"] = contentsCommand }

// contentsCommand prints the ConfigMaps and Secrets of a live namespace, which must exist unless it is negated.
func contentsCommand(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, args, 1, 1, "[!] contents NAMESPACE")
	lines, err := clusterOf(ts).Contents(ts.Value(worldKey{}).(*world).t.Context(), args[0])
	if (err != nil) != negated {
		ts.Fatalf("got %q, %v", lines, err)
	}
	for _, line := range lines {
		fmt.Fprintln(ts.Stdout(), line)
	}
}
