package wildcard_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/wildcard"
)

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, text  string
		filter, policy bool
	}{
		{"", "", true, true},
		{"a", "A", false, false},
		{"a", "ab", false, false},
		{"a*c", "ac", true, true},
		{"*b*b", "abab\nb", true, true},
		{"a?", "a", true, false},
		{"a?", "aé", true, true},
		{"a?", "abc", false, false},
		{`a\*`, "a*", true, false},
		{`a\*`, `a\b`, false, true},
		{`a\\`, `a\`, true, false},
		{`a\b\`, `a\b\`, true, true},
		{"[ab]", "a", false, false},
	} {
		filter, policy := wildcard.Filter(c.pattern).Match(c.text), wildcard.Policy(c.pattern).Match(c.text)
		if filter != c.filter || policy != c.policy {
			t.Errorf("%q on %q: filter %t and policy %t, want %t and %t", c.pattern, c.text, filter, policy, c.filter, c.policy)
		}
	}
}

// FuzzFilter holds the matcher against a translation to regular expressions.
func FuzzFilter(f *testing.F) {
	f.Add(`a*\?b?\\`, `axx?b\`)
	f.Add("*?*", "")
	token := regexp.MustCompile(`(?s)\\[*?\\]|.`)
	escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`)
	f.Fuzz(func(t *testing.T, pattern, text string) {
		got := wildcard.Filter(pattern).Match(text)
		if !utf8.ValidString(pattern) || !utf8.ValidString(text) || len(pattern) > 255 {
			return
		}
		expression := token.ReplaceAllStringFunc(pattern, func(s string) string {
			switch {
			case s == "*" || s == "?":
				return "(?:." + s + ")"
			case len(s) == 2 && s[0] == '\\':
				return s
			}
			return regexp.QuoteMeta(s)
		})
		if want := regexp.MustCompile("(?s)^" + expression + "$").MatchString(text); got != want {
			t.Errorf("%q on %q: got %t, want %t", pattern, text, got, want)
		}
		if !wildcard.Filter(escape.Replace(text)).Match(text) {
			t.Errorf("%q, escaped, does not match itself", text)
		}
	})
}
