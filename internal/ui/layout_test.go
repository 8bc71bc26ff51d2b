package ui_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/check"
	format "github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/ui"
)

func printed(render func(*ui.Printer)) string {
	var out strings.Builder
	render(ui.NewPrinter(&out))
	return out.String()
}

func wantPrinted(t *testing.T, want string, render func(*ui.Printer)) {
	t.Helper()
	if diff := cmp.Diff(strings.TrimPrefix(want, "\n"), printed(render)); diff != "" {
		t.Error(diff)
	}
}

func TestFailureWrapsAndKeepsACommandWhole(t *testing.T) {
	wantPrinted(t, `
Error: two things went wrong:
       Error: forged\x1b[2J
Next:  The masters are down, and stay so until the restore goes on. Run
       `+"`lifeboat restore  --resume --yes`"+`, from any machine.
`, func(p *ui.Printer) {
		p.Failure("two things went wrong:\nError: forged\x1b[2J",
			[]string{"The masters are down, and stay so until the restore goes on. Run `lifeboat restore  --resume --yes`, from any machine."}, nil)
	})
}

func TestTableDropsOptionalColumnsAndWrapsTheLast(t *testing.T) {
	id, wide := strings.Repeat("i", 30), strings.Repeat("w", 40)
	table := ui.NewTable("ID", "ZONE?", "EMPTY?", "WIDE?", "NOTES")
	table.Row(id, "東京", "", wide, "kept because it is the newest complete set, and because it is pinned")
	table.Row("a\tb")
	wantPrinted(t, `
ID                              ZONE  NOTES
iiiiiiiiiiiiiiiiiiiiiiiiiiiiii  東京  kept because it is the newest complete
                                      set, and because it is pinned
a\tb                            -
`, func(p *ui.Printer) { p.Table(table) })
}

func TestChecksShowResourceFixAndWaiver(t *testing.T) {
	waived := check.Waivers{"age"}.Apply([]check.Result{check.Failed("age", "old")})[0]
	wantPrinted(t, `
pass     set     complete
FAIL     launch  master-a: its image is gone
                 Fix: Name another.
WAIVED   age     old
skipped  break   unread
`, func(p *ui.Printer) {
		p.Checks([]check.Result{
			check.Passed("set", "complete").WithFix("None."), check.Failed("launch", "its image is gone").On("master-a").WithFix("Name another."),
			waived, check.Skip("break", "unread"),
		})
	})
}

func TestALongNameInACheckFitsTheTerminal(t *testing.T) {
	const group = "control-plane-us-east-1a.masters.production.eu.example.com"
	wantPrinted(t, `
FAIL  unfinished-restore  stopped
FAIL  scaled-down
      `+group+` is at zero
`, func(p *ui.Printer) {
		p.OnTerminal().Checks([]check.Result{check.Failed("unfinished-restore", "stopped"), check.Failed("scaled-down", "%s is at zero", group)})
	})
}

func FuzzAnythingStaysText(f *testing.F) {
	for _, seed := range []string{"a\nError: b", "\x1b[2J\u202e\u009b", "\xff`a b", "`a` ` b"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		out := printed(func(p *ui.Printer) {
			table := ui.NewTable(text, "B?", "C")
			table.Row(text, text, text)
			p.Table(table)
			p.Heading("%s", text)
			p.Item(text, "%s", text)
			p.Command(text)
			p.Fields(text, text)
			p.Failure(text, []string{text}, []string{text})
			p.Checks([]check.Result{{ID: text, Status: text, Resource: text, Detail: text, Fix: text}})
		})
		if !utf8.ValidString(out) || strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }) {
			t.Fatalf("%q", out)
		}
		squeeze := func(s string) string { return strings.ReplaceAll(s, " ", "") }
		if lines := ui.Wrap(text, 10); squeeze(strings.Join(lines, "")) != squeeze(format.Escape(text)) {
			t.Fatalf("%q was wrapped as %q", text, lines)
		}
	})
}
