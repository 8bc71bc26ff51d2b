package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

var updateScripts = flag.Bool("update-scripts", false, "rewrite the files that scripts compare with cmp")

// TestMain puts this binary on PATH as lifeboat, for scripts and Go tests alike.
func TestMain(m *testing.M) {
	// These tests mostly wait, so few cores are no reason to run few at once. -parallel still wins.
	_ = flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0))))
	testscript.Main(m, map[string]func(){"lifeboat": main})
}

// TestScript runs testdata/script/*.txtar, each with an account of its own.
func TestScript(t *testing.T) { runScripts(t, "testdata/script") }

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

// scriptCommands are what scripts may use besides testscript's own.
var scriptCommands = map[string]scriptCommand{
	"exits": exitsCommand, "says": saysCommand, "narrow": narrowCommand,
	"json": jsonCommand, "jsonenv": jsonenvCommand,
	"sandbox": sandboxCommand, "neighbour": neighbourCommand, "cause": causeCommand, "healthy": healthyCommand, "roll-workers": rollWorkersCommand,
	"put": putCommand, "value": valueCommand, "load": loadCommand, "etcd-backup": etcdBackupCommand,
	"tag": tagCommand, "object": objectCommand, "snapshots": snapshotsCommand, "delete": deleteCommand,
	"deny": denyCommand, "fault": faultCommand, "credentials": credentialsCommand, "slow": slowCommand,
	"mark": markCommand, "unchanged": unchangedCommand, "calls": callsCommand, "etcd-bin": etcdBinCommand,
}

func runScripts(t *testing.T, dir string) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: dir, Cmds: scriptCommands, UpdateScripts: *updateScripts, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Values[worldKey{}] = &world{t: env.T().(testing.TB)}
			env.Vars = append(env.Vars, "AWS_EC2_METADATA_DISABLED=true", "TZ=UTC", "GOGC="+os.Getenv("GOGC"))
			return nil
		},
	})
}

// need fails the script unless a command has from least to most arguments.
func need(ts *testscript.TestScript, args []string, least, most int, usage string) {
	if len(args) < least || len(args) > most {
		ts.Fatalf("usage: %s", usage)
	}
}

// exitsCommand runs lifeboat, and holds it to what every command promises: the
// exit code, one error message or none, and with -o json one document.
func exitsCommand(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits CODE lifeboat ARG...")
	}
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	got := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		got = exit.ExitCode()
	}
	if got != want {
		ts.Fatalf("exit code %d, want %d", got, want)
	}
	stderr := "\n" + ts.ReadFile("stderr")
	if n := strings.Count(stderr, "\nError: "); n != min(want, 1) {
		ts.Fatalf("%d error messages with exit code %d", n, want)
	}
	if want != exitDone && !strings.Contains(stderr, "\nNext: ") {
		ts.Fatalf("the error gives no next step")
	}
	if at := slices.Index(args, "-o"); at > 0 && at+1 < len(args) && args[at+1] == outputJSON {
		checkDocument(ts, want)
	}
}

// saysCommand matches a pattern against text whose lines have been joined, so
// that it does not matter where they were wrapped.
func saysCommand(ts *testscript.TestScript, negated bool, args []string) {
	need(ts, args, 2, 2, "[!] says stdout|stderr|FILE PATTERN")
	pattern, err := regexp.Compile(args[1])
	ts.Check(err)
	if text := strings.Join(strings.Fields(ts.ReadFile(args[0])), " "); pattern.MatchString(text) == negated {
		ts.Fatalf("match of %#q is %t in: %s", args[1], negated, text)
	}
}

// narrowCommand checks that text fits 80 columns. A command to be copied, in
// backticks or indented by exactly four spaces, may be longer.
func narrowCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "narrow stdout|stderr|FILE")
	exempt := regexp.MustCompile("^    \\S|^ *(Next: +)?`.*`\\S*$|^\\d{4}-\\d\\d-\\d\\dT\\S+Z ")
	for line := range strings.SplitSeq(ts.ReadFile(args[0]), "\n") {
		if len([]rune(line)) > 80 && !exempt.MatchString(line) {
			ts.Fatalf("wider than 80 columns: %s", line)
		}
	}
}
