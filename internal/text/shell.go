package text

import (
	"regexp"
	"strings"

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
