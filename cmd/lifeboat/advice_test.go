package main

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/sandboxtest"
	quote "github.com/lifeboat/lifeboat/internal/text"
)

// operator runs command lines in this process, against a modelled cluster on a simulated clock.
type operator struct {
	*sandboxtest.Cluster
	t *testing.T
	// written is the value that was last put into the cluster.
	written string
	// mayLose is set once a plan has named a loss.
	mayLose bool
	log     strings.Builder
}

func operate(t *testing.T, spec sandbox.Spec, test func(*operator)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		o := &operator{Cluster: sandboxtest.New(t, spec), t: t}
		defer func() {
			if t.Failed() {
				t.Log(&o.log)
			}
		}()
		o.write("in the set")
		o.succeed("lifeboat snapshot --deep=false")
		time.Sleep(time.Minute)
		o.write("after the set")
		test(o)
	})
}

func (o *operator) write(value string) {
	o.MustPut("data", value)
	o.written = value
}

// print returns a command's exit code, and all that it printed.
func (o *operator) print(ctx context.Context, args []string) (int, string) {
	var printed transcript
	app := newApp(&printed, &printed)
	config := o.Config()
	app.aws, app.dial = &config, o.Dial
	root := newRootCommand(app)
	root.SetArgs(args)
	return app.finish(ctx, root.ExecuteContext(ctx)), printed.String()
}

// withCluster returns the arguments of a line, and the flags that lead to the cluster.
func (o *operator) withCluster(line string) []string {
	return append(strings.Fields(line)[1:], "--name", o.Name, "--state", sandbox.StateStore, "--kubeconfig", o.KubeconfigPath())
}

// run returns a command's exit code, and what it printed apart from its progress, on one line.
func (o *operator) run(ctx context.Context, line string) (int, string) {
	code, text := o.print(ctx, o.withCluster(line))
	text = progressLine.ReplaceAllString(text, "")
	for _, flag := range []string{"--name " + o.Name, "--state " + sandbox.StateStore, "--kubeconfig " + quote.Quote(o.KubeconfigPath())} {
		text = strings.ReplaceAll(text, " "+flag, "") // Every line that is run gets them.
	}
	fmt.Fprintf(&o.log, "\n$ %s\n%sexit %d\n", line, text, code)
	return code, strings.Join(strings.Fields(text), " ")
}

func (o *operator) succeed(line string) {
	o.t.Helper()
	if code, _ := o.run(o.t.Context(), line); code != exitDone {
		o.t.Fatalf("%s exits %d", line, code)
	}
}

// interrupt presses Ctrl-C once a command has journalled that it begins a step.
func (o *operator) interrupt(line, step string) string {
	o.t.Helper()
	ctx, cancel := context.WithCancel(o.t.Context())
	defer cancel()
	o.Account.Configure(func(settings *fakeaws.Settings) {
		settings.After = func(call fakeaws.Call) error {
			if key := call.Params["Key"]; call.Mutating && strings.Contains(key, "/journals/") {
				if journal, _ := o.Account.Object(sandbox.Bucket, key); strings.Contains(string(journal.Body), `"step": "`+step+`"`) {
					cancel()
				}
			}
			return nil
		}
	})
	code, text := o.run(ctx, line)
	if code == exitDone {
		o.t.Fatalf("%s was not interrupted in %s", line, step)
	}
	o.Account.Configure(func(settings *fakeaws.Settings) { settings.After = nil })
	return text
}

var (
	progressLine = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT\S+Z .*\n`)
	// advised matches a command that may change something, and the rest of its sentence.
	advised    = regexp.MustCompile("`(lifeboat (?:restore |rollback|repair |volumes prune|verify )[^`]*)`([^`]*?(?:\\.(?: |$)|$))?")
	namesLoss  = regexp.MustCompile(`(?i)loses:? everything written`)
	namesPause = regexp.MustCompile(`stops the masters`)
)

// hint is a printed command, and what was said of it.
type hint struct{ command, said string }

func hintsIn(text string) []hint {
	var hints []hint
	for _, match := range advised.FindAllStringSubmatch(text, -1) {
		if !slices.ContainsFunc(strings.Fields(match[1]), placeholder.MatchString) {
			hints = append(hints, hint{match[1], match[2]})
		}
	}
	return hints
}

// ask returns the hints of every command that gives advice and changes nothing.
func (o *operator) ask() []hint {
	var hints []hint
	for _, line := range []string{"lifeboat doctor", "lifeboat status", "lifeboat volumes prune", "lifeboat restore latest", "lifeboat rollback"} {
		_, text := o.run(o.t.Context(), line)
		hints = append(hints, hintsIn(text)...)
	}
	return hints
}

// follow runs a hint, adds --yes to a preview, and after a refusal takes the first
// way on. It returns all that the operator had been told before a change.
func (o *operator) follow(h hint) (told string) {
	for range 4 {
		code, text := o.run(o.t.Context(), h.command)
		next := hintsIn(text)
		switch {
		case code == exitUsage:
			o.t.Errorf("%s is bad usage", h.command)
			return h.said
		case code == exitDone && strings.Contains(text, "Add --yes"):
			h = hint{h.command + " --yes", text}
		case code == exitRefused && len(next) > 0:
			h = next[0]
		default:
			return h.said
		}
	}
	o.t.Error("the advice goes round in circles")
	return h.said
}

// machines describes the masters and the volumes' tags.
func (o *operator) machines() (masters, volumes string) {
	for _, group := range o.MasterGroups {
		for _, instance := range o.Instances(group) {
			masters += instance.ID + " "
		}
	}
	for _, v := range o.Volumes() {
		volumes += fmt.Sprintln(v.ID, v.Tags)
	}
	return masters, volumes
}

// situation sets a cluster up, and returns what was printed on the way.
type situation func(*operator) string

// followEveryHint gives each distinct hint a cluster of its own. mustRecover
// says that a cluster which is left broken is not good enough.
func followEveryHint(t *testing.T, spec sandbox.Spec, setUp situation, mustRecover bool) {
	for i, count := 0, 1; i < count; i++ {
		operate(t, spec, func(o *operator) {
			hints := hintsIn(setUp(o))
			hints = append(hints, o.ask()...)
			var commands []string
			for _, h := range hints {
				if !slices.Contains(commands, h.command) {
					commands = append(commands, h.command)
				}
			}
			if count = len(commands); count == 0 {
				if mustRecover {
					o.t.Error("nothing says what to run")
				}
				return
			}
			o.judge(slices.DeleteFunc(hints, func(h hint) bool { return h.command != commands[i] }), mustRecover)
		})
	}
}

// judge follows one command. It was printed once or more, and each time must have named its cost.
func (o *operator) judge(hints []hint, mustRecover bool) {
	served := o.Healthy(o.t.Context()) == nil
	masters, volumes := o.machines()
	told := o.follow(hints[0])
	mastersNow, volumesNow := o.machines()
	if mastersNow == masters && volumesNow == volumes && !served && !mustRecover {
		return
	}
	o.MustBeHealthy()
	texts := []string{told}
	if told == hints[0].said {
		for _, h := range hints[1:] {
			texts = append(texts, h.said)
		}
	}
	for _, text := range texts {
		if got := o.MustGet("data"); got != o.written && !namesLoss.MatchString(text) {
			o.t.Errorf("%s lost %q for %q, and the text was: %s", hints[0].command, o.written, got, text)
		}
		if served && mastersNow != masters && !namesPause.MatchString(text) {
			o.t.Errorf("%s stopped masters that served, and the text was: %s", hints[0].command, text)
		}
	}
	if _, status := o.run(o.t.Context(), "lifeboat status"); strings.Contains(status, "unfinished") {
		o.t.Errorf("after %s a run is unfinished", hints[0].command)
	}
}

// Whatever any command prints is safe to follow. TestPrintedCommandsCureEachDisaster demands recovery.
func TestAdviceAfterADisasterNamesItsCost(t *testing.T) {
	for _, disaster := range sandbox.Disasters() {
		t.Run(disaster.Name, func(t *testing.T) {
			spec, restores := sandbox.Spec{}, slices.Contains(needRestore, disaster.Name)
			if restores {
				spec.Workers = -1 // modelled snapshots cannot be rebuilt from
			}
			followEveryHint(t, spec, func(o *operator) string {
				o.MustCause(disaster.Name)
				if disaster.Name == "keys-deleted" {
					o.written = ""
				}
				return ""
			}, restores)
		})
	}
}

// needRestore are the disasters after which each printed restore must recover the cluster by itself.
var needRestore = []string{"quorum-lost", "blank-volumes", "mixed-volumes", "terraform-recreated"}

func TestAdviceAfterAnInterruptedRunCanBeFollowed(t *testing.T) {
	const restore, rollback = "lifeboat restore latest --yes", "lifeboat rollback --yes"
	situations := map[string]situation{
		"restore, forgotten before the downtime": func(o *operator) string {
			o.interrupt(restore, "stage")
			time.Sleep(2 * time.Hour)
			o.succeed("lifeboat snapshot --deep=false")
			o.write("after the next set")
			return ""
		},
		"restore, forgotten before the scale-down": func(o *operator) string {
			o.interrupt(restore, "stop")
			time.Sleep(2 * time.Hour)
			o.write("much later")
			return ""
		},
		"restore, and another from another store": func(o *operator) string {
			o.interrupt(restore, "release")
			o.succeed(restore + " --skip-check store --masters-per-group 1 --store s3://" + sandbox.Bucket + "/elsewhere")
			o.write("after the other restore")
			return ""
		},
		"restore, and its journal lost": func(o *operator) string {
			o.interrupt(restore, "release")
			o.Account.DeleteObject(sandbox.Bucket, "lifeboat/"+o.Name+"/journals/000001.json")
			_, text := o.run(o.t.Context(), "lifeboat restore --resume --yes")
			return text
		},
		"restore of a cluster on blank volumes": func(o *operator) string {
			o.MustCause("blank-volumes")
			return o.interrupt(restore, "release")
		},
	}
	for _, step := range []string{"stage", "stop", "release", "join", "verify"} {
		// Once the masters are started again, the command that was interrupted has lost what its own plan named.
		leaves := func(o *operator, value string) {
			if step == "join" || step == "verify" {
				o.written = value
			}
		}
		situations["restore, in "+step] = func(o *operator) string {
			leaves(o, "in the set")
			return o.interrupt(restore, step)
		}
		situations["rollback, in "+step] = func(o *operator) string {
			o.succeed(restore)
			o.write("after the restore")
			leaves(o, "after the set")
			return o.interrupt(rollback, step)
		}
	}
	for name, setUp := range situations {
		t.Run(name, func(t *testing.T) { followEveryHint(t, smallest, setUp, true) })
	}
}

func init() { scriptCommands["follow"] = followCommand }

// followCommand runs the first printed command that starts with some words, exactly as it was printed.
func followCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 2, 2, "follow FILE START")
	match := regexp.MustCompile("`(" + args[1] + "[^`\n]*)`").FindStringSubmatch(ts.ReadFile(args[0]))
	if match == nil {
		ts.Fatalf("%s has no %s on one line", args[0], args[1])
	}
	ts.Check(ts.Exec("sh", "-c", match[1]))
}
