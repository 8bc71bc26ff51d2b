// Package page makes HTML pages that need nothing else: no script, font, image
// or style sheet. They share one look, on screen and on paper.
package page

import (
	_ "embed"
	"html/template"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/text"
)

var (
	//go:embed parts.html
	parts string
	//go:embed page.css
	style string
)

// New returns the template of a page, which may use those of parts.html and the
// functions here and in more. css is added to the shared style. New panics if
// layout is not a template.
func New(layout, css string, more template.FuncMap) *template.Template {
	shared := template.FuncMap{
		"style":    func() template.CSS { return template.CSS(style + css) },
		"duration": duration,
		"time":     func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"pieces":   pieces,
		"split":    strings.Split,
	}
	return template.Must(template.New("page").Funcs(shared).Funcs(more).Parse(parts + layout))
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
