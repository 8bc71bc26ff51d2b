package ui_test

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/ui"
)

func TestPlainProgressDropsRepeatsAndGivesSignsOfLife(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		progress := ui.NewProgress(&out)
		for second := range 80 {
			progress.Event(ui.Event{Step: "stage", Message: "volumes", Done: min(second, 2) + second/70, Total: 3})
			time.Sleep(time.Second)
		}
		progress.Event(ui.Event{Step: "stage", Message: "a\nb", Warning: true})
		want := `2000-01-01T00:00:05Z stage: volumes (2/3)
2000-01-01T00:00:35Z stage: volumes (2/3, 35s so far)
2000-01-01T00:01:05Z stage: volumes (2/3, 1m5s so far)
2000-01-01T00:01:10Z stage: volumes (3/3)
2000-01-01T00:01:20Z stage: WARNING: a\nb
`
		if diff := cmp.Diff(want, out.String()); diff != "" {
			t.Error(diff)
		}
	})
}

// screen returns what a terminal would show of output that erases lines.
func screen(output string) string {
	return regexp.MustCompile("[^\n]*\r|\x1b\\[0K").ReplaceAllString(output, "")
}

func TestBarStaysBelowLinesAndFits(t *testing.T) {
	var out strings.Builder
	progress := ui.NewProgress(&out).OnTerminal()
	progress.Event(ui.Event{Step: "stage", Message: "volumes", Done: 1, Total: 2})
	progress.Event(ui.Event{Step: "stage", Message: "news"})
	fmt.Fprintln(progress, "log")
	if got := screen(out.String()); !regexp.MustCompile(`^stage +news\nlog\nstage +volumes \w+ +50% \[=+>\.+\] \(1/2\) *$`).MatchString(got) {
		t.Errorf("%q", got)
	}
	progress.Event(ui.Event{Step: "stage", Message: "volumes", Done: 2, Total: 2})
	if got := screen(out.String()); !strings.HasSuffix(got, "log\nstage     volumes (2/2)\n") {
		t.Errorf("%q", got)
	}
	for length := range 70 {
		message := strings.Repeat("x", length)
		progress.Event(ui.Event{Step: "verify", Message: message, Done: 99, Total: 100})
		got := screen(out.String())
		if bar := got[strings.LastIndex(got, "\n")+1:]; len(bar) >= 80 || !strings.Contains(got, message) {
			t.Fatalf("a message of %d columns is lost, or its bar would wrap: %q", length, bar)
		}
	}
}

func TestConcurrentEventsKeepTheirLines(t *testing.T) {
	var out strings.Builder
	progress := ui.NewProgress(&out)
	var emitting sync.WaitGroup
	for i := range 50 {
		emitting.Go(func() {
			for range 20 {
				progress.Event(ui.Event{Step: fmt.Sprint(i), Message: "done", Done: 1, Total: 1})
				progress.Event(ui.Event{Step: "copy", Message: fmt.Sprint("to region ", i), Done: 1, Total: 1})
			}
		})
	}
	emitting.Wait()
	if whole := regexp.MustCompile(`(?m)^\S+Z (\d+: done \(1/1\)|copy: to region \d+ \(1/1\))$`).FindAllString(out.String(), -1); len(whole) != 100 {
		t.Errorf("%d whole lines in:\n%s", len(whole), &out)
	}
}
