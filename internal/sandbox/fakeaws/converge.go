package fakeaws

import (
	"cmp"
	"slices"
	"time"
)

const (
	// retryDelay is how long a group waits after it failed to launch or scale in.
	retryDelay    = 30 * time.Second
	maxActivities = 1000
)

// unsettle has the region's groups looked at before the lock is released.
func (r *Region) unsettle() {
	if a := r.account; !slices.Contains(a.unsettled, r) {
		a.unsettled = append(a.unsettled, r)
	}
}

// retryNow ends every group's wait to retry.
func (r *Region) retryNow() {
	clear(r.retryAt)
	r.unsettle()
}

// retryOnChange lets a launch that failed for want of something in t succeed as soon as it is there.
func retryOnChange[T resource[T]](r *Region, t *Table[T]) {
	t.changed = func(_, _ *T) { r.retryNow() }
}

func (r *Region) groupChanged(before, after *Group) {
	if before != nil && after != nil && (before.Desired != after.Desired || before.Template != after.Template) {
		delete(r.retryAt, after.Name)
	}
	r.unsettle()
}

// converge takes each group one step towards its desired size. Each step is a
// change, which brings the region back here.
func (r *Region) converge() {
	members := map[string][]*Instance{}
	for i := range r.Instances.all() {
		members[i.Group] = append(members[i.Group], i)
	}
	for g := range r.Groups.all() {
		serving := r.sweep(g, members[g.Name])
		switch {
		case time.Now().Before(r.retryAt[g.Name]):
		case len(serving) < int(g.Desired) && !g.suspends("Launch"):
			r.scaleOut(g, serving)
		case len(serving) > int(g.Desired) && !g.suspends("Terminate"):
			r.scaleIn(g, serving)
		}
	}
}

func (g *Group) suspends(process string) bool { return slices.Contains(g.Suspended, process) }

// sweep writes off a group's dead instances, and returns those that count towards its size.
func (r *Region) sweep(g *Group, members []*Instance) (serving []*Instance) {
	for _, i := range members {
		switch {
		case i.Lifecycle == "Terminated":
		case i.State == "terminated":
			r.Instances.edit(i.ID, func(i *Instance) { i.Lifecycle, i.Waiting = "Terminated", nil })
		case i.Lifecycle != "Pending" && i.Lifecycle != "InService":
		case i.State == "pending" || i.State == "running" || g.suspends("ReplaceUnhealthy") || g.suspends("Terminate"):
			serving = append(serving, i)
		default:
			r.Instances.edit(i.ID, func(i *Instance) { i.shutDown("Terminating") })
		}
	}
	return serving
}

func (r *Region) scaleOut(g *Group, serving []*Instance) {
	i, failure := r.newInstance(g, serving)
	if failure != "" {
		r.backOff(g, Activity{Status: "Failed", Description: "Launching a new EC2 instance.  Status Reason: " + failure, Message: failure})
		return
	}
	r.note(g, Activity{Status: "Successful", Description: "Launching a new EC2 instance: " + r.Instances.add(i).ID})
}

func (r *Region) scaleIn(g *Group, serving []*Instance) {
	at := slices.IndexFunc(serving, func(i *Instance) bool { return !i.Protected })
	if at < 0 {
		const reason = "Could not scale to desired capacity because all remaining instances are protected from scale-in."
		r.backOff(g, Activity{Status: "Cancelled", Description: reason, Message: reason})
		return
	}
	id := serving[at].ID
	r.Instances.edit(id, func(i *Instance) { i.Lifecycle = "Terminating" })
	r.note(g, Activity{Status: "Successful", Description: "Terminating EC2 instance: " + id})
	r.account.after(g.DrainTime, func() { r.runHooks(g, id) })
}

// runHooks holds an instance for each of its group's termination hooks.
func (r *Region) runHooks(g *Group, id string) {
	r.Instances.edit(id, func(i *Instance) {
		if i.State == "shutting-down" || i.State == "terminated" {
			return
		}
		for _, hook := range g.Hooks {
			if !hook.Launching {
				i.Lifecycle, i.Waiting = "Terminating:Wait", append(i.Waiting, hook.Name)
				r.account.after(hook.timeout(), func() { r.completeHook(id, hook.Name, hook.result()) })
			}
		}
		if len(i.Waiting) == 0 {
			i.shutDown("Terminating")
		}
	})
}

func (h Hook) timeout() time.Duration { return cmp.Or(h.Timeout, time.Hour) }
func (h Hook) result() string         { return cmp.Or(h.Result, "CONTINUE") }

// completeHook ends one hook's hold on an instance, and reports whether it had
// one. ABANDON ends the holds of the other hooks too.
func (r *Region) completeHook(id, hook, result string) bool {
	if i := r.Instances.get(id); i == nil || !slices.Contains(i.Waiting, hook) {
		return false
	}
	r.Instances.edit(id, func(i *Instance) {
		i.Waiting = slices.DeleteFunc(i.Waiting, func(name string) bool { return name == hook })
		if len(i.Waiting) == 0 || result == "ABANDON" {
			i.shutDown("Terminating:Proceed")
		}
	})
	return true
}

func (r *Region) backOff(g *Group, failure Activity) {
	r.note(g, failure)
	r.retryAt[g.Name] = time.Now().Add(retryDelay)
	r.account.after(retryDelay, r.unsettle)
}

func (r *Region) note(g *Group, activity Activity) {
	activity.ID, activity.Start = r.account.newID("activity-"), time.Now()
	r.Groups.edit(g.Name, func(g *Group) {
		g.Activities = append(g.Activities[max(0, len(g.Activities)+1-maxActivities):], activity)
	})
}
