package main

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"filippo.io/age"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/tests/fixture"
)

// incurable names each disaster that no printed command can cure, and why.
var incurable = map[string]string{
	"ami-gone":        "the operator has to choose another image",
	"dns-placeholder": "dns-controller has to be repaired, or the record set by hand",
	"zone-down":       "only AWS can bring the zone back",
}

const keyFile = "key.txt"

// TestPrintedCommandsCureEachDisaster runs what doctor prints, and nothing else, until doctor has nothing left to say.
func TestPrintedCommandsCureEachDisaster(t *testing.T) {
	for _, disaster := range sandbox.Disasters() {
		t.Run(disaster.Name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			fixture.Run(t, sandbox.Spec{}, func(c *fixture.Cluster) {
				o := &operator{Cluster: c.Cluster, t: c.T.(*testing.T)}
				defer func() {
					if o.t.Failed() {
						o.t.Log(&o.log)
					}
				}()
				o.backUp()
				o.MustCause(disaster.Name)
				time.Sleep(time.Minute)
				if reason := incurable[disaster.Name]; reason != "" {
					if commands, healthy := o.diagnose(); healthy || len(commands) > 0 {
						o.t.Errorf("%s, but doctor is content or prints %q", reason, commands)
					}
					return
				}
				o.followDoctor()
				o.mustBeUndone(disaster.Name)
			})
		})
	}
}

// backUp takes a set and an archive, and writes a value on either side of them.
func (o *operator) backUp() {
	key, err := age.GenerateX25519Identity()
	if err == nil {
		err = os.WriteFile(keyFile, []byte(key.String()), 0o600)
	}
	if err != nil {
		o.t.Fatal(err)
	}
	o.write("in the set")
	o.succeed("lifeboat snapshot --archive-to s3://vault --recipient " + key.Recipient().String())
	time.Sleep(time.Minute)
	o.write("after the set")
	time.Sleep(time.Minute)
}

// diagnose returns doctor's commands.
func (o *operator) diagnose() (commands [][]string, healthy bool) {
	o.run(o.t.Context(), "lifeboat doctor") // for the log
	code, text := o.run(o.t.Context(), "lifeboat doctor -o json")
	var report struct{ Commands [][]string }
	_, document, _ := strings.Cut(text, "{")
	if err := json.NewDecoder(strings.NewReader("{" + document)).Decode(&report); err != nil {
		o.t.Fatal(err)
	}
	return report.Commands, code == exitDone
}

var undoing = regexp.MustCompile(`lifeboat (undelete|revert) .*`)

// followDoctor runs its commands. Of a cluster that works, doctor says to ask history.
func (o *operator) followDoctor() {
	commands, healthy := o.diagnose()
	if healthy {
		commands = o.printedBy("lifeboat history", undoing)
		commands = commands[:min(len(commands), 1)]
	}
	for round := 0; len(commands) > 0; round++ {
		if round == 3 {
			o.t.Fatal("the advice goes round in circles")
		}
		for _, command := range commands {
			o.obey(command)
		}
		time.Sleep(time.Minute)
		commands, healthy = o.diagnose()
	}
	if !healthy {
		o.t.Fatal("doctor prints no command, and the cluster is not healthy")
	}
	o.MustBeHealthy()
}

// printedBy runs a command, and returns the lines that it prints and that match.
func (o *operator) printedBy(line string, pattern *regexp.Regexp) (commands [][]string) {
	code, text := o.print(o.t.Context(), o.withCluster(line))
	o.log.WriteString("\n$ " + line + "\n" + text)
	if code != exitDone {
		o.t.Fatalf("%s exits %d", line, code)
	}
	for _, match := range pattern.FindAllString(text, -1) {
		commands = append(commands, strings.Fields(match))
	}
	return commands
}

// afterRecover matches the commands that recover lists, and not the other way that it offers further down.
var afterRecover = regexp.MustCompile(`(?m)^    kops .*\n    lifeboat .*`)

// obey runs a command as it was printed. It adds --yes to a preview, and the key where one is asked for.
func (o *operator) obey(command []string) {
	if i := slices.Index(command, "FILE"); i >= 0 {
		command[i] = keyFile
	}
	line := strings.Join(command, " ")
	switch {
	case command[0] == "kops":
		o.log.WriteString("\n$ " + line + "\n")
		if _, err := o.Kops(o.t.Context(), command[1:]...); err != nil {
			o.t.Fatal(err)
		}
	case command[1] == "recover":
		for _, both := range o.printedBy(line+" --yes", afterRecover) {
			second := slices.Index(both, "lifeboat")
			o.obey(both[:second])
			o.obey(both[second:])
		}
	default:
		code, text := o.run(o.t.Context(), line)
		keptSurvivor := command[1] == "snapshot" && code == exitUnhealthy // The other members of that set are blank.
		if code != exitDone && !keptSurvivor {
			o.t.Fatalf("%s exits %d", line, code)
		}
		if namesLoss.MatchString(text) {
			o.mayLose = true
		}
		if slices.Contains([]string{"restore", "undelete", "revert"}, command[1]) && !slices.Contains(command, "--yes") {
			o.succeed(line + " --yes")
		}
	}
}

// mustBeUndone checks the data: the last write is there unless a plan named its loss, and so is what a mistake took.
func (o *operator) mustBeUndone(disaster string) {
	if got := o.MustGet("data"); got != o.written && (got != "in the set" || !o.mayLose) {
		o.t.Errorf("the value is %q", got)
	}
	mistake, isMistake := map[string]struct{ namespace, holds string }{
		"namespace-deleted": {sandbox.Shop, "secret/"},
		"bad-sync":          {sandbox.Billing, "configmap/app-1 production"},
	}[disaster]
	if !isMistake {
		return
	}
	if lines, err := o.Contents(o.t.Context(), mistake.namespace); err != nil || !strings.Contains(strings.Join(lines, "\n"), mistake.holds) {
		o.t.Errorf("%s holds %q, %v", mistake.namespace, lines, err)
	}
}
