// Package report shows a drill's record as one HTML page that needs nothing
// else: no script, font, image or style sheet.
package report

import (
	_ "embed"
	"html/template"
	"io"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/text"
)

var (
	//go:embed report.html
	layout string
	//go:embed report.css
	style string

	page = template.Must(template.New("report").Funcs(template.FuncMap{
		"duration": duration,
		"time":     func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"clock":    func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
		"pieces":   pieces,
		"split":    strings.Split,
		"change":   func(c drill.Count) int { return *c.Live - c.Set },
	}).Parse(layout))
)

// view is a record, arranged for the page.
type view struct {
	*drill.Record
	Style    template.CSS
	Title    string
	Timeline timeline
	// Findings holds the failures and then the warnings, which come before all else.
	Findings []check.Result
	Phases   []phase
	Tally    map[string]int
}

type phase struct {
	Title  string
	Checks []check.Result
}

// Write writes the page for a record.
func Write(w io.Writer, record *drill.Record) error {
	v := view{Record: record, Style: template.CSS(style), Title: record.Title(), Timeline: layOut(record), Tally: map[string]int{}}
	all := record.Results("")
	v.Findings = check.Failures(all)
	for _, result := range all {
		if v.Tally[result.Status]++; result.Status == check.Warn {
			v.Findings = append(v.Findings, result)
		}
	}
	for _, p := range drill.Phases {
		if results := record.Results(p.Name); len(results) > 0 {
			v.Phases = append(v.Phases, phase{p.Title, results})
		}
	}
	return page.Execute(w, v)
}

func duration(d time.Duration) string {
	if d < time.Second {
		return "<1s"
	}
	return text.Duration(d)
}

// piece is a stretch of a message: prose, or a command that stood in backticks.
type piece struct {
	Text string
	Code bool
}

func pieces(message string) []piece {
	parts := strings.Split(message, "`")
	if len(parts)%2 == 0 {
		return []piece{{Text: message}}
	}
	list := make([]piece, len(parts))
	for i, part := range parts {
		list[i] = piece{part, i%2 == 1}
	}
	return list
}
