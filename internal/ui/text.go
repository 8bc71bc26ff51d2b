// Package ui shows results and progress to people, and results to programs.
// Whatever it is given stays text: no tag, label or name can move the cursor
// or forge a line.
package ui

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/lifeboat/lifeboat/internal/text"
)

// escape is short for what every method of a Printer does.
var escape = text.Escape

// Wrap escapes text and breaks it into lines of at most width columns. It
// never breaks a word or a command in backticks, which get a longer line.
func Wrap(text string, width int) []string {
	var lines []string
	line := ""
	for _, word := range words(escape(text)) {
		switch {
		case line == "":
			line = word
		case columns(line)+1+columns(word) <= width:
			line += " " + word
		default:
			lines, line = append(lines, line), word
		}
	}
	return append(lines, line)
}

// words splits text at the spaces that are not between a pair of backticks.
func words(text string) []string {
	quoted, left := false, strings.Count(text, "`")
	var found []string
	start := 0
	for i, r := range text + " " {
		switch {
		case r == '`':
			left--
			quoted = !quoted && left > 0
		case r == ' ' && !quoted:
			if i > start {
				found = append(found, text[start:i])
			}
			start = i + 1
		}
	}
	return found
}

func columns(text string) int { return uniseg.StringWidth(text) }

func pad(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-columns(text)))
}
