package robustness

import (
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
)

const (
	leaseTime = 15 * time.Second
	tagLimit  = 50
)

// review walks the record, and remembers what the validators need of its past.
type review struct {
	*world
	// looks holds what each process last did.
	looks map[*process]*looks
	// meddled is the last act of an outsider, if any, and meddledAt its place.
	meddled   time.Time
	meddledAt int
	everLive  map[string]bool
	// made holds, for each run and member, that a volume was made.
	made map[[2]string]bool
}

// looks holds places in the record, counted from 1.
type looks struct {
	byID, byFilter, retagged, retired int
	searched                          time.Time
}

// checkRecord validates every call.
func (w *world) checkRecord() {
	r := &review{world: w, looks: map[*process]*looks{}, everLive: map[string]bool{}, made: map[[2]string]bool{}}
	for i, e := range w.events {
		if r.looks[e.process] == nil {
			r.looks[e.process] = &looks{}
		}
		switch {
		case e.process == nil:
			r.meddled, r.meddledAt = e.Time, i+1
		case e.Action == "DescribeVolumes" && e.Error == "":
			r.looks[e.process].note(i+1, e)
		case e.Mutating && w.claimOf(e) != "":
			r.checkDiskChange(e)
		case e.Mutating && w.importing(e):
			r.checkImportChange(e)
		case e.Mutating:
			r.checkChange(i+1, e)
		}
	}
}

func (l *looks) note(place int, e event) {
	if e.Params["Filter.1.Name"] == "volume-id" || e.Params["VolumeId.1"] != "" {
		l.byID = place
	} else {
		l.byFilter, l.searched = place, e.Time
	}
}

func (r *review) checkChange(place int, e event) {
	for _, value := range e.Params {
		if r.foreign[value] || e.Service == "s3" && !strings.HasPrefix(e.Params["Key"], storeDir) {
			r.add(errNeighbour, "%s by %s", e.name, e.AccessKey)
		}
	}
	if e.Error == "TagLimitExceeded" && !r.unseen(e) {
		r.add(errTooManyTags, "%s by %s", e.name, e.AccessKey)
	}
	if !e.Applied || e.Params["Key"] == lockKey {
		return
	}
	for id := range e.before.volumes {
		r.everLive[id] = r.everLive[id] || e.before.answers(id)
	}
	r.checkDeletion(e)
	r.checkVolumes(e)
	if !e.process.command.journalled() {
		return
	}
	r.checkPermission(e)
	r.checkIntent(e)
	r.checkOrder(e)
	if id := subject(e.Call); strings.HasSuffix(e.Action, "Tags") && r.labels[id] != "" {
		r.looks[e.process].retagged = place
		if _, replaced := named(e.before.journal.Replaced, id); replaced {
			r.looks[e.process].retired = place
		}
	}
}

func (r *review) checkDeletion(e event) {
	switch id := subject(e.Call); e.Action {
	case "DeleteVolume":
		if r.everLive[id] {
			r.add(errVolumeDeleted, "%s by %s", e.name, e.AccessKey)
		}
	case "DeleteSnapshot":
		needed := false
		for _, snap := range r.set.Snapshots {
			needed = needed || snap.SnapshotID == id
		}
		if needed || e.process.command != cmdPruneSets {
			r.add(errSnapshotDeleted, "%s by %s", e.name, e.AccessKey)
		}
	}
}

// checkVolumes validates the tags that a call left.
func (r *review) checkVolumes(e event) {
	if e.Service != "ec2" {
		return
	}
	for c, ids := range e.after.duplicates() {
		id := subject(e.Call)
		if slices.Contains(ids, id) && !slices.Contains(claims(e.before.volumes[id].Tags), c) && !r.unseen(e) {
			r.add(errTwoVolumes, "after %s by %s, %s finds %v for %s", e.name, e.AccessKey, c.reader, ids, c.member)
		}
	}
	for id, v := range e.after.volumes {
		if was, existed := e.before.volumes[id]; existed {
			r.checkTags(e, was.Tags, v.Tags)
		} else {
			r.checkNew(e, v)
		}
	}
}

func (r *review) checkTags(e event, was, now fakeaws.Tags) {
	if len(now) > tagLimit {
		r.add(errTooManyTags, "after %s by %s", e.name, e.AccessKey)
	}
	names := func(tags fakeaws.Tags) bool {
		return tags["KubernetesCluster"] == cluster || tags["lifeboat/cluster"] == cluster
	}
	// Where KubernetesCluster was edited by hand, the ownership tag is all there is.
	edited := !names(was) && (now[ownerTag] == "owned" || r.meddledAt > 0)
	if !names(now) && !edited && !r.unseen(e) {
		r.add(errNameless, "after %s by %s: %v", e.name, e.AccessKey, now)
	}
	for key, value := range was {
		if !isIdentity(key) && !strings.HasPrefix(key, "lifeboat/") && now[key] != value {
			r.add(errTagLost, "%s by %s took away %s", e.name, e.AccessKey, key)
		}
	}
}

// checkNew allows a second volume only where someone else's masters may have spoilt the first.
func (r *review) checkNew(e event, v fakeaws.Volume) {
	if len(claims(v.Tags)) > 0 {
		r.add(errTwoVolumes, "%s by %s made a volume that is live from birth", e.name, e.AccessKey)
	}
	r.checkTags(e, nil, v.Tags)
	run, member := stagedFor(v.Tags["lifeboat/staged"])
	if r.made[[2]string{run, member}] && r.meddledAt == 0 {
		r.add(errMadeTwice, "%s by %s", e.name, e.AccessKey)
	}
	r.made[[2]string{run, member}] = true
}

// unseen reports whether an outsider acted too late for the process's last search to show it.
func (r *review) unseen(e event) bool {
	l := r.looks[e.process]
	blind := r.staleness() + 4*r.scenario.AWS.Unkindness.Latency // a search is several calls
	return r.meddledAt > 0 && l.byFilter > 0 && (r.meddledAt > l.byFilter || r.unkind() && l.searched.Sub(r.meddled) < blind)
}

// checkPermission validates that a process was still entitled to make a change.
func (r *review) checkPermission(e event) {
	p, held, latency := e.process, e.before.lease, r.scenario.AWS.Unkindness.Latency
	if held.holder != p.key || held.Released || e.Time.Add(latency).Sub(held.written) >= leaseTime {
		r.add(errNoLease, "%s by %s, when the lock was %+v", e.name, p.key, held)
	}
	if p.stopped() && e.Time.After(p.struck) {
		r.add(errKeptGoing, "%s by %s", e.name, p.key)
	}
}
