package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

func init() {
	scriptCommands["every"] = everyCommand
	scriptCommands["foreign"] = foreignCommand
	scriptCommands["listen"] = listenCommand
	scriptCommands["spoil"] = spoilCommand
}

// everyCommand expects the same failure of each command that works on sets.
func everyCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "every CODE PATTERN")
	for _, line := range []string{
		"volumes", "snapshot", "list", "show latest", "pin latest", "prune --keep-last 1 --yes", "copy latest --to-region us-west-2", "check",
	} {
		ts.Logf("lifeboat %s", line)
		exitsCommand(ts, false, strings.Fields(args[0]+" lifeboat "+line+" -o json"))
		saysCommand(ts, false, []string{"stderr", args[1]})
		narrowCommand(ts, false, []string{"stderr"})
	}
}

// foreignCommand adds a snapshot that another tool took, and puts its id in a variable.
func foreignCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "foreign VARIABLE VOLUME")
	ts.Setenv(args[0], clusterOf(ts).EC2.Snapshots.Add(fakeaws.Snapshot{VolumeID: args[1]}).ID)
}

// spoilCommand has the snapshots taken from now on hold empty key files, or when negated no longer.
func spoilCommand(ts *testscript.TestScript, negated bool, _ []string) {
	c := clusterOf(ts)
	seen := map[string]bool{}
	for _, s := range c.EC2.Snapshots.All() {
		seen[s.ID] = true
	}
	c.Account.Configure(func(settings *fakeaws.Settings) {
		settings.After = func(call fakeaws.Call) error {
			if negated || call.Action != "CreateSnapshot" {
				return nil
			}
			for _, s := range c.EC2.Snapshots.All() {
				if !seen[s.ID] && s.VolumeID == call.Params["VolumeId"] {
					return c.Damage(s.ID, sandbox.EmptyKeys)
				}
			}
			return nil
		}
	})
}

// listenCommand starts a server that stands in for a Pushgateway and a heartbeat
// service. It puts its URL in a variable, and a line for each request in a file.
func listenCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "listen VARIABLE FILE")
	log, err := os.Create(ts.MkAbs(args[1]))
	ts.Check(err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(log, r.Method, r.URL.Path)
		if strings.Contains(r.URL.Path, "unknown") {
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	ts.Defer(func() {
		server.Close()
		log.Close()
	})
	ts.Setenv(args[0], server.URL)
}
