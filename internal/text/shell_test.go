package text_test

import (
	"os/exec"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/lifeboat/lifeboat/internal/text"
)

func TestAShellReadsTheWordsBack(t *testing.T) {
	words := []string{"", "plain", "two words", "it's", `"$HOME"`, "`echo no`", "a\nb", "*", "~", `\`, "#", "ü;&|<>"}
	out, err := exec.CommandContext(t.Context(), "sh", "-c", `printf '%s\0' `+text.Line(words...)).Output()
	if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzCommandsReadWhatLineWrote(f *testing.F) {
	f.Add("20m ago", "it's; `é` $HOME")
	f.Add("", "a\\b\n")
	f.Fuzz(func(t *testing.T, first, second string) {
		if !utf8.ValidString(first + " " + second) {
			t.Skip("JSON has no such string")
		}
		want := [][]string{{"lifeboat", first}, {"env", "AWS_PROFILE=" + first, "kops", second}}
		line := text.Line(want[0]...) + "; AWS_PROFILE=" + text.Quote(first) + " " + text.Line("kops", second)
		if got := text.Commands(line); !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %q", line, got)
		}
	})
}
