package main

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/lifeboat/lifeboat/internal/ops/generate"
)

// newGenerateManCommand is hidden because it is for those who package lifeboat.
func newGenerateManCommand(app *app) *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:     "man",
		Short:   "Write a man page for each command",
		Example: "  lifeboat generate man --dir /usr/local/share/man/man1",
		Hidden:  true,
		RunE: func(*cobra.Command, []string) error {
			pages, err := manPages(newRootCommand(newApp(io.Discard, io.Discard)))
			if err != nil {
				return err
			}
			return app.saveFiles(dir, pages)
		},
	}
	cmd.Flags().StringVar(&dir, "dir", ".", "write the pages into `DIR`")
	return cmd
}

// manPages returns the pages of cmd and all below it. It rewrites their help as
// Markdown, which is what cobra takes it for.
func manPages(cmd *cobra.Command) ([]generate.File, error) {
	cmd.Long = strings.ReplaceAll(strings.ReplaceAll(cmd.Long, "<", `\<`), "\n  ", "\n      ")
	describe := func(flag *pflag.Flag) { flag.Usage = strings.ReplaceAll(flag.Usage, " <", ` \<`) }
	cmd.LocalFlags().VisitAll(describe)
	var page strings.Builder
	header := &doc.GenManHeader{Section: "1", Source: "lifeboat " + thisBuild().Version, Manual: "lifeboat manual"}
	if err := doc.GenMan(cmd, header, &page); err != nil {
		return nil, err
	}
	pages := []generate.File{{Name: strings.ReplaceAll(cmd.CommandPath(), " ", "-") + ".1", Content: page.String()}}
	for _, child := range cmd.Commands() {
		if child.IsAvailableCommand() {
			more, err := manPages(child)
			if err != nil {
				return nil, err
			}
			pages = append(pages, more...)
		}
	}
	return pages, nil
}
