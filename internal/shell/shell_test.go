package shell_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/shell"
)

func TestAShellReadsTheWordsBack(t *testing.T) {
	words := []string{"", "plain", "two words", "it's", `"$HOME"`, "`echo no`", "a\nb", "*", "~", `\`, "#", "ü;&|<>"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+shell.Line(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("got %q, %v", got, err)
	}
}
