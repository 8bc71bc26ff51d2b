package main

import "github.com/rogpeppe/go-internal/testscript"

// etcdBackupCommand has etcd-manager make a backup, and keeps its name in a variable.
func etcdBackupCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "etcd-backup VARIABLE")
	name, err := clusterOf(ts).Backup(ts.Value(worldKey{}).(*world).t.Context())
	ts.Check(err)
	ts.Setenv(args[0], name)
}
