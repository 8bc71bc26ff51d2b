// Package restore puts a set of snapshots back under a kops cluster, rolls that
// back, and verifies the result.
//
// Prepare, PrepareResume and PrepareRollback build a Plan and change nothing.
// Plan.Execute carries out that same plan, under the cluster's lock and with a
// journal in the store, so that a run that is killed can be resumed or rolled
// back from any machine. No run deletes a snapshot, or a volume that was ever live.
package restore

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/volumes"
)

// The values that zero Options stand for.
const (
	DefaultSettle = 5 * time.Minute
	DefaultWait   = 20 * time.Minute
)

// Options are the choices of a restore or rollback.
type Options struct {
	// Set names the data as the command does: a set's id, a label, "latest", or any other source.
	Set string
	// Source takes the place of Set for data that is narrowed, as to a moment.
	Source Source
	// Identity is the file with the private key of an archive.
	Identity string
	// Rebuild chooses between fresh volumes for all members, built from one copy of
	// the data, and each member's own snapshot or old volume. With nil, the volumes
	// are rebuilt wherever workers run, so that those need not be replaced.
	Rebuild *bool
	// Again runs a finished restore or rollback once more, where it would only be
	// verified, and lets another set take over from an unfinished run.
	Again bool
	// LeaveOut names members, as "main/a", that get a blank volume although the
	// set has a snapshot of them.
	LeaveOut []string
	// LeaveOutZones names zones that have failed. Their members get no new volume,
	// and their masters and old volumes are not waited for.
	LeaveOutZones []string
	// SkipChecks waives preflight checks, each "ID" or "ID:RESOURCE".
	SkipChecks []string
	// FixControlFiles writes etcd-manager's missing marker and moves its queued
	// commands aside, while the masters are down.
	FixControlFiles bool
	// ForceDetach forces off an old volume that does not detach.
	ForceDetach bool
	// MastersPerGroup is the size for a master group that is found at zero.
	MastersPerGroup int32
	// InitializationRate, from 100 to 300 MiB/s, has EBS fill the new volumes
	// at once instead of on first read.
	InitializationRate int32
	// Settle is how long a first quorum that has its volumes may take to serve
	// before the late members are activated anyway.
	Settle time.Duration
	// Wait is how long the cluster may then take to turn healthy.
	Wait   time.Duration
	Access Access
}

// Source is a copy of etcd's data: which data, at which moment.
type Source = source.Source

// ParseSource returns the source that a name stands for, as the argument of the command does.
func ParseSource(name string) Source { return source.Parse(name) }

func (o Options) source() Source {
	if o.Source.IsZero() {
		return ParseSource(o.Set)
	}
	return o.Source
}

// Access says how to reach the cluster's API and etcd. With the zero value the
// default kubeconfig's context named after the cluster is used, and etcd is
// tried at the masters' addresses with certificates minted from the state store.
type Access = health.Access

// journalled returns the options that the journal keeps, added to those it has.
func (o Options) journalled(kept journal.Options) (journal.Options, error) {
	if rate := o.InitializationRate; rate != 0 && (rate < 100 || rate > 300) {
		return kept, failure.Usage("initialization rate %d is not one that EBS offers", rate).Next("Pass --initialization-rate with 100 to 300 (MiB/s), or leave it out.")
	}
	if o.MastersPerGroup < 0 || o.Settle < 0 || o.Wait < 0 {
		return kept, failure.Usage("a size or a time is negative").Next("Check --masters-per-group, --settle and --wait.")
	}
	waivers, err := check.ParseWaivers(o.SkipChecks, check.In(check.OfPreflight))
	zones := slices.Clone(kept.LeaveOutZones)
	for _, zone := range o.LeaveOutZones {
		zones = append(zones, strings.ToLower(strings.TrimSpace(zone)))
	}
	return journal.Options{
		Waivers:            lists.Distinct(append(waivers, kept.Waivers...)),
		LeaveOutZones:      lists.Distinct(zones),
		FixControlFiles:    o.FixControlFiles || kept.FixControlFiles,
		ForceDetach:        o.ForceDetach || kept.ForceDetach,
		InitializationRate: cmp.Or(kept.InitializationRate, o.InitializationRate),
	}, err
}

// replans reports whether o asks for other placements than a journal has.
func (o Options) replans(j *journal.Journal) bool {
	asked, _ := o.journalled(journal.Options{}) // the caller has had the error
	return slices.ContainsFunc(j.Placements, func(p journal.Placement) bool {
		named, _ := o.leftOut([]volumes.Member{p.Member})
		return len(named) > 0 && p.Snapshot != "" || !p.Existing && slices.Contains(asked.LeaveOutZones, p.Shape.Zone)
	})
}

// leftOut returns the members of roster that o leaves out, and an error if it names any other.
func (o Options) leftOut(roster []volumes.Member) (members []volumes.Member, err error) {
	for _, typed := range o.LeaveOut {
		etcd, name, _ := strings.Cut(typed, "/")
		member := volumes.Member{Etcd: strings.TrimSpace(etcd), Name: strings.TrimSpace(name)}
		if slices.Contains(roster, member) {
			members = append(members, member)
		} else {
			err = failure.Usage("--leave-out %q is no member of the set", typed).Next("Name one of %v.", roster)
		}
	}
	return members, err
}
