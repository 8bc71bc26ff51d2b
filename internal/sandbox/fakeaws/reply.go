package fakeaws

import (
	"bytes"
	"encoding/xml"
	"net/http"
	"strconv"
	"time"
)

// reply is an HTTP response being built, most often as XML.
type reply struct {
	bytes.Buffer
	status int
	header http.Header
}

func newReply() *reply {
	return &reply{status: http.StatusOK, header: http.Header{"Content-Type": {"text/xml"}}}
}

func (w *reply) element(name string, content func()) {
	w.tag("<", name)
	content()
	w.tag("</", name)
}

func (w *reply) tag(opening, name string) {
	w.WriteString(opening)
	w.WriteString(name)
	w.WriteByte('>')
}

func (w *reply) text(name, value string) {
	w.element(name, func() { _ = xml.EscapeText(w, []byte(value)) }) // a buffer takes all
}

// optional is text for an element that AWS leaves out when it is empty.
func (w *reply) optional(name, value string) {
	if value != "" {
		w.text(name, value)
	}
}

func (w *reply) number(name string, value int32) { w.text(name, strconv.Itoa(int(value))) }

// positive is number for an element that AWS leaves out when it is zero.
func (w *reply) positive(name string, value int32) {
	if value > 0 {
		w.number(name, value)
	}
}

func (w *reply) boolean(name string, value bool) { w.text(name, strconv.FormatBool(value)) }

func (w *reply) time(name string, value time.Time) {
	if !value.IsZero() {
		w.text(name, value.UTC().Format("2006-01-02T15:04:05.000Z"))
	}
}

func (w *reply) texts(name, item string, values []string) {
	w.element(name, func() {
		for _, value := range values {
			w.text(item, value)
		}
	})
}

// writeList writes an element that holds one item element for each value.
func writeList[T any](w *reply, name, item string, values []T, write func(T)) {
	w.element(name, func() {
		for _, value := range values {
			w.element(item, func() { write(value) })
		}
	})
}
