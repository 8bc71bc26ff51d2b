package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"filippo.io/age"
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
)

func init() {
	scriptCommands["keygen"] = keygenCommand
	scriptCommands["stop-masters"] = stopMastersCommand
	scriptCommands["delete-cluster"] = deleteClusterCommand
	scriptCommands["build-cluster"] = buildClusterCommand
	scriptCommands["download"] = downloadCommand
	scriptCommands["damage"] = damageCommand
	scriptCommands["vault"] = vaultCommand
	scriptCommands["fetched-once"] = fetchedOnceCommand
	scriptCommands["no-plain-key"] = noPlainKeyCommand
}

// keygenCommand writes a private key to a file, and puts its public key in a variable.
func keygenCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "keygen VARIABLE FILE")
	identity, err := age.GenerateX25519Identity()
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(identity.String()+"\n"), 0o600))
	ts.Setenv(args[0], identity.Recipient().String())
}

// stopMastersCommand scales the masters' groups to zero.
func stopMastersCommand(ts *testscript.TestScript, _ bool, _ []string) {
	c := clusterOf(ts)
	for _, g := range c.MasterGroups {
		c.EC2.Groups.Edit(g.Name, func(g *fakeaws.Group) { g.Min, g.Desired = 0, 0 })
	}
	ts.Check(c.Replace(ts.Value(worldKey{}).(*world).t.Context(), c.MasterGroups, nil))
}

// deleteClusterCommand is kops delete cluster and, unless told keep-sets, the loss of every snapshot and of lifeboat's store.
func deleteClusterCommand(ts *testscript.TestScript, _ bool, args []string) {
	w, c := ts.Value(worldKey{}).(*world), clusterOf(ts)
	ts.Check(c.KopsDelete(w.t.Context()))
	if slices.Contains(args, "keep-sets") {
		return
	}
	for _, s := range c.EC2.Snapshots.All() {
		c.EC2.Snapshots.Delete(s.ID)
	}
	for _, object := range c.Account.Objects(sandbox.Bucket, "") {
		c.Account.DeleteObject(sandbox.Bucket, object.Key)
	}
}

// buildClusterCommand is kops update cluster after delete-cluster.
func buildClusterCommand(ts *testscript.TestScript, _ bool, _ []string) {
	w := ts.Value(worldKey{}).(*world)
	ts.Check(w.cluster.KopsApply(w.t.Context(), false))
}

func downloadCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "download URL FILE")
	location, err := store.Parse(args[0])
	ts.Check(err)
	object, found := clusterOf(ts).Account.Object(location.Bucket, location.Path)
	if !found {
		ts.Fatalf("there is no %s", args[0])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), object.Body, 0o600))
}

// damageCommand cuts off a file's last byte, or changes the one in its middle.
func damageCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "damage cut|change FILE")
	body := []byte(ts.ReadFile(args[1]))
	if args[0] == "cut" {
		body = body[:len(body)-1]
	} else {
		body[len(body)/2] ^= 1
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), body, 0o600))
}

// vaultCommand counts the objects in the sandbox's bucket for archives.
func vaultCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "vault COUNT")
	if got := len(clusterOf(ts).Account.Objects(sandbox.Vault, "")); strconv.Itoa(got) != args[0] {
		ts.Fatalf("the vault has %d objects", got)
	}
}

// fetchedOnceCommand checks that since mark each snapshot that was read was opened once.
func fetchedOnceCommand(ts *testscript.TestScript, _ bool, _ []string) {
	fetches := map[string]int{}
	for _, call := range clusterOf(ts).Account.Calls() {
		if call.Action == "GetSnapshotBlock" && call.Params["BlockIndex"] == "0" { // It holds the superblock.
			fetches[call.Params["SnapshotId"]]++
		}
	}
	if len(fetches) == 0 {
		ts.Fatalf("no snapshot was read")
	}
	for id, n := range fetches {
		if n > 1 {
			ts.Fatalf("%s was fetched %d times", id, n)
		}
	}
}

// noPlainKeyCommand checks that no file of the script, temporary ones included, holds a keyset.
func noPlainKeyCommand(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(filepath.WalkDir(ts.Getenv("WORK"), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && slices.ContainsFunc([]string{"privateMaterial", "PRIVATE KEY"}, func(mark string) bool {
			return strings.Contains(ts.ReadFile(name), mark)
		}) {
			ts.Fatalf("%s holds a key", name)
		}
		return err
	}))
}
