// Package report shows a drill's record as one HTML page.
package report

import (
	_ "embed"
	"html/template"
	"io"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/ops/drill"
	"github.com/lifeboat/lifeboat/internal/ui/page"
)

var (
	//go:embed report.html
	layout string

	html = page.New(layout, "", template.FuncMap{
		"clock":  func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
		"change": func(c drill.Count) int { return *c.Live - c.Set },
	})
)

// view is a record, arranged for the page.
type view struct {
	*drill.Record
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
	v := view{Record: record, Title: record.Title(), Timeline: layOut(record), Tally: map[string]int{}}
	all := record.Results("")
	v.Findings = check.Failures(all)
	for _, result := range all {
		v.Tally[result.Status]++
		if result.Status == check.Warn {
			v.Findings = append(v.Findings, result)
		}
	}
	for _, p := range drill.Phases {
		if results := record.Results(p.Name); len(results) > 0 {
			v.Phases = append(v.Phases, phase{p.Title, results})
		}
	}
	return html.Execute(w, v)
}
