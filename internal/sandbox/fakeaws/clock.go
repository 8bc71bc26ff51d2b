package fakeaws

import (
	"slices"
	"sort"
	"time"
)

// clock is the account's queue of future changes. One timer serves them all,
// so changes due at the same instant happen in the order they were scheduled.
type clock struct {
	events []event
	timer  *time.Timer
	set    time.Time // when the timer fires; zero if it is not running
}

type event struct {
	due   time.Time
	apply func()
}

func (c *clock) stop() {
	c.events = nil
	if c.timer != nil {
		c.timer.Stop()
	}
}

// after schedules apply to run under the lock once delay has passed.
func (a *Account) after(delay time.Duration, apply func()) {
	if a.isClosed() {
		return
	}
	c, due := &a.clock, time.Now().Add(delay)
	at := sort.Search(len(c.events), func(i int) bool { return c.events[i].due.After(due) })
	c.events = slices.Insert(c.events, at, event{due, apply})
}

// catchUp applies due events, and what follows from them, until none is left.
func (a *Account) catchUp() {
	for c := &a.clock; ; {
		switch {
		case len(a.unsettled) > 0:
			r := a.unsettled[0]
			a.unsettled = a.unsettled[1:]
			r.converge()
		case len(c.events) > 0 && !c.events[0].due.After(time.Now()):
			next := c.events[0]
			c.events = c.events[1:]
			next.apply()
		default:
			return
		}
	}
}

// wind sets the timer for the next event.
func (a *Account) wind() {
	c := &a.clock
	if len(c.events) == 0 || c.set.Equal(c.events[0].due) {
		return
	}
	c.set = c.events[0].due
	if c.timer != nil {
		c.timer.Reset(time.Until(c.set))
		return
	}
	c.timer = time.AfterFunc(time.Until(c.set), func() {
		a.lock()
		defer a.unlock()
		c.set = time.Time{}
	})
}
