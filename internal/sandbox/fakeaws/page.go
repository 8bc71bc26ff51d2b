package fakeaws

import (
	"math"
	"strconv"
	"strings"
)

// unpaged is the page size of a listing that was given no limit.
const unpaged = math.MaxInt32

// afterEmpty marks the token of an empty page, so that the next is not empty too.
const afterEmpty = "+"

// cursor is a position in a listing. Rows are never removed from a table, so
// a position stays valid, and each page costs only the rows it passes.
type cursor struct {
	index      int
	afterEmpty bool
}

func (c cursor) token(action string) string {
	token := action + "-" + strconv.Itoa(c.index)
	if c.afterEmpty {
		token += afterEmpty
	}
	return token
}

// parseCursor reads a token, of which the empty one is the start.
func parseCursor(action, token string) (c cursor, ok bool) {
	if token == "" {
		return c, true
	}
	token, ok = strings.CutPrefix(token, action+"-")
	token, c.afterEmpty = strings.CutSuffix(token, afterEmpty)
	index, err := strconv.ParseUint(token, 10, 31)
	c.index = int(index)
	return c, ok && err == nil
}

// emptyPage reports whether the page at c is to hold nothing but a token.
func (a *Account) emptyPage(c cursor) bool {
	return !c.afterEmpty && a.chance(a.settings.Unkindness.EmptyPage)
}

// page returns up to size of the rows from the call's NextToken on, and the
// token for the rest. at returns nil for a row that is not listed.
func page[T any](q *request, size int32, rows int, at func(int) *T) (items []*T, next string, err error) {
	c, ok := parseCursor(q.Action, q.in.Text("NextToken"))
	if !ok {
		return nil, "", errorf(q.service.badToken, "The token '%s' is invalid.", q.in.Text("NextToken"))
	}
	if q.account.emptyPage(c) {
		return nil, cursor{c.index, true}.token(q.Action), nil
	}
	for i := c.index; i < rows; i++ {
		item := at(i)
		if item == nil {
			continue
		}
		if len(items) == int(size) {
			return items, cursor{index: i}.token(q.Action), nil
		}
		items = append(items, item)
	}
	return items, "", nil
}

// pageOf is page for the resources of a table that keep accepts.
func pageOf[T resource[T]](q *request, t *Table[T], size int32, keep func(*T) bool) ([]*T, string, error) {
	items, next, err := page(q, size, len(t.rows), func(i int) *T {
		if v := t.rows[i].at(q.asOf); v != nil && keep(v) {
			return v
		}
		return nil
	})
	shuffle(q.account, items)
	return items, next, err
}

func shuffle[T any](a *Account, items []T) {
	if a.chance(a.settings.Unkindness.Shuffle) {
		a.dice.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
	}
}
