package text

import (
	"regexp"
	"strings"

	"github.com/mattn/go-shellwords"

	"github.com/lifeboat/lifeboat/internal/lists"
)

var bare = regexp.MustCompile(`^[A-Za-z0-9_@%+=:,./-]+$`)

// Quote returns word as a POSIX shell reads it back unchanged.
func Quote(word string) string {
	if bare.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// Line returns the command line that runs words.
func Line(words ...string) string {
	return strings.Join(lists.Map(words, Quote), " ")
}

// Commands returns the arguments of each command in a line that lifeboat wrote, where ";" joins them.
func Commands(line string) (commands [][]string) {
	for rest := []rune(line); len(rest) > 0; {
		parser := shellwords.NewParser()
		words, _ := parser.Parse(string(rest)) // Line has closed every quote.
		if len(words) > 0 && strings.Contains(words[0], "=") {
			words = append([]string{"env"}, words...)
		}
		commands = append(commands, words)
		if parser.Position < 0 {
			break
		}
		rest = rest[parser.Position+1:]
	}
	return commands
}
