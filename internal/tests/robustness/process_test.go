package robustness

import (
	"context"
	"fmt"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/volumes"
)

// moment is when, within a call, a fault strikes.
type moment string

const (
	beforeEffect moment = "before"
	afterEffect  moment = "after"
)

// harm is what a fault does to its process.
type harm string

const (
	// After a kill no call gets through, not even the one that frees the lock.
	kill      harm = "kill"
	interrupt harm = "Ctrl-C"
)

// fault strikes a process once: at the changing call named at, or else at the
// nth call of any kind. The zero value never strikes.
type fault struct {
	harm   harm
	moment moment
	at     string
	nth    int
	// meanwhile runs while the call waits for its reply.
	meanwhile func()
}

func (f fault) String() string {
	if f.at == "" {
		return fmt.Sprintf("%s %s call %d", f.harm, f.moment, f.nth)
	}
	return fmt.Sprintf("%s %s %s", f.harm, f.moment, f.at)
}

// process is one command on a machine of its own: it shares nothing with the
// others but the account. The recorder's lock guards it.
type process struct {
	key     string
	command command
	fault   fault
	cancel  context.CancelFunc

	calls  int
	counts map[string]int
	struck time.Time
	dead   bool
	// err is what the command returned.
	err error
}

// number tells apart the calls that do the same thing to the same target.
func (p *process) number(name string) string {
	p.counts[name]++
	return fmt.Sprintf("%s #%d", name, p.counts[name])
}

func (p *process) due(name string, now moment) bool {
	f := p.fault
	return p.struck.IsZero() && f.moment == now && (f.at != "" && f.at == name || f.nth == p.calls)
}

func (p *process) strike() {
	p.struck, p.dead = time.Now(), p.fault.harm == kill
	if p.fault.harm != "" {
		p.cancel()
	}
}

// stopped reports whether a fault ended the process.
func (p *process) stopped() bool { return !p.struck.IsZero() && p.fault.harm != "" }

// run carries out a command under a new access key, and returns when it has ended.
func (w *world) run(c command, f fault) *process {
	ctx, cancel := context.WithCancel(w.t.Context())
	defer cancel()
	p := &process{command: c, fault: f, cancel: cancel, counts: map[string]int{}}
	w.mu.Lock()
	p.key = fmt.Sprintf("%d-%s", len(w.processes)+1, c)
	w.processes[p.key] = p
	w.mu.Unlock()
	p.err = w.execute(ctx, c, volumes.Cluster{Name: cluster, AWS: w.Account.Config(p.key, sandbox.Region), State: sandbox.StateStore})
	w.t.Logf("%s ended at %s: %v", p.key, time.Now().Format(time.TimeOnly), p.err)
	if !p.dead && !w.unkind() {
		if held := w.state().lease; held.holder == p.key && !held.Released {
			w.add(errLockKept, "by %s", p.key)
		}
	}
	return p
}
