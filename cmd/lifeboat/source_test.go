package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"os"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
	"go.etcd.io/bbolt"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
	"google.golang.org/protobuf/proto"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
)

func init() {
	scriptCommands["backup"] = backupCommand
	scriptCommands["raw"] = rawCommand
	scriptCommands["private"] = privateCommand
	scriptCommands["corrupt-alarm"] = corruptAlarmCommand
	scriptCommands["wipe"] = wipeCommand
}

// backupCommand stores a snapshot file as one of etcd-manager's backups of etcd main, and sets $BACKUP to its URL.
func backupCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "backup NAME FILE")
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write([]byte(ts.ReadFile(args[1])))
	ts.Check(errors.Join(err, w.Close()))
	c := clusterOf(ts)
	dir := c.Name + "/backups/etcd/main/" + args[0]
	c.Account.PutObject(sandbox.Bucket, dir+"/etcd.backup.gz", zipped.Bytes())
	c.Account.PutObject(sandbox.Bucket, dir+"/_etcd_backup.meta", []byte("{}"))
	ts.Setenv("BACKUP", "s3://"+sandbox.Bucket+"/"+dir)
}

// rawCommand writes a key of etcd main. Both arguments are unquoted as in Go.
func rawCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "raw KEY VALUE")
	ctx := ts.Value(worldKey{}).(*world).t.Context()
	store, err := clusterOf(ts).Store(ctx, "main")
	ts.Check(err)
	key, badKey := strconv.Unquote(`"` + args[0] + `"`)
	value, badValue := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(errors.Join(badKey, badValue))
	_, err = store.Apply(ctx, engine.Change{Key: key, Value: []byte(value)})
	ts.Check(err)
}

// privateCommand checks that only its owner can read a file, and that no scratch directory is left.
func privateCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "private FILE")
	info, err := os.Stat(ts.MkAbs(args[0]))
	ts.Check(err)
	if left, _ := os.ReadDir(ts.Getenv("TMPDIR")); info.Mode().Perm() != 0o600 || len(left) > 0 {
		ts.Fatalf("the mode is %v, and $TMPDIR holds %v", info.Mode(), left)
	}
}

// corruptAlarmCommand turns a snapshot file into a bare database with etcd's CORRUPT alarm.
func corruptAlarmCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "corrupt-alarm FILE")
	alarm, err := proto.Marshal(&pb.AlarmMember{MemberID: 7, Alarm: pb.AlarmType_CORRUPT})
	ts.Check(err)
	ts.Check(os.Truncate(ts.MkAbs(args[0]), int64(len(ts.ReadFile(args[0]))-sha256.Size)))
	db, err := bbolt.Open(ts.MkAbs(args[0]), 0o600, &bbolt.Options{NoSync: true})
	ts.Check(err)
	ts.Check(errors.Join(db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte("alarm")).Put(alarm, nil) }), db.Close()))
}

// wipeCommand removes every file from a snapshot.
func wipeCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "wipe SNAPSHOT")
	ts.Check(clusterOf(ts).Damage(args[0], func(files engine.Files) { clear(files) }))
}
