package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

//go:generate go test -run TestTheCommandReferenceIsCurrent|TestPromisedCommands -update-scripts

func TestTheCommandReferenceIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	want := commandReference(newRootCommand(newApp(io.Discard, io.Discard)))
	if *updateScripts {
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s is out of date; run make docs (%v)", path, err)
	}
}

func commandReference(root *cobra.Command) string {
	var page strings.Builder
	page.WriteString("# Command reference\n\n`make docs` writes this page from the help text. These flags work with every command:\n")
	writeFlags(&page, root.PersistentFlags())
	for _, cmd := range everyCommandBelow(root) {
		if cmd == root || !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(&page, "\n## %s\n\n```text\n%s\n\n%s\n```\n", cmd.CommandPath(), cmd.UseLine(), cmd.Long)
		writeFlags(&page, cmd.LocalFlags())
		if cmd.Example != "" {
			fmt.Fprintf(&page, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
		}
	}
	return page.String()
}

func writeFlags(page *strings.Builder, flags *pflag.FlagSet) {
	header := "\n| Flag | Meaning |\n|---|---|\n"
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !strings.Contains(" false 0 [] ", " "+flag.DefValue+" ") && flag.DefValue != "" {
			usage += " (default " + flag.DefValue + ")"
		}
		escape := strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`)
		fmt.Fprintf(page, "%s| `%s` | %s |\n", header, strings.ReplaceAll(name, "|", `\|`), escape.Replace(usage))
		header = ""
	})
}
