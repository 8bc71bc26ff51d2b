package text

import (
	"bytes"
	_ "embed"
	"html/template"
	"strings"
	"time"
)

var (
	//go:embed page.html
	parts string
	//go:embed page.css
	style string
)

// NewPage returns the template of an HTML page that needs no other file. It may use those of page.html and the
// functions here and in more. css is added to the shared style. It panics if
// layout is not a template.
func NewPage(layout, css string, more template.FuncMap) *template.Template {
	shared := template.FuncMap{
		"style":    func() template.CSS { return template.CSS(style + css) },
		"duration": pageDuration,
		"time":     func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
		"pieces":   pieces,
		"split":    strings.Split,
	}
	return template.Must(template.New("page").Funcs(shared).Funcs(more).Parse(parts + layout))
}

func pageDuration(d time.Duration) string {
	if d < time.Second {
		return "<1s"
	}
	return Duration(d)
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

// IsPage reports whether a file that starts with head is one of NewPage's.
func IsPage(head []byte) bool {
	const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`
	return bytes.HasPrefix(head, []byte("<!DOCTYPE html>")) && bytes.Contains(head, []byte(policy))
}
