package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
)

// completionTimeout is how long a press of Tab may wait for AWS.
const completionTimeout = 4 * time.Second

// completeSets returns a completion of the command's first count arguments as SET.
func (a *app) completeSets(count int) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) (offers []string, _ cobra.ShellCompDirective) {
		offered := map[string]bool{"": true}
		offer := func(word, description string) {
			// A label that had to be escaped could not be typed back.
			if !offered[word] && strings.HasPrefix(word, prefix) && text.Escape(word) == word {
				offered[word], offers = true, append(offers, cobra.CompletionWithDesc(word, description))
			}
		}
		if len(args) < count {
			offer(snapshot.Latest, "the newest set that is fit to restore")
			for _, set := range a.setsToOffer(cmd) {
				description := fmt.Sprintf("%s, %s old", set.State, text.Age(set.Time))
				if set.Unfit != "" {
					description = fmt.Sprintf("%s old, and %s", text.Age(set.Time), text.Escape(set.Unfit))
				}
				offer(set.Label, description)
				offer(set.ID, description)
			}
		}
		return offers, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

// setsToOffer returns no sets on any failure: a shell has nowhere to show one.
func (a *app) setsToOffer(cmd *cobra.Command) []*snapshot.Set {
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	if a.settle(cmd) != nil {
		return nil
	}
	cluster, err := a.cluster(ctx)
	if err != nil {
		return nil
	}
	cluster.State, cluster.Store, cluster.Progress = "", "", nil // the tags are enough
	sets, _ := snapshot.List(ctx, cluster)
	return sets
}
