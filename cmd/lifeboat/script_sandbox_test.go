package main

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/realtest"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

type worldKey struct{}

// world is one script's test and, once it has asked for one, its cluster.
type world struct {
	t       testing.TB
	cluster *sandboxtest.Cluster
}

// quickSandbox is for tests that run the binary: it has sockets, masters that
// stop at once, and no pause between two snapshots of a volume.
var quickSandbox = sandbox.Options{
	Loopback: true, AWS: fakeaws.Settings{SnapshotInterval: -1, ShutdownTime: -1}, Blocks: sandboxtest.ProtokubeBlocks,
}

func clusterOf(ts *testscript.TestScript) *sandboxtest.Cluster {
	w := ts.Value(worldKey{}).(*world)
	if w.cluster == nil {
		ts.Fatalf("the script has not run sandbox yet")
	}
	return w.cluster
}

// decodeArgument reads a struct from the JSON in args, if there is any.
func decodeArgument[T any](ts *testscript.TestScript, args []string) (value T) {
	if len(args) > 0 {
		decoder := json.NewDecoder(strings.NewReader(strings.Join(args, " ")))
		decoder.DisallowUnknownFields()
		ts.Check(decoder.Decode(&value))
	}
	return value
}

// sandboxCommand starts a cluster and points the environment at it:
// sandbox [-real] [SPEC], where SPEC is a sandbox.Spec in JSON.
func sandboxCommand(ts *testscript.TestScript, _ bool, args []string) {
	w, start := ts.Value(worldKey{}).(*world), sandboxtest.NewWith
	if len(args) > 0 && args[0] == "-real" {
		start, args = realtest.NewWith, args[1:]
	}
	w.cluster = start(w.t, quickSandbox, decodeArgument[sandbox.Spec](ts, args))
	for _, variable := range w.cluster.Variables(w.cluster.KubeconfigPath()) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

func neighbourCommand(ts *testscript.TestScript, _ bool, args []string) {
	clusterOf(ts).Neighbour(decodeArgument[sandbox.Spec](ts, args))
}

func causeCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "cause DISASTER")
	clusterOf(ts).MustCause(args[0])
}

func healthyCommand(ts *testscript.TestScript, _ bool, _ []string) { clusterOf(ts).MustBeHealthy() }

func putCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "put NAME VALUE")
	clusterOf(ts).MustPut(args[0], args[1])
}

func valueCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "value NAME VALUE, which is '' for none")
	if got := clusterOf(ts).MustGet(args[0]); got != args[1] {
		ts.Fatalf("%s is %q", args[0], got)
	}
}

func loadCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "load COUNT")
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	ts.Check(clusterOf(ts).Load(ts.Value(worldKey{}).(*world).t.Context(), count))
}

func rollWorkersCommand(ts *testscript.TestScript, _ bool, _ []string) {
	c := clusterOf(ts)
	ts.Check(c.Replace(ts.Value(worldKey{}).(*world).t.Context(), []sandbox.Group{c.WorkerGroup}, nil))
}
