package snapshot

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/source"
)

const maxLabel = 100

// idLike is wider than an id, so that a mistyped id cannot be somebody's label.
var idLike = regexp.MustCompile(`^(\d{8}-\d{6}(-.*)?|snap-[0-9a-f]{8,})$`)

// cleanLabel returns a label without the spaces around it, and refuses one that
// could be taken for anything else that names a set.
func cleanLabel(label string) (string, error) {
	label = strings.TrimSpace(label)
	var why string
	switch {
	case strings.EqualFold(label, Latest):
		why = "that word selects the newest set"
	case strings.EqualFold(label, source.Now):
		why = "that word takes a new set"
	case strings.EqualFold(label, string(source.RecycleBin)):
		why = "that word names the deleted volumes in the Recycle Bin"
	case idLike.MatchString(label):
		why = "it looks like the id of a set or a snapshot"
	case strings.HasPrefix(label, "-"):
		why = "it looks like a flag"
	case strings.Contains(label, "://"):
		why = "it looks like a URL"
	case utf8.RuneCountInString(label) > maxLabel:
		why = "it is too long"
	case !utf8.ValidString(label), strings.ContainsFunc(label, func(r rune) bool { return !unicode.IsPrint(r) }):
		why = "it holds a character that cannot be printed"
	default:
		return label, nil
	}
	return "", failure.Usage("%q cannot be a label: %s", label, why).Next("Choose a name of at most %d characters, such as pre-upgrade.", maxLabel)
}

// LooksLikeID reports whether a word could be the id of a set or a snapshot, and so is nothing else.
func LooksLikeID(word string) bool { return idLike.MatchString(word) }
