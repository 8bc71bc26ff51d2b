package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/ui"
)

func newCompletionCommand(app *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish|powershell",
		Short: "Print a script that completes commands, flags and sets",
		Long: `Print a script that makes a shell complete lifeboat's commands and flags, and
the ids and labels of the cluster's sets.`,
		Example: `  lifeboat completion bash > ~/.local/share/bash-completion/completions/lifeboat
  lifeboat completion zsh > "${fpath[1]}/_lifeboat"
  lifeboat completion fish > ~/.config/fish/completions/lifeboat.fish`,
		Args:      arguments("SHELL"),
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE:      func(cmd *cobra.Command, args []string) error { return runCompletion(app, cmd.Root(), args[0]) },
	}
}

func runCompletion(app *app, root *cobra.Command, shell string) error {
	generate, known := map[string]func(io.Writer) error{
		"bash":       func(w io.Writer) error { return root.GenBashCompletionV2(w, true) },
		"zsh":        root.GenZshCompletion,
		"fish":       func(w io.Writer) error { return root.GenFishCompletion(w, true) },
		"powershell": root.GenPowerShellCompletionWithDesc,
	}[shell]
	if !known {
		return failure.Usage("there is no completion for the shell %q", shell).Next("Name one of bash, zsh, fish and powershell.")
	}
	var script strings.Builder
	if err := generate(&script); err != nil {
		return err
	}
	app.show(map[string]string{"shell": shell, "script": script.String()}, func(out *ui.Printer) {
		_, _ = io.WriteString(out, script.String()) // The printer keeps the error.
	})
	return nil
}
