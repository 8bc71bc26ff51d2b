package report

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/setlog"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Options say what a report is about.
type Options struct {
	Since time.Time
	// MaxRPO is the target for the recovery point, or zero for none.
	MaxRPO time.Duration
	// Archive is where the archives are. Empty means where the last one went.
	Archive string
	// Version is lifeboat's.
	Version string
}

// records are what lifeboat's store and EC2 hold.
type records struct {
	logged   []setlog.Entry
	sets     []*snapshot.Set
	drills   []*journal.DrillOutline
	journals journal.List
}

// Gather reads the cluster's records, and changes nothing. It fails if any but
// the archives cannot be read, since a report would pass their absence off as a fact.
func Gather(ctx context.Context, cluster volumes.Cluster, options Options) (*Report, error) {
	found, err := readRecords(ctx, cluster, options.Since)
	if err != nil {
		return nil, err
	}
	if len(found.sets)+len(found.logged) == 0 {
		if err := open.Known(ctx, cluster); err != nil {
			return nil, err
		}
	}
	r := &Report{
		Cluster: cluster.Name, Region: cluster.AWS.Region, Since: options.Since.UTC(), Until: time.Now().UTC(),
		Caller: cloud.Caller(ctx, cluster.AWS), Version: options.Version,
	}
	r.Practice = cloud.Emulated(r.Caller)
	if options.MaxRPO > 0 {
		r.TargetSeconds = seconds(options.MaxRPO)
	}
	var existing []setlog.Entry
	for _, set := range found.sets {
		if set.OfLiveVolumes() {
			existing = append(existing, setlog.EntryOf(set))
		}
	}
	r.addRuns(found.drills, found.journals)
	r.AddSets(found.logged, existing)
	if err := r.addArchives(ctx, cluster, options.Archive); err != nil {
		// The archives are often in another account, which this caller may not list.
		if options.Archive != "" || ctx.Err() != nil {
			return nil, err
		}
		r.ArchivesUnknown = true
		r.Unread = append(r.Unread, fmt.Sprintf("The archives could not be listed: %s.", cloud.Brief(err)))
	}
	r.Untested = r.untested()
	return r, nil
}

func readRecords(ctx context.Context, cluster volumes.Cluster, since time.Time) (found records, err error) {
	s, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return found, err
	}
	err = wait.All(
		func() (err error) { found.logged, err = setlog.Since(ctx, s, since); return err },
		func() (err error) { found.sets, err = snapshot.List(ctx, cluster); return err },
		func() (err error) { found.drills, err = journal.DrillsSince(ctx, s, since); return err },
		func() (err error) { found.journals, err = journal.Reader{Store: s}.Since(ctx, since); return err },
	)
	return found, err
}

func (r *Report) addRuns(drills []*journal.DrillOutline, journals journal.List) {
	drilled := map[string]bool{}
	for _, d := range drills {
		drilled[d.Restore] = true
		one := Drill{
			ID: d.ID, Kind: d.Kind, Started: d.Started, Caller: d.Caller, Source: d.Source,
			Verdict: d.Verdict, Summary: d.Summary, RecoverySeconds: d.RecoveryTime.Seconds,
		}
		if d.Kind == journal.DrillLive && d.Set != nil {
			one.Took = d.Set.ID
		}
		r.Drills = append(r.Drills, one)
	}
	for _, j := range journals {
		if j.Started.Before(r.Since) || drilled[j.ID] || j.Outcome == journal.Discarded {
			continue
		}
		run := Restore{ID: j.ID, Kind: j.Kind, Region: j.Region, Started: j.Started, Caller: j.Caller, Set: j.Set, Outcome: j.Outcome}
		if j.Rebuilt != nil {
			run.Source = j.Rebuilt.Source.Words()
		}
		switch {
		case j.Unfinished():
			run.Outcome = "unfinished"
		case j.Outcome == journal.Verified:
			run.RecoverySeconds = seconds(j.RecoveryTime())
		}
		r.Restores = append(r.Restores, run)
	}
}

func (r *Report) addArchives(ctx context.Context, cluster volumes.Cluster, url string) error {
	if url == "" {
		known, err := vault.Known(ctx, cluster)
		if known == nil {
			return err
		}
		url = known.URL
	}
	r.ArchiveURL = url
	listing, err := vault.List(ctx, url, cluster.Name, func() (aws.Config, error) { return cluster.AWS, nil })
	if err != nil {
		return err
	}
	known, err := listing.ReadLocks(ctx)
	if err != nil {
		return err
	}
	if !known {
		r.Unread = append(r.Unread, "Whether the archives are locked could not be looked up.")
	}
	for _, a := range slices.Backward(listing.Archives) {
		one := Archive{URL: a.URL, Time: a.Uploaded, Problem: a.Problem}
		if a.Problem == "" {
			one.Time = a.Time
			one.Break = a.Break
		}
		if a.Lock != nil && a.Lock.Until.After(r.Until) {
			one.LockedUntil = &a.Lock.Until
		}
		if !one.Time.Before(r.Since) {
			r.Archives = append(r.Archives, one)
		}
	}
	return nil
}
