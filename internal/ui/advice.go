package ui

import (
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/text"
)

// The JSON members and table columns in which lifeboat itself speaks. Only there are commands
// completed: any other may hold an object, a tag or a label, which must stay as it is.
var (
	sentences = []string{
		"detail", "fix", "loses", "message", "next", "notes", "problem", "reason", "reasons",
		"skipped", "summary", "unread", "untested", "warning", "warnings", "why",
	}
	commandLines = []string{"command", "commands", "script", "restore"}
)

// completer returns what completes the commands in the member or column of a name, or nil.
func completer(flags text.Flags, name string) func(string) string {
	switch name = strings.ToLower(name); {
	case slices.Contains(sentences, name):
		return flags.Message
	case slices.Contains(commandLines, name):
		return flags.Command
	}
	return nil
}

// OfCluster is a part of a result whose commands are for a cluster of its own.
type OfCluster interface{ ClusterName() string }
