package report

import (
	"cmp"

	"github.com/lifeboat/lifeboat/internal/source"

	_ "embed"
	"html/template"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/text"
)

// maxRows is how many gaps, and how many sets with a problem, the page lists. The JSON has all.
const maxRows = 25

var (
	//go:embed report.html
	layout string
	//go:embed report.css
	style string

	html = text.NewPage(layout, style,
		template.FuncMap{"minute": minute, "seconds": Duration, "count": text.Count, "who": who, "source": sourceName})
)

// view is a report, arranged for the page.
type view struct {
	*Report
	N        Counts
	Timeline timeline
	// Longest are the longest gaps, and Troubled the newest sets that are not restorable or follow a loss of data.
	Longest       []Gap
	Troubled      []Backup
	TroubledCount int
}

// Write writes the report as one HTML page.
func (r *Report) Write(w io.Writer) error {
	v := view{Report: r, N: r.Count(), Timeline: r.timeline()}
	v.Longest = slices.SortedStableFunc(slices.Values(r.Gaps), func(a, b Gap) int { return cmp.Compare(b.Seconds, a.Seconds) })
	v.Longest = v.Longest[:min(len(v.Longest), maxRows)]
	for _, b := range r.Backups {
		if !b.Restorable() || b.Break {
			v.Troubled = append(v.Troubled, b)
		}
	}
	v.TroubledCount = len(v.Troubled)
	v.Troubled = v.Troubled[max(len(v.Troubled)-maxRows, 0):]
	return html.Execute(w, v)
}

// Tone is the class of the page's header. Only a whole period within a target, and with no loss of data, is shown as a pass.
func (v view) Tone() string {
	switch {
	case v.Missed() || v.NewestDeleted != nil:
		return "failed"
	case v.Whole() && v.TargetSeconds != nil && v.WorstRecoveryPoint.Set != "" && len(v.breaks()) == 0:
		return "passed"
	}
	return "neutral"
}

// Newest returns the newest archive.
func (v view) Newest() Archive { return v.Archives[len(v.Archives)-1] }

func minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// sourceName returns what a run restored, without the flag that only a command needs.
func sourceName(words string) string { return source.FromWords(words).String() }

// who returns a caller without its AWS identity, which is too long for a row.
func who(caller string) string {
	name, _, _ := strings.Cut(caller, " (")
	return name
}
