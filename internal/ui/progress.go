package ui

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/internal/text"
)

const (
	// signOfLife is how long a step may go on with no line, off a terminal.
	signOfLife = 30 * time.Second
	// countInterval is the least time between two lines that differ only in their count.
	countInterval = 5 * time.Second
)

// Event has the fields of volumes.Event, which converts to it. A type of its
// own keeps the AWS SDK out of this package, and out of its fuzz tests.
type Event struct {
	Step, Message string
	Done, Total   int
	Warning       bool
}

// Progress shows events as they come: with a bar on a terminal, and as
// timestamped lines elsewhere. It is safe for concurrent use.
type Progress struct {
	mu    sync.Mutex
	out   *Printer
	began map[string]time.Time
	// counts is by step and message, since one step may count several things at once.
	counts map[[2]string]tally
	bar    *bar
}

// tally is a count as it was last printed.
type tally struct {
	done, total int
	printed     time.Time
}

// NewProgress returns a renderer that writes to w. The caller must call Clear
// before anything else writes to the same terminal.
func NewProgress(w io.Writer) *Progress {
	return &Progress{out: NewPrinter(w), began: map[string]time.Time{}, counts: map[[2]string]tally{}}
}

// SetFlags makes the commands in later events carry flags.
func (p *Progress) SetFlags(flags text.Flags) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.out.Flags = flags
}

// Event shows e, unless it is a count that says nothing new.
func (p *Progress) Event(e Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.Message = p.out.Flags.Message(e.Message)
	if e.Total <= 0 || e.Warning {
		p.line(e, "")
		return
	}
	e.Done = min(max(e.Done, 0), e.Total)
	if p.began[e.Step].IsZero() {
		p.began[e.Step] = time.Now()
	}
	if e.Done == e.Total && p.bar != nil && p.bar.step == e.Step {
		p.clear()
	}
	key := [2]string{e.Step, e.Message}
	if note, due := p.due(e, p.counts[key]); due && !p.early(e) {
		p.counts[key] = tally{e.Done, e.Total, time.Now()}
		p.line(e, fmt.Sprintf(" (%d/%d%s)", e.Done, e.Total, note))
	}
	if p.out.terminal && e.Done < e.Total {
		p.draw(e, time.Since(p.began[e.Step]))
	}
}

// early reports whether a count is under way in a step that has only just begun, and may end before anyone waits for it.
func (p *Progress) early(e Event) bool {
	return !p.out.terminal && e.Done < e.Total && time.Since(p.began[e.Step]) < countInterval
}

// due decides whether a count deserves a line of its own. On a terminal that is
// only its end, and a message too long for the bar.
func (p *Progress) due(e Event, last tally) (note string, due bool) {
	quiet, fresh := time.Since(last.printed), e.Total != last.total
	switch {
	case e.Done == e.Total && (fresh || e.Done != last.done):
		return "", true
	case p.out.terminal:
		_, cut := caption(e, p.out.width)
		return "", fresh && cut
	case fresh, e.Done != last.done && quiet >= countInterval:
		return "", true
	}
	return ", " + text.Duration(time.Since(p.began[e.Step])) + " so far", quiet >= signOfLife
}

func (p *Progress) line(e Event, suffix string) {
	p.aboveBar(func() {
		text, s := e.Message+suffix, dim
		if e.Warning {
			text, s = "WARNING: "+text, yellow
		}
		if p.out.terminal {
			p.out.hang(s, pad(escape(e.Step)+" ", stepWidth), text)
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
