package ui

import (
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
)

// Checks prints each result's status, id and detail, and under it the fix of
// one that did not pass.
func (p *Printer) Checks(results []check.Result) {
	statusWidth, idWidth := 0, 0
	for _, r := range results {
		word, _ := statusOf(r)
		statusWidth, idWidth = max(statusWidth, columns(word)), max(idWidth, columns(Escape(r.ID)))
	}
	indent := statusWidth + gutter + idWidth + gutter
	room := max(p.prose()-indent, narrowest)
	for _, r := range results {
		word, s := statusOf(r)
		detail := r.Detail
		if r.Resource != "" && !strings.Contains(detail, r.Resource) {
			detail = r.Resource + ": " + detail
		}
		lines := Wrap(detail, room)
		if r.Fix != "" && r.Status != check.Pass {
			lines = append(lines, Wrap("Fix: "+r.Fix, room)...)
		}
		p.beside(p.paint(s, pad(word, statusWidth+gutter))+pad(Escape(r.ID), idWidth+gutter), indent, lines)
	}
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
	return Escape(r.Status), dim
}
