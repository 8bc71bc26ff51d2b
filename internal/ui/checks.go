package ui

import (
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Checks prints each result's status, id and detail, and under it the fix of
// one that did not pass. Results in a row that share a fix get it once, at their end.
func (p *Printer) Checks(results []check.Result) {
	statusWidth, idWidth := 0, 0
	for _, r := range results {
		word, _ := statusOf(r)
		statusWidth, idWidth = max(statusWidth, columns(word)), max(idWidth, columns(escape(r.ID)))
	}
	indent := statusWidth + gutter + idWidth + gutter
	room := max(p.prose()-indent, narrowest)
	for i, r := range results {
		if i+1 < len(results) && results[i+1].Fix == r.Fix && results[i+1].Status != check.Pass {
			r.Fix = ""
		}
		word, s := statusOf(r)
		detail := p.Flags.Message(r.Detail)
		if r.Resource != "" && !strings.Contains(detail, r.Resource) {
			detail = r.Resource + ": " + detail
		}
		wrap := func(width int) []string {
			if r.Fix == "" || r.Status == check.Pass {
				return Wrap(detail, width)
			}
			return append(Wrap(detail, width), Wrap("Fix: "+p.Flags.Message(r.Fix), width)...)
		}
		status, lines := p.paint(s, pad(word, statusWidth+gutter)), wrap(room)
		// Rather than let the terminal break a long name, start under the id.
		if p.terminal && slices.ContainsFunc(lines, func(line string) bool { return indent+columns(line) > p.width }) {
			p.beside(status, statusWidth+gutter, append([]string{escape(r.ID)}, wrap(p.prose()-statusWidth-gutter)...))
			continue
		}
		p.beside(status+pad(escape(r.ID), idWidth+gutter), indent, lines)
	}
}

// Findings prints the results that need attention, and the rest too if p is verbose.
func (p *Printer) Findings(results []check.Result) {
	p.Checks(lists.Filter(results, func(r check.Result) bool { return p.Verbose || r.NeedsAttention() }))
}

// Tally returns the sentences that count the checks which passed, and name those that could not look.
func (p *Printer) Tally(results []check.Result) string {
	with := func(status string) []check.Result {
		return lists.Filter(results, func(r check.Result) bool { return r.Status == status })
	}
	sentences := text.Count(len(with(check.Pass)), "check") + " passed."
	if skipped := check.IDs(with(check.Skipped)); len(skipped) > 0 {
		sentences += " Not checked: " + strings.Join(skipped, ", ") + "."
	}
	if !p.Verbose {
		sentences += " -v shows more."
	}
	return sentences
}

// statusOf puts what needs attention in capitals, which stand out without colour too.
func statusOf(r check.Result) (string, style) {
	switch {
	case r.Waived:
		return "WAIVED", yellow
	case r.Status == check.Fail:
		return "FAIL", red
	case r.Status == check.Warn:
		return "WARN", yellow
	case r.Status == check.Pass:
		return check.Pass, green
	}
	return escape(r.Status), dim
}
