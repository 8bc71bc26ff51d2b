package main

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	scriptCommands["released"] = releasedCommand
	scriptCommands["job"] = jobCommand
}

// releasedCommand copies in the files that the first release generated. They are never edited.
func releasedCommand(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Check(os.CopyFS(ts.MkAbs("released"), os.DirFS(filepath.Join("testdata", "released"))))
}

// jobArgument matches a plain argument of a generated service or CronJob.
var jobArgument = regexp.MustCompile(`(?m)^(?:  ([\w:/=.-]+)(?: \\)?| {16}- "(.*)")$`)

// jobCommand runs the command line of a generated service or CronJob, which must succeed.
func jobCommand(ts *testscript.TestScript, _ bool, args []string) {
	need(ts, args, 1, 1, "job FILE")
	line := []string{"0", "lifeboat"}
	content := ts.ReadFile(args[0])
	if filepath.Ext(args[0]) == ".yaml" {
		content = regexp.MustCompile(`(?s)args:.*env:`).FindString(content)
	}
	for _, match := range jobArgument.FindAllStringSubmatch(content, -1) {
		line = append(line, match[1]+match[2])
	}
	exitsCommand(ts, false, line)
}
