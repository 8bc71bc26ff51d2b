package main

import (
	"fmt"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

func init() {
	scriptCommands["contents"] = contentsCommand
	scriptCommands["compact"] = compactCommand
	scriptCommands["remove-key"] = removeKeyCommand
	scriptCommands["encryption-config"] = encryptionConfigCommand
	scriptCommands["run-printed"] = runPrintedCommand
}

// runPrintedCommand runs the first command of a name that lifeboat printed, to stdout or else in a file, as exits does.
func runPrintedCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 3, "run-printed CODE COMMAND [FILE]")
	if len(args) == 2 {
		args = append(args, "stdout")
	}
	printed := regexp.MustCompile("lifeboat " + args[1] + " [^`\n]+").FindString(ts.ReadFile(args[2]))
	if printed == "" {
		ts.Fatalf("%s has no command %s", args[2], args[1])
	}
	ts.Logf("%s", printed)
	exitsCommand(ts, false, []string{args[0], "sh", "-c", printed})
}

// compactCommand discards the history of etcd main, as kube-apiserver does every few minutes.
func compactCommand(ts *testscript.TestScript, _ bool, _ []string) {
	ctx, c := ts.Value(worldKey{}).(*world).t.Context(), clusterOf(ts)
	ca := c.EtcdCA("main")
	client, err := clientv3.New(clientv3.Config{Endpoints: c.EtcdEndpoints()[:1], TLS: ca.TLS(ca.Client("test")), Logger: zap.NewNop()})
	ts.Check(err)
	defer client.Close()
	now, err := client.Get(ctx, "/")
	ts.Check(err)
	_, err = client.Compact(ctx, now.Header.Revision, clientv3.WithCompactPhysical())
	ts.Check(err)
}

// removeKeyCommand deletes a key of etcd main.
func removeKeyCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "remove-key KEY")
	ctx := ts.Value(worldKey{}).(*world).t.Context()
	store, err := clusterOf(ts).Store(ctx, "main")
	ts.Check(err)
	_, err = store.Apply(ctx, engine.Change{Key: args[0]})
	ts.Check(err)
}

// encryptionConfigCommand puts an EncryptionConfiguration in the state store.
func encryptionConfigCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "encryption-config FILE")
	clusterOf(ts).SetEncryptionConfig(ts.ReadFile(args[0]))
}

// contentsCommand prints the ConfigMaps, Secrets and Roles of a live namespace, which must exist unless it is negated.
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
