package main

import (
	"io"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func everyCommandBelow(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, everyCommandBelow(child)...)
	}
	return all
}

func TestEveryCommandHasHelpWithExamplesThatFitsATerminal(t *testing.T) {
	for _, cmd := range everyCommandBelow(newRootCommand(newApp(io.Discard, io.Discard))) {
		var help strings.Builder
		cmd.SetOut(&help)
		cmd.InitDefaultHelpFlag()
		if err := cmd.Help(); err != nil {
			t.Fatal(err)
		}
		if cmd.Short == "" || !strings.Contains(cmd.Example, "lifeboat ") {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		for line := range strings.SplitSeq(help.String(), "\n") {
			if len([]rune(line)) > 80 {
				t.Errorf("%s: wider than 80 columns: %s", cmd.CommandPath(), line)
			}
		}
	}
}
