package ui

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/schollz/progressbar/v3"

	"github.com/lifeboat/lifeboat/internal/text"
)

const (
	stepWidth = 10
	barWidth  = 10
	// barRoom is what a bar needs besides its step, message and count: the
	// percentage, the bar with its ends, and the time taken.
	barRoom  = 5 + barWidth + 3 + 8
	ellipsis = "..."
)

// bar is the terminal's last line, which shows the count that came last.
type bar struct {
	*progressbar.ProgressBar
	step string
}

// caption returns the words beside e's bar, and whether they had to be cut to fit width.
func caption(e Event, width int) (text string, cut bool) {
	text = pad(escape(e.Step)+" ", stepWidth) + escape(e.Message)
	room := max(width-1-barRoom-len(fmt.Sprintf("(%d/%d) ", e.Total, e.Total)), len(ellipsis))
	if columns(text) <= room {
		return text, false
	}
	for columns(text) > room-len(ellipsis) {
		_, size := utf8.DecodeLastRuneInString(text)
		text = text[:len(text)-size]
	}
	return text + ellipsis, true
}

// draw shows e on the bar. Steps that run at once take turns on it.
func (p *Progress) draw(e Event, taken time.Duration) {
	if p.bar == nil || p.bar.step != e.Step || p.bar.GetMax() != e.Total {
		p.clear()
		p.bar = &bar{step: e.Step, ProgressBar: progressbar.NewOptions(e.Total,
			progressbar.OptionSetWriter(p.out),
			progressbar.OptionUseANSICodes(true),
			progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetTheme(progressbar.ThemeASCII),
			progressbar.OptionShowCount(),
			progressbar.OptionSetPredictTime(false))}
	}
	description, _ := caption(e, p.out.width)
	p.bar.Describe(description + " " + text.Duration(taken.Truncate(time.Second)))
	_ = p.bar.Set(e.Done) // A bar that cannot be written must not stop the work.
}

func (p *Progress) aboveBar(write func()) {
	if p.bar == nil {
		write()
		return
	}
	_ = p.bar.Clear()
	write()
	_ = p.bar.RenderBlank() // This draws the bar as it was.
}

func (p *Progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
