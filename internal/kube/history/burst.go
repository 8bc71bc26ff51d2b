package history

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/etcddata/timeline"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
	"github.com/lifeboat/lifeboat/internal/kube/object"
)

// MaxPause is the longest time between two deletions of one burst.
const MaxPause = 10 * time.Second

// routine holds the resources that controllers delete all day. They count in a burst, but neither begin nor prolong one.
var routine = map[string]bool{
	"certificatesigningrequests": true,
	"ciliumendpoints.cilium.io":  true,
	"ciliumidentities.cilium.io": true,
	"controllerrevisions":        true,
	"endpointslices":             true,
	"events":                     true,
	"jobs":                       true,
	"leases":                     true,
	"pods":                       true,
	"replicasets":                true,
	"volumeattachments":          true,
}

// Burst is deletions that followed each other closely, or that one request set off.
type Burst struct {
	// Before is the last revision before the first of them was asked for.
	Before Moment `json:"before"`
	// Began is the revision after that.
	Began   Moment `json:"began"`
	Deleted int    `json:"deleted"`
	// Resources counts the deletions by resource.
	Resources map[string]int `json:"resources"`
	// Namespaces are those that lost objects, sorted.
	Namespaces []string `json:"namespaces"`
	// BeganEarlier says that a namespace was already being deleted at Before, which is then too late to go back to.
	BeganEarlier bool `json:"beganEarlier,omitzero"`
	// Unreadable says that a Namespace cannot be read at Before, so it is not known whether it was already being deleted.
	Unreadable bool `json:"unreadable,omitzero"`

	last       time.Time
	namespaces map[string]bool
	// followed says that a later burst deleted something where undelete would look for this one.
	followed bool
}

type burstFinder struct {
	timeline *timeline.Timeline
	cluster  *inspect.Cluster
	bursts   []*Burst
	// marked has the burst of each object that has a deletionTimestamp and still exists.
	marked map[object.ID]*Burst
	// latest has the last burst in each namespace, selected or not.
	latest map[string]*Burst
}

func newBurstFinder(t *timeline.Timeline, cluster *inspect.Cluster) *burstFinder {
	return &burstFinder{timeline: t, cluster: cluster, marked: map[object.ID]*Burst{}, latest: map[string]*Burst{}}
}

// add takes in every change, selected or not. A deletion begins when the object
// or its namespace is marked, and going back to any later revision would only repeat it.
func (f *burstFinder) add(c Change, v embedded.Version, selected bool) {
	id := c.ID()
	switch {
	case c.Action == timeline.Deleted:
		burst := f.burstOf(c)
		if last := f.latest[id.Home()]; !routine[c.Resource] && (last == nil || last.Began.Revision < burst.Began.Revision) {
			f.latest[id.Home()] = burst
		}
		if burst != nil && selected {
			burst.Deleted++
			burst.Resources[c.Resource]++
			burst.namespaces[id.Home()] = true
		}
		delete(f.marked, id)
	case c.Action == timeline.Updated && f.marked[id] == nil && !routine[c.Resource]:
		if deleting, _ := f.cluster.Deleting(v.Key, v.Value); deleting {
			f.marked[id] = f.burstOf(c)
		}
	}
}

// burstOf returns the burst that a deletion belongs to, which may be a new one, or nil.
func (f *burstFinder) burstOf(c Change) *Burst {
	burst := f.marked[object.ID{Resource: object.Namespaces, Name: c.Namespace}]
	if burst == nil {
		burst = f.marked[c.ID()]
	}
	if n := len(f.bursts); burst == nil && n > 0 && c.Time.Sub(f.bursts[n-1].last) <= MaxPause {
		burst = f.bursts[n-1]
	}
	if routine[c.Resource] {
		return burst
	}
	if burst == nil {
		burst = &Burst{
			Before:     momentOf(f.timeline.Point(c.Revision - 1)),
			Began:      c.Moment,
			Resources:  map[string]int{},
			namespaces: map[string]bool{},
		}
		f.bursts = append(f.bursts, burst)
	}
	burst.last = c.Time
	return burst
}

func (f *burstFinder) finish(ctx context.Context) ([]*Burst, error) {
	bursts := slices.DeleteFunc(f.bursts, func(b *Burst) bool { return b.Deleted == 0 })
	for _, burst := range bursts {
		delete(burst.namespaces, "")
		burst.Namespaces = slices.Sorted(maps.Keys(burst.namespaces))
		burst.followed = f.isFollowed(burst)
		for _, name := range burst.Namespaces {
			key := f.cluster.Prefix + object.Namespaces + "/" + name
			value, found, err := f.timeline.At(burst.Before.Revision).Get(ctx, key)
			if err != nil {
				return nil, err
			}
			deleting, readable := f.cluster.Deleting(key, value)
			burst.BeganEarlier = burst.BeganEarlier || deleting
			burst.Unreadable = burst.Unreadable || found && !readable
		}
	}
	return bursts, nil
}

func (f *burstFinder) isFollowed(burst *Burst) bool {
	for namespace, last := range f.latest {
		if last.Began.Revision > burst.Began.Revision && (len(burst.Namespaces) != 1 || burst.Namespaces[0] == namespace) {
			return true
		}
	}
	return false
}
