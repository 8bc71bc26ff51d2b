package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// usageTemplate is for 80 columns, and puts the examples before the flags.
const usageTemplate = `Usage:
{{- if .HasParent}}
  {{.UseLine}}{{end}}
{{- if .HasAvailableSubCommands}}
  {{.CommandPath}} COMMAND [flags]{{end}}
{{- if .HasExample}}

Examples:
{{.Example}}{{end}}
{{- $commands := .Commands}}
{{- range $group := .Groups}}

{{.Title}}{{range $commands}}{{if and (eq .GroupID $group.ID) .IsAvailableCommand}}
  {{rpad .Name .NamePadding}} {{.Short}}{{end}}{{end}}{{end}}
{{- if and .HasAvailableSubCommands (not .Groups)}}

Commands:{{range $commands}}{{if .IsAvailableCommand}}
  {{rpad .Name .NamePadding}} {{.Short}}{{end}}{{end}}{{end}}
{{- if .HasAvailableLocalFlags}}

Flags:
{{.LocalFlags.FlagUsagesWrapped 80 | trimTrailingWhitespaces}}{{end}}
{{- if .HasAvailableInheritedFlags}}

Global flags:
{{.InheritedFlags.FlagUsagesWrapped 80 | trimTrailingWhitespaces}}{{end}}
{{- if .HasAvailableSubCommands}}

Run "{{.CommandPath}} COMMAND --help" for more about a command.{{end}}
{{- if not .HasParent}}

A set is one EBS snapshot of each etcd member. Where a command takes SET, give
a set's id, its label, or "latest".

Exit codes: 0 done; 1 failed; 2 bad usage; 3 refused, nothing changed; 4 another
run holds the lock; 5 a check found a problem; 130 interrupted.{{end}}
`

// addHelp replaces cobra's help command, which takes an unknown topic for success.
func addHelp(root *cobra.Command) {
	cobra.EnableCommandSorting = false
	root.SetUsageTemplate(usageTemplate)
	root.SetHelpCommand(&cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Show the help of a command",
		ValidArgsFunction: func(_ *cobra.Command, args []string, prefix string) (names []string, _ cobra.ShellCompDirective) {
			if parent, rest, err := root.Find(args); err == nil && len(rest) == 0 {
				for _, cmd := range parent.Commands() {
					if cmd.IsAvailableCommand() && strings.HasPrefix(cmd.Name(), prefix) {
						names = append(names, cobra.CompletionWithDesc(cmd.Name(), cmd.Short))
					}
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			topic, rest, err := root.Find(args)
			if err != nil {
				return err
			}
			if len(rest) > 0 {
				return usageError(topic, unknownCommand(topic, rest[0]))
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	})
}
