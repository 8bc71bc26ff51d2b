package main

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
)

// checksOf returns the command lines that check what a snapshot job makes: its sets, and its archives if it has any.
func checksOf(snapshot *cobra.Command, every time.Duration) [][]string {
	maxAge := "--max-age=" + text.Duration(maxAgeFor(every))
	checks := [][]string{checkOf(snapshot)}
	if maxAgeFor(every) > check.DefaultMaxAge {
		checks = [][]string{checkOf(snapshot, maxAge)}
	}
	if url := flagText(snapshot, "archive-to"); url != "" { // The default age of archives is for a weekly job.
		checks = append(checks, append(checkOf(snapshot, maxAge), "--archive="+url))
	}
	return checks
}

// archiveDirs returns the local directories of archives that a job uses. It refuses
// what would mean something else on the machine where the job runs.
func archiveDirs(cmd *cobra.Command, args []string) (dirs []string, err error) {
	if typed, _ := cmd.Flags().GetStringSlice("recipient"); len(typed) > 0 {
		recipients, err := format.ParseRecipients(typed)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(typed, func(key string) bool { return !slices.Contains(recipients.Names(), strings.TrimSpace(key)) }) {
			return nil, failure.Usage("the job may not have this machine's file of public keys").
				Next("Give the keys themselves: --recipient %s", strings.Join(recipients.Names(), ","))
		}
	}
	for _, flag := range []string{"archive-to", "archive"} {
		location, err := store.Parse(flagText(cmd, flag))
		if err != nil || location.Bucket != "" {
			continue
		}
		if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasSuffix(path.Clean(strings.TrimSpace(arg)), location.Path) }) {
			return nil, failure.Usage("the job does not start in this directory").Next("Write --%s %s.", flag, location.Path)
		}
		dirs = append(dirs, location.Path)
	}
	return dirs, nil
}
