package agreement

import (
	"regexp"
	"strings"

	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/ops/scheduled"
	"github.com/lifeboat/lifeboat/restore"
)

var printedCommand = regexp.MustCompile("`(lifeboat [^`]*)`")

// follow does what doctor's next step says, and requires the restore that it ends with to succeed.
func (w *world) follow(d diagnosis) {
	w.T.Helper()
	for _, printed := range printedCommand.FindAllStringSubmatch(d.next(), -1) {
		for line := range strings.SplitSeq(printed[1], "; ") {
			if w.runCommand(strings.Fields(strings.ReplaceAll(line, "'", ""))[1:]) {
				return
			}
		}
	}
	w.T.Fatalf("doctor's next step is no restore:\n%s", d)
}

// runCommand runs a snapshot or a restore, and reports whether it was a restore.
func (w *world) runCommand(words []string) (restored bool) {
	w.T.Helper()
	w.T.Log("following: lifeboat ", strings.Join(words, " "))
	var cron scheduled.Options
	var options restore.Options
	flags := pflag.NewFlagSet(words[0], pflag.ContinueOnError)
	flags.String("name", "", "")
	flags.String("state", "", "")
	switch words[0] {
	case "snapshot":
		flags.StringVar(&cron.Label, "label", "", "")
		deep := flags.Bool("deep", true, "")
		w.Must(flags.Parse(words[1:]))
		cron.SkipValidation = !*deep
		_, err := w.cron(cron)
		w.Must(err)
	case "restore":
		rebuild := flags.Bool("rebuild", false, "")
		flags.String("identity", "", "")
		flags.BoolVar(&options.Again, "again", false, "")
		flags.BoolVar(&options.FixControlFiles, "fix-control-files", false, "")
		flags.StringArrayVar(&options.LeaveOut, "leave-out", nil, "")
		w.Must(flags.Parse(words[1:]))
		options.Set = flags.Arg(0)
		if flags.Changed("rebuild") {
			options.Rebuild = rebuild
		}
		if flags.Changed("identity") {
			options.Identity = identityFile
		}
		w.MustRestore(options)
		return true
	}
	return false
}

// mustHold requires the cluster to serve a write, and no later one.
func (w *world) mustHold(want int, d diagnosis) {
	w.T.Helper()
	if got := w.holds(); got != want {
		w.T.Errorf("the advice brought back write %d, and write %d could be had from %+v:\n%s", got, want, w.copies, d)
	}
}
