package text_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/text"
)

func TestAShellReadsTheWordsBack(t *testing.T) {
	words := []string{"", "plain", "two words", "it's", `"$HOME"`, "`echo no`", "a\nb", "*", "~", `\`, "#", "ü;&|<>"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+text.Line(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("got %q, %v", got, err)
	}
}
