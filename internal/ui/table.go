package ui

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/lists"
)

const (
	gutter = 2
	// narrowest is the least room in which the last column is worth wrapping.
	narrowest = 16
)

// Table is rows under a header. To fit the page it wraps its last column, and
// shows as many of the columns whose header ends in "?" as have room, from the
// left. It never cuts a value, since most of them are ids to be copied.
type Table struct {
	header []string
	rows   [][]string
}

// NewTable returns a table with no rows.
func NewTable(header ...string) *Table { return &Table{header: header} }

// Row adds a row. An empty cell shows as "-", so that awk counts the fields right.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(t.header))
	for i := range min(len(cells), len(row)) {
		row[i] = escape(cells[i])
	}
	t.rows = append(t.rows, row)
}

type column struct {
	index, width int
	// least is the width to which the column can be wrapped.
	least    int
	optional bool
}

// Table prints t. An optional column with nothing in it is left out.
func (p *Printer) Table(t *Table) {
	shown := t.fit(p.width)
	if len(shown) == 0 {
		return
	}
	last := shown[len(shown)-1]
	lead := func(cell func(int) string) string {
		var line strings.Builder
		for _, c := range shown[:len(shown)-1] {
			line.WriteString(pad(cmp.Or(cell(c.index), "-"), c.width+gutter))
		}
		return line.String()
	}
	p.put(p.paint(bold, lead(t.title)+t.title(last.index)))
	for _, row := range t.rows {
		start := lead(func(i int) string { return row[i] })
		indent := columns(start)
		cell := row[last.index]
		if complete := completer(p.Flags, t.title(last.index)); complete != nil {
			cell = complete(cell)
		}
		p.beside(start, indent, Wrap(cell, max(p.width-indent, narrowest)))
	}
}

func (t *Table) title(i int) string { return escape(strings.TrimSuffix(t.header[i], "?")) }

// measure returns the columns that are required or have something in them.
func (t *Table) measure() []column {
	var shown []column
	for i, header := range t.header {
		c := column{index: i, optional: strings.HasSuffix(header, "?")}
		for _, row := range t.rows {
			c.width = max(c.width, columns(row[i]))
			for _, word := range words(row[i]) {
				c.least = max(c.least, columns(word))
			}
		}
		if c.width > 0 || !c.optional {
			c.width = max(c.width, columns(t.title(i)))
			c.least = max(c.least, columns(t.title(i)), min(c.width, narrowest))
			shown = append(shown, c)
		}
	}
	return shown
}

func (t *Table) fit(width int) []column {
	all := t.measure()
	shown := lists.Filter(all, func(c column) bool { return !c.optional })
	for _, c := range all {
		if !c.optional {
			continue
		}
		wider := append(slices.Clone(shown), c)
		slices.SortFunc(wider, func(a, b column) int { return a.index - b.index })
		if needed(wider) <= width {
			shown = wider
		}
	}
	return shown
}

func needed(shown []column) int {
	total := shown[len(shown)-1].least
	for _, c := range shown[:len(shown)-1] {
		total += c.width + gutter
	}
	return total
}
