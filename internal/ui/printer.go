package ui

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/lifeboat/lifeboat/internal/text"
)

// pageWidth is the width of prose everywhere, and of everything off a terminal.
const pageWidth = 80

// A style is the parameter of an ANSI graphics sequence.
type style string

const (
	plain  style = ""
	bold   style = "1"
	dim    style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "1;33"
)

// Printer lays out text for people. It keeps the first write error for Err, so
// that a closed pipe stops the output and not the work.
type Printer struct {
	// Flags complete the commands in prose. Lines, headings and fields hold data, and stay as they are.
	Flags text.Flags
	// Verbose asks for what needs no attention too, such as the checks that passed.
	Verbose bool

	w        io.Writer
	width    int
	terminal bool
	color    bool
	// spaced is true at the start and after an empty line.
	spaced bool
	err    error
}

// NewPrinter returns a printer that suits w: with the terminal's width and,
// unless NO_COLOR is set, in colour; or 80 columns of plain text.
func NewPrinter(w io.Writer) *Printer {
	p := &Printer{w: w, width: pageWidth, spaced: true}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		p.terminal, p.color = true, os.Getenv("NO_COLOR") == ""
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			p.width = max(width, 40)
		}
	}
	return p
}

// Write passes data through as it is, for files and manifests.
func (p *Printer) Write(data []byte) (int, error) {
	if p.err != nil {
		return 0, p.err
	}
	n, err := p.w.Write(data)
	p.err, p.spaced = err, false
	return n, err
}

// Err returns the first error that a write met.
func (p *Printer) Err() error { return p.err }

// Line prints one line, however long.
func (p *Printer) Line(format string, args ...any) { p.put(escape(fmt.Sprintf(format, args...))) }

// Gap makes sure that one empty line follows what was printed, if anything was.
func (p *Printer) Gap() {
	if !p.spaced {
		p.put("")
	}
}

// Heading starts a section.
func (p *Printer) Heading(format string, args ...any) {
	p.Gap()
	for _, line := range Wrap(fmt.Sprintf(format, args...), p.prose()) {
		p.put(p.paint(bold, line))
	}
}

// Paragraph prints wrapped text.
func (p *Printer) Paragraph(format string, args ...any) { p.Item("", format, args...) }

// Item prints wrapped text that hangs from lead, such as "  - " or "1. ".
func (p *Printer) Item(lead, format string, args ...any) {
	p.hang(plain, escape(lead), p.Flags.Message(fmt.Sprintf(format, args...)))
}

// Warning prints a paragraph that stands out.
func (p *Printer) Warning(format string, args ...any) {
	p.hang(yellow, "Warning: ", p.Flags.Message(fmt.Sprintf(format, args...)))
}

// Command prints a command line to be copied: indented, and never wrapped.
func (p *Printer) Command(line string) { p.put("    " + escape(p.Flags.Command(line))) }

// Failure prints why a command failed, what to do about it, and the other ways on. The
// lines of a cause stay lines, indented so that none can pass for a message of its own.
func (p *Printer) Failure(cause string, steps, others []string) {
	lead := "Error: "
	for line := range strings.SplitSeq(strings.TrimSpace(cause), "\n") {
		p.hang(red, lead, p.Flags.Message(line))
		lead = pad("", len(lead))
	}
	for _, step := range steps {
		p.Next("%s", step)
	}
	for _, other := range others {
		p.Or("%s", other)
	}
}

// Next prints what to do now.
func (p *Printer) Next(format string, args ...any) {
	p.hang(bold, "Next:  ", p.Flags.Message(fmt.Sprintf(format, args...)))
}

// Or prints another way than the one under Next.
func (p *Printer) Or(format string, args ...any) { p.Item("Or:    ", format, args...) }

// Fields prints names and values in two columns, leaving out empty values. Its
// arguments are a name, its value, the next name, and so on.
func (p *Printer) Fields(pairs ...string) {
	width := 0
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			width = max(width, columns(escape(pairs[i])))
		}
	}
	for i := 0; i+1 < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			p.hang(plain, pad(escape(pairs[i])+":", width+3), pairs[i+1])
		}
	}
}

// hang prints text beside lead, which is escaped already.
func (p *Printer) hang(s style, lead, text string) {
	indent := columns(lead)
	p.beside(p.paint(s, lead), indent, Wrap(text, p.prose()-indent))
}

func (p *Printer) beside(lead string, indent int, lines []string) {
	for _, line := range lines {
		p.put(lead + line)
		lead = pad("", indent)
	}
}

func (p *Printer) prose() int { return min(p.width, pageWidth) }

func (p *Printer) paint(s style, text string) string {
	if !p.color || s == plain || strings.TrimSpace(text) == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

func (p *Printer) put(line string) {
	line = strings.TrimRight(line, " ")
	_, _ = io.WriteString(p, line+"\n") // Write keeps the error.
	p.spaced = line == ""
}
