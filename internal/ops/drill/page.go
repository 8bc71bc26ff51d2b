package drill

import (
	_ "embed"
	"html/template"
	"io"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/text"
)

var (
	//go:embed page.html
	layout string

	html = text.NewPage(layout, "", template.FuncMap{
		"clock":  func(t time.Time) string { return t.UTC().Format(time.TimeOnly) },
		"change": func(c Count) int { return *c.Live - c.Set },
	})
)

// view is a record, arranged for the page.
type view struct {
	*Record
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

// WritePage shows a record as one HTML page.
func WritePage(w io.Writer, record *Record) error {
	v := view{Record: record, Title: record.Title(), Timeline: layOut(record), Tally: map[string]int{}}
	all := record.Results("")
	v.Findings = check.Failures(all)
	for _, result := range all {
		v.Tally[result.Status]++
		if result.Status == check.Warn {
			v.Findings = append(v.Findings, result)
		}
	}
	for _, p := range Phases {
		if results := record.Results(p.Name); len(results) > 0 {
			v.Phases = append(v.Phases, phase{p.Title, results})
		}
	}
	return html.Execute(w, v)
}
