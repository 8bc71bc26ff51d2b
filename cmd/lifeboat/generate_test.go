package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
)

const roleKey = "AKIDROLE"

func init() {
	scriptCommands["assume"] = assumeCommand
	scriptCommands["undenied"] = undeniedCommand
}

// assumeCommand has the rest of the script run under the policy in a file.
func assumeCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "assume FILE")
	ts.Check(clusterOf(ts).Account.SetPolicy(roleKey, []byte(ts.ReadFile(args[0]))))
	ts.Setenv("AWS_ACCESS_KEY_ID", roleKey)
}

// undeniedCommand fails if a call was denied since mark, which a command could
// hide behind a warning or a skipped check. Calls that match PATTERN may be.
func undeniedCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 0, 1, "undenied [PATTERN]")
	excused := regexp.MustCompile(append(args, "^$")[0])
	for _, call := range clusterOf(ts).Account.Calls() {
		what := call.Action + " " + call.Params["Key"] + " DryRun=" + call.Params["DryRun"]
		if (strings.HasPrefix(call.Error, "AccessDenied") || call.Error == "UnauthorizedOperation") && !excused.MatchString(what) {
			ts.Fatalf("denied: %s", what)
		}
	}
}

// runbookSections returns the shell blocks of the runbook's numbered sections.
func runbookSections(runbook string) (sections []string) {
	block := regexp.MustCompile("(?s)```sh\n(.*?\n)```")
	for _, section := range regexp.MustCompile(`\n## `).Split(runbook, 9)[:8] {
		var script string
		for _, match := range block.FindAllStringSubmatch(section, -1) {
			script += match[1]
		}
		sections = append(sections, script)
	}
	return sections
}

func TestRunbookCommandsRestoreAndGoBack(t *testing.T) {
	t.Parallel()
	c := sandboxtest.NewWith(t, quickSandbox, sandbox.Spec{Masters: 1, Workers: -1}) // A modelled disk cannot be rebuilt.
	c.MustPut("greeting", "before")
	newProcess(t, c.Env(), "snapshot").exits(0)
	c.MustPut("greeting", "after")
	sections := runbookSections(newProcess(t, c.Env(), "generate", "runbook").exits(0).stdout.String())
	policy := newProcess(t, c.Env(), "generate", "iam", "--role", "restore").exits(0).stdout.String()
	if err := c.Account.SetPolicy(roleKey, []byte(policy)); err != nil {
		t.Fatal(err)
	}
	// The runbook must name the cluster by itself.
	env := slices.DeleteFunc(c.Env(), func(v string) bool { return strings.HasPrefix(v, "KOPS_") || strings.HasPrefix(v, "AWS_REGION=") })
	paste := func(want string, blocks ...string) {
		t.Helper()
		shell := exec.CommandContext(t.Context(), "sh", "-exc", "kops() { :; }\nsh() { command sh -n \"$@\"; }\n"+sections[0]+strings.Join(blocks, ""))
		shell.Env, shell.Dir = append(env, "AWS_ACCESS_KEY_ID="+roleKey), t.TempDir()
		if out, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		if got := c.MustGet("greeting"); got != want {
			t.Fatalf("the cluster holds %q, want %q", got, want)
		}
	}
	paste("before", sections[1:6]...)
	paste("after", sections[6:]...)
	if left := c.EC2.Volumes.All(); len(left) != len(c.Volumes()) {
		t.Errorf("%d volumes are left, and %d are live", len(left), len(c.Volumes()))
	}
}
