package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// arguments returns a rule for a command's arguments that names the one that
// is missing. Names are as in a usage line: SET, [SET], SNAPSHOT...
func arguments(names ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for i, name := range names {
			switch {
			case i >= len(args) && !strings.HasPrefix(name, "["):
				return fmt.Errorf("%s needs %s", cmd.CommandPath(), strings.TrimSuffix(name, "..."))
			case i < len(args) && strings.TrimSpace(args[i]) == "":
				// An unset shell variable must not turn into a default.
				return fmt.Errorf("%s is empty", strings.Trim(name, "[]."))
			case strings.Contains(name, "..."):
				return nil
			}
		}
		switch {
		case len(args) <= len(names):
			return nil
		case cmd.HasSubCommands():
			return unknownCommand(cmd, args[0])
		}
		return fmt.Errorf("%s does not expect the argument %q", cmd.CommandPath(), args[len(names)])
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	parent.SuggestionsMinimumDistance = 2
	if near := parent.SuggestionsFor(name); len(near) > 0 {
		return fmt.Errorf("%s has no command %q; did you mean %s?", parent.CommandPath(), name, strings.Join(near, " or "))
	}
	return fmt.Errorf("%s has no command %q", parent.CommandPath(), name)
}

// withoutSubcommand answers a command that only holds others.
func (a *app) withoutSubcommand(cmd *cobra.Command) error {
	if !cmd.HasParent() && a.output != outputJSON {
		return cmd.Help()
	}
	var names []string
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			names = append(names, child.Name())
		}
	}
	return fmt.Errorf("%s needs one of: %s", cmd.CommandPath(), strings.Join(names, ", "))
}

// usageError words an error that came before the command could start.
func usageError(cmd *cobra.Command, err error) error {
	if failure.Kind(err) != nil {
		return err
	}
	// A flag that is unknown because the command is would point the wrong way.
	if rest := cmd.Flags().Args(); len(rest) > 0 && !cmd.HasParent() {
		err = unknownCommand(cmd, rest[0])
	}
	return failure.Usage("%w", err).Next("Run `%s --help`.", cmd.CommandPath())
}

// outputIn finds the output format in a command line that could not be parsed,
// so that even bad usage is reported as JSON to those who asked for it.
func outputIn(args []string) string {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	output := flags.StringP("output", "o", "", "")
	flags.BoolP("help", "h", false, "")
	_ = flags.Parse(args) // Whatever was read before an error stands.
	return strings.ToLower(strings.TrimSpace(*output))
}
