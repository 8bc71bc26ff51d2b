package fakeaws

import (
	"fmt"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws/wildcard"
)

// faultFor returns the scripted or random fault that strikes a call, or nil.
func (a *Account) faultFor(q *request) *Fault {
	var first *Fault
	for _, f := range a.faults {
		if !wildcard.Policy(f.Action).Match(q.Action) || f.Match != nil && !f.Match(q.Call) {
			continue
		}
		f.seen++
		if first == nil && f.seen > f.Skip && (f.Times == 0 || f.seen <= f.Skip+f.Times) {
			first = f
		}
	}
	if first == nil && q.unlucky(a.settings.Unkindness.LostReply) {
		first = &Fault{Applied: true}
		if a.chance(0.5) {
			first.Code = q.service.internal
		}
	}
	return first
}

// unlucky draws whether this attempt of a call fails, as it does with probability p.
func (q *request) unlucky(p float64) bool {
	attempt := 1
	_, _ = fmt.Sscanf(q.http.Header.Get("Amz-Sdk-Request"), "attempt=%d", &attempt) // only SDKs count their attempts
	streak := q.account.settings.Unkindness.Streak
	return q.account.chance(p) && (streak == 0 || attempt <= streak)
}

func (f *Fault) err() error {
	if f.Code == "" || f.Code == Disconnect {
		return errDisconnected
	}
	return errorf(f.Code, "The sandbox injected this fault.")
}

func (q *request) throttle() error {
	u := q.account.settings.Unkindness
	if q.unlucky(u.Throttle) || u.TokenBuckets && q.Service == "ec2" && !q.bucket().Allow() {
		return errorf(q.service.throttled, "Rate exceeded")
	}
	return nil
}

// bucket returns the token bucket that an EC2 call draws on.
func (q *request) bucket() *rate.Limiter {
	name, burst, refill := q.Action, 50, rate.Limit(5)
	switch {
	case !q.op.mutating && len(q.Params) <= 2: // nothing but Action and Version
		name, refill = name+" unfiltered", 10
	case !q.op.mutating:
		burst, refill = 100, 20
	case strings.HasSuffix(name, "Tags"):
		burst, refill = 100, 10
	case name == "CreateSnapshot" || name == "CreateVolume" || name == "DeleteSnapshot":
		burst = 100
	}
	if q.region.limiters[name] == nil {
		q.region.limiters[name] = rate.NewLimiter(refill, burst)
	}
	return q.region.limiters[name]
}

// staleness draws the instant that a call sees. Each call draws anew, so reads
// are not monotonic.
func (q *request) staleness() time.Time {
	a := q.account
	if !q.service.eventual || !a.chance(a.settings.Unkindness.StaleRead) {
		return time.Time{}
	}
	return time.Now().Add(-1 - time.Duration(a.dice.Int64N(int64(a.settings.Unkindness.staleBound()))))
}
