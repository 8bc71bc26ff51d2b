package robustness

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

// errKilled is all that a dead process hears.
var errKilled = &fakeaws.Error{Code: "Killed", Message: "this process is dead"}

// event is a call, or the act of someone other than lifeboat, who has no process.
type event struct {
	fakeaws.Call
	process *process
	// name identifies a changing call within its process.
	name          string
	before, after *state
}

// recorder puts all calls in one order, strikes those that a fault names, and
// keeps the true state after each.
type recorder struct {
	sandbox *sandbox.Sandbox

	// mu is held from before a call takes effect until it is recorded.
	mu        sync.Mutex
	current   event
	now       *state
	events    []event
	processes map[string]*process
	// labels names each of the cluster's volumes by its member and origin.
	labels map[string]string
}

func record(s *sandbox.Sandbox) *recorder {
	r := &recorder{sandbox: s, now: &state{}, processes: map[string]*process{}, labels: map[string]string{}}
	r.observe("old")
	s.Account.Configure(func(settings *fakeaws.Settings) { settings.Before, settings.After = r.before, r.after })
	return r
}

func (r *recorder) before(call fakeaws.Call) error {
	r.mu.Lock()
	p := r.processes[call.AccessKey]
	r.current = event{process: p, before: r.now}
	if call.Mutating {
		r.current.name = p.number(call.Action + " " + r.target(call))
	}
	if p.calls++; p.due(r.current.name, beforeEffect) {
		p.strike()
	}
	if p.dead {
		r.mu.Unlock()
		return errKilled
	}
	return nil
}

func (r *recorder) after(call fakeaws.Call) error {
	e := r.current
	switch {
	case !call.Mutating || !call.Applied:
	case call.Service == "s3":
		r.read(call)
	default:
		r.observe("new")
	}
	e.Call, e.after = call, r.now
	r.events = append(r.events, e)
	p := e.process
	struck := p.due(e.name, afterEffect)
	if struck {
		p.strike()
	}
	dead := p.dead
	r.mu.Unlock()
	if dead {
		return errKilled
	}
	if struck && p.fault.meanwhile != nil {
		p.fault.meanwhile()
	}
	return nil
}

// outsider records something that is done to the account behind lifeboat's back.
func (r *recorder) outsider(name string, act func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := event{Call: fakeaws.Call{Time: time.Now()}, name: name, before: r.now}
	act()
	r.observe("twin")
	e.after = r.now
	r.events = append(r.events, e)
}

func (r *recorder) state() *state {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.now
}

func (r *recorder) recorded() []event {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clip(r.events)
}

// observe reads the volumes and groups. A volume of ours that is new gets a label with origin.
func (r *recorder) observe(origin string) {
	next := *r.now
	next.volumes, next.sizes = map[string]fakeaws.Volume{}, map[string]size{}
	for _, v := range r.sandbox.EC2.Volumes.All() {
		if mark, staged := v.Tags["lifeboat/staged"]; r.labels[v.ID] == "" && staged {
			_, member := stagedFor(mark)
			r.labels[v.ID] = origin + " " + member
		} else if found := claims(v.Tags); r.labels[v.ID] == "" && len(found) > 0 {
			r.labels[v.ID] = origin + " " + found[0].member
		}
		if r.labels[v.ID] != "" && v.State != "deleting" {
			next.volumes[v.ID] = v
		}
	}
	for _, g := range r.sandbox.EC2.Groups.All() {
		next.sizes[g.Name] = size{g.Min, g.Max, g.Desired}
	}
	r.now = &next
}

// read decodes a journal or lock file that was just written. One that cannot be
// decoded stays empty, and so vouches for no change.
func (r *recorder) read(call fakeaws.Call) {
	next, key := *r.now, call.Params["Key"]
	object, _ := r.sandbox.Account.Object(sandbox.Bucket, key)
	switch {
	case key == lockKey:
		if next.lease = (lease{holder: call.AccessKey, written: call.Time}); json.Unmarshal(object.Body, &next.lease) != nil {
			next.lease = lease{}
		}
	case strings.HasPrefix(key, storeDir+"journals/"):
		if next.journal = (journalFile{}); json.Unmarshal(object.Body, &next.journal) != nil {
			next.journal = journalFile{}
		}
	}
	r.now = &next
}

// target names what a call changes without using an id, since ids depend on the
// order in which concurrent calls arrive.
func (r *recorder) target(call fakeaws.Call) string {
	for _, value := range call.Params {
		if call.Action == "CreateVolume" && strings.Contains(value, " run=") {
			_, member := stagedFor(value)
			return member
		}
	}
	if key := call.Params["Key"]; key == lockKey {
		return "lock"
	} else if key != "" {
		return path.Base(path.Dir(key))
	}
	id := subject(call)
	if snapshot, ok := r.sandbox.EC2.Snapshots.Get(id); ok {
		if call.Params["ResourceId.2"] != "" {
			return "set"
		}
		return "snapshot of " + r.labels[snapshot.VolumeID]
	}
	group, _, _ := strings.Cut(id, ".")
	return cmp.Or(r.labels[id], group)
}

// subject returns the id or name of the resource that a call is about.
func subject(call fakeaws.Call) string {
	p := call.Params
	return cmp.Or(p["ResourceId.1"], p["VolumeId"], p["SnapshotId"], p["AutoScalingGroupName"], p["Key"])
}

// renews reports whether an event only keeps the lock alive.
func (e event) renews() bool {
	return e.Params["Key"] == lockKey && e.before.lease.holder == e.AccessKey && !e.after.lease.Released && e.Params["If-Match"] != ""
}

// transcript lists the changes, with the reads and renewals between them counted.
func (r *recorder) transcript() string {
	var text strings.Builder
	others := 0
	for _, e := range r.events {
		if e.name == "" || e.renews() {
			others++
			continue
		}
		if others > 0 {
			fmt.Fprintf(&text, "%30s (%d reads and renewals)\n", "", others)
		}
		others = 0
		detail := subject(e.Call)
		if e.Service == "s3" {
			detail = e.after.journal.step()
		} else if desired, ok := e.Params["DesiredCapacity"]; ok {
			detail = "to " + desired
		}
		fmt.Fprintf(&text, "%9.3fs %-19s %s %s %s\n", e.Time.Sub(r.events[0].Time).Seconds(), e.AccessKey, e.name, detail, e.Error)
	}
	return text.String()
}

// changes returns the names of a process's changing calls, with one renewal standing for all.
func (r *recorder) changes(p *process) []string {
	var names []string
	renewed := false
	for _, e := range r.events {
		last := e.Params["Key"] == lockKey && e.after.lease.Released // the same as a kill after the call before it
		if e.process == p && e.name != "" && !last && (!e.renews() || !renewed) {
			names, renewed = append(names, e.name), renewed || e.renews()
		}
	}
	return names
}
