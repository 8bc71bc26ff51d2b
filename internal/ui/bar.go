package ui

import (
	"fmt"
	"io"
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
	barRoom   = 5 + barWidth + 3 + 8
	ellipsis  = "..."
	eraseLine = "\r\x1b[K"
)

// bar is the terminal's last line, which shows the count that came last.
type bar struct {
	step, line string
}

// caption returns the words beside e's bar, and whether they had to be cut to fit width.
func caption(e Event, width int) (text string, cut bool) {
	text = pad(Escape(e.Step)+" ", stepWidth) + Escape(e.Message)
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

// draw has the library render the line and writes it itself, so that steps
// which run at once can take turns on it, and lines can go above it.
func (p *Progress) draw(e Event, taken time.Duration) {
	description, _ := caption(e, p.out.width)
	meter := progressbar.NewOptions(e.Total,
		progressbar.OptionSetWriter(io.Discard),
		progressbar.OptionSetDescription(description),
		progressbar.OptionSetWidth(barWidth),
		progressbar.OptionSetTheme(progressbar.ThemeASCII),
		progressbar.OptionShowCount(),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionSetRenderBlankState(true))
	_ = meter.Set(e.Done) // It fails only beyond the total.
	p.bar = &bar{e.Step, meter.String() + text.Duration(taken.Truncate(time.Second))}
	p.raw(eraseLine + p.bar.line)
}

func (p *Progress) aboveBar(write func()) {
	if p.bar == nil {
		write()
		return
	}
	p.raw(eraseLine)
	write()
	p.raw(p.bar.line)
}

func (p *Progress) clear() {
	if p.bar != nil {
		p.raw(eraseLine)
		p.bar = nil
	}
}

func (p *Progress) raw(text string) { _, _ = io.WriteString(p.out, text) }
