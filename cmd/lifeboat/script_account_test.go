package main

import (
	"path"
	"strconv"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// tagCommand sets a tag of a volume or a snapshot, or with no value removes it.
func tagCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 3, "tag ID KEY [VALUE]")
	edit := func(tags fakeaws.Tags) {
		if delete(tags, args[1]); len(args) == 3 {
			tags[args[1]] = args[2]
		}
	}
	region := clusterOf(ts).EC2
	if !region.Volumes.Edit(args[0], func(v *fakeaws.Volume) { edit(v.Tags) }) &&
		!region.Snapshots.Edit(args[0], func(s *fakeaws.Snapshot) { edit(s.Tags) }) {
		ts.Fatalf("there is no %s", args[0])
	}
}

// deleteCommand deletes a snapshot or an object of the state store behind lifeboat's back.
func deleteCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "delete SNAPSHOT|KEY")
	c := clusterOf(ts)
	_, isSnapshot := c.EC2.Snapshots.Get(args[0])
	if _, isObject := c.Account.Object(sandbox.Bucket, args[0]); !isSnapshot && !isObject {
		ts.Fatalf("there is no %s", args[0])
	}
	c.EC2.Snapshots.Delete(args[0])
	c.Account.DeleteObject(sandbox.Bucket, args[0])
}

// objectCommand checks that the state store has an object or, given a file, writes it.
func objectCommand(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, args, 1, 2, "[!] object KEY [FILE]")
	account := clusterOf(ts).Account
	if len(args) == 2 {
		account.PutObject(sandbox.Bucket, args[0], []byte(ts.ReadFile(args[1])))
	}
	if _, exists := account.Object(sandbox.Bucket, args[0]); exists == negated {
		ts.Fatalf("existence of %s is %t", args[0], exists)
	}
}

func snapshotsCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 2, "snapshots COUNT [REGION]")
	region := append(args[1:], sandbox.Region)[0]
	if got := len(clusterOf(ts).Account.Region(region).Snapshots.All()); strconv.Itoa(got) != args[0] {
		ts.Fatalf("%s has %d snapshots", region, got)
	}
}

// denyCommand denies actions such as ec2:CreateVolume, or with none lifts the denial.
func denyCommand(ts *testscript.TestScript, _ bool, args []string) {
	clusterOf(ts).Account.Deny("", args...)
}

// faultCommand injects an amazon.Fault given in JSON, or with none clears the faults.
func faultCommand(ts *testscript.TestScript, _ bool, args []string) {
	if account := clusterOf(ts).Account; len(args) == 0 {
		account.ClearFaults()
	} else {
		account.Inject(decodeArgument[fakeaws.Fault](ts, args))
	}
}

func credentialsCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "credentials valid|expired|invalid")
	state, known := map[string]fakeaws.KeyState{"valid": fakeaws.KeyValid, "expired": fakeaws.KeyExpired, "invalid": fakeaws.KeyInvalid}[args[0]]
	if !known {
		ts.Fatalf("credentials cannot be %s", args[0])
	}
	clusterOf(ts).Account.SetKeyState(sandbox.AccessKey, state)
}

// slowCommand sets how long new snapshots stay pending.
func slowCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "slow DURATION")
	d, err := time.ParseDuration(args[0])
	ts.Check(err)
	clusterOf(ts).Account.Configure(func(s *fakeaws.Settings) { s.SnapshotTime = d })
}

// markCommand forgets the calls so far.
func markCommand(ts *testscript.TestScript, _ bool, _ []string) { clusterOf(ts).Account.ClearCalls() }

// unchangedCommand checks that no changing call was even tried since mark.
func unchangedCommand(ts *testscript.TestScript, _ bool, _ []string) {
	for _, call := range clusterOf(ts).Account.Calls() {
		if call.Mutating {
			ts.Fatalf("a changing call was made: %s %v", call.Action, call.Params)
		}
	}
}

// callsCommand counts the calls since mark, dry runs aside, whose action matches a pattern with *.
func callsCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "calls ACTION COUNT")
	got := 0
	for _, call := range clusterOf(ts).Account.Calls() {
		if match, _ := path.Match(args[0], call.Action); match && call.Params["DryRun"] != "true" {
			got++
		}
	}
	if strconv.Itoa(got) != args[1] {
		ts.Fatalf("%d calls of %s", got, args[0])
	}
}
