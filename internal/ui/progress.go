package ui

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/volumes"
)

const (
	// signOfLife is how long a step may go on with no line, off a terminal.
	signOfLife = 30 * time.Second
	// countInterval is the least time between two lines that differ only in their count.
	countInterval = 5 * time.Second
)

// Progress shows events as they come: with a bar on a terminal, and as
// timestamped lines elsewhere. It is safe for concurrent use.
type Progress struct {
	mu    sync.Mutex
	out   *Printer
	steps map[string]*tally
	bar   *bar
}

// tally is the last count that a step printed.
type tally struct {
	event          volumes.Event
	began, printed time.Time
}

// NewProgress returns a renderer that writes to w. The caller must call Clear
// before anything else writes to the same terminal.
func NewProgress(w io.Writer) *Progress {
	return &Progress{out: NewPrinter(w), steps: map[string]*tally{}}
}

// Event shows e, unless it is a count that says nothing new.
func (p *Progress) Event(e volumes.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if e.Total <= 0 || e.Warning {
		p.line(e, "")
		return
	}
	e.Done = min(max(e.Done, 0), e.Total)
	now := time.Now()
	last, known := p.steps[e.Step]
	if !known {
		last = &tally{began: now}
		p.steps[e.Step] = last
	}
	if note, due := p.due(e, last, now); due {
		if e.Done == e.Total && p.bar != nil && p.bar.step == e.Step {
			p.clear()
		}
		last.event, last.printed = e, now
		p.line(e, fmt.Sprintf(" (%d/%d%s)", e.Done, e.Total, note))
	}
	if p.out.terminal && e.Done < e.Total {
		p.draw(e, now.Sub(last.began))
	}
}

// due decides whether a count deserves a line of its own.
func (p *Progress) due(e volumes.Event, last *tally, now time.Time) (note string, due bool) {
	quiet := now.Sub(last.printed)
	reworded := e.Message != last.event.Message || e.Total != last.event.Total
	switch {
	case e.Done == e.Total && e != last.event:
		return "", true
	case p.out.terminal:
		return "", reworded && !fitsBar(e, p.out.width)
	case reworded, e.Done != last.event.Done && quiet >= countInterval:
		return "", true
	}
	return ", " + Duration(now.Sub(last.began)) + " so far", quiet >= signOfLife
}

func (p *Progress) line(e volumes.Event, suffix string) {
	p.aboveBar(func() {
		text, s := e.Message+suffix, dim
		if e.Warning {
			text, s = "WARNING: "+text, yellow
		}
		if p.out.terminal {
			p.out.hang(s, pad(Escape(e.Step)+" ", stepWidth), text)
		} else {
			p.out.Line("%s %s: %s", time.Now().UTC().Format(time.RFC3339), e.Step, text)
		}
	})
}

// Write prints whole lines of a log without tearing the bar. It never fails: a
// lost log must not stop the work.
func (p *Progress) Write(lines []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.aboveBar(func() { _, _ = p.out.Write(lines) })
	return len(lines), nil
}

// Clear takes the bar off the terminal until the next count.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clear()
}
