package fakeaws

import "time"

// terminatedListed is how long a terminated instance stays in its table.
const terminatedListed = time.Hour

// Terminate shuts an instance down with no regard for lifecycle hooks, and
// reports whether it exists. Its group, if any, replaces it.
func (r *Region) Terminate(instanceID string) bool {
	return r.Instances.Edit(instanceID, func(i *Instance) { i.shutDown("Terminating") })
}

func (i *Instance) shutDown(lifecycle string) {
	if i.State == "terminated" {
		return
	}
	i.State, i.Waiting = "shutting-down", nil
	if i.Group != "" {
		i.Lifecycle = lifecycle
	}
}

// instanceChanged sets off what follows from an instance's new state, whether
// a group, a timer or a direct edit brought it about.
func (r *Region) instanceChanged(before, after *Instance) {
	a := r.account
	r.unsettle()
	if after == nil {
		r.halt(before, func() { r.releaseVolumes(before.ID) })
		return
	}
	if before != nil && before.State == after.State {
		return
	}
	switch id := after.ID; after.State {
	case "pending":
		a.after(a.settings.BootTime, func() { r.Instances.edit(id, (*Instance).finishBoot) })
	case "running":
		r.start(after)
	case "stopped":
		r.halt(after, func() {})
	case "shutting-down":
		a.after(a.settings.ShutdownTime, func() {
			r.halt(after, func() { r.Instances.edit(id, func(i *Instance) { i.State = "terminated" }) })
		})
	case "terminated":
		r.halt(after, func() { r.releaseVolumes(id) })
		a.after(terminatedListed, func() { r.Instances.remove(id) })
	}
}

func (i *Instance) finishBoot() {
	if i.State == "pending" {
		i.State = "running"
	}
	if i.Lifecycle == "Pending" {
		i.Lifecycle = "InService"
	}
}

func (r *Region) start(i *Instance) {
	r.started[i.ID] = true
	if onStart := r.account.settings.OnStart; onStart != nil {
		r.inTurn(i.ID, func() { onStart(i.clone()) }, func() {})
	}
}

// halt tells OnStop of an instance that was running, then calls done under the lock.
func (r *Region) halt(i *Instance, done func()) {
	onStop, ran := r.account.settings.OnStop, r.started[i.ID]
	delete(r.started, i.ID)
	switch {
	case ran && onStop != nil:
		r.inTurn(i.ID, func() { onStop(i.clone()) }, done)
	case r.callbacks[i.ID] != nil:
		r.inTurn(i.ID, func() {}, done)
	default:
		r.account.after(0, done)
	}
}

// inTurn runs callback without the lock once the instance's earlier callbacks
// have returned, and then done under the lock.
func (r *Region) inTurn(instanceID string, callback, done func()) {
	a, earlier, returned := r.account, r.callbacks[instanceID], make(chan struct{})
	r.callbacks[instanceID] = returned
	a.spawn(func() {
		defer close(returned)
		if earlier != nil {
			<-earlier
		}
		callback()
		a.lock()
		defer a.unlock()
		if r.callbacks[instanceID] == returned {
			delete(r.callbacks, instanceID)
		}
		done()
	})
}
