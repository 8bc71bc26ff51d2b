package fakeaws

import "io"

// withDisks runs use without the lock before the call replies, keeping content
// open meanwhile, and then done under the lock. With no Disks only done runs.
func (q *request) withDisks(content Content, use func(Disks) error, done func(error)) {
	a := q.account
	disks := a.settings.Disks
	if disks == nil {
		done(nil)
		return
	}
	q.withContent(content, func() error {
		err := use(disks)
		a.lock()
		defer a.unlock()
		done(err)
		return nil
	})
}

// withContent finishes a call with use, which runs without the lock while
// content is kept open.
func (q *request) withContent(content Content, use func() error) {
	a := q.account
	a.hold(content, +1)
	q.unlocked = func() error {
		err := use()
		a.lock()
		defer a.unlock()
		a.hold(content, -1)
		return err
	}
}

// hold counts the users of content, and closes it when the last has gone.
func (a *Account) hold(content Content, users int) {
	closer, ok := content.(io.Closer)
	if !ok {
		return
	}
	if a.holders[closer] += users; a.holders[closer] == 0 {
		delete(a.holders, closer)
		a.spawn(func() { _ = closer.Close() }) // the data is being thrown away
	}
}
