package disks

import (
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
)

// Restore is a run that gave the masters other data. The zero value is none.
type Restore struct {
	// stopped is when it stopped the masters, and started when it started them again.
	stopped, started time.Time
	// rewound reports that etcd's revision went backwards, so that older kubelets get no events.
	rewound bool
	// compared and troubled are the journal's DisksCompared and TroubledDisks.
	compared bool
	troubled []string
}

// LastRestore returns the last restore or rollback that put its volumes in place.
func LastRestore(runs journal.List) Restore {
	for _, run := range slices.Backward(runs) {
		if run.StopsMasters() && run.Completed() {
			return Restore{run.LastBegan(journal.Stop), run.LastBegan(journal.Start), runs.Rewind() != nil, run.DisksCompared, run.TroubledDisks}
		}
	}
	return Restore{}
}

// Troubled returns the disks of those findings that the restore has brought about, if they were made just after it.
func (r Restore) Troubled(findings []Finding) (ids []string) {
	for _, f := range findings {
		if f.Volume.Created.Before(r.stopped) {
			ids = append(ids, f.Disk.ID)
		}
	}
	return lists.Distinct(ids)
}

// caused goes by the run's record, since AWS does not say when a disk was lost.
// A run that could not compare has left every old attachment as the data had it.
func (r Restore) caused(f Finding) bool {
	return slices.Contains(r.troubled, f.Disk.ID) || !r.compared && f.Trouble != NoDisk
}

// Check returns the check "workloads" for findings among so many disks. It is empty for a cluster that has none.
// What the restore did not cause is the application's own trouble, and fails nothing.
func (r Restore) Check(findings []Finding, total int) []check.Result {
	if total == 0 {
		return nil
	}
	results := lists.Map(findings, func(f Finding) check.Result {
		result := f.Result()
		if !r.caused(f) {
			result.Status = check.Warn
		}
		return result
	})
	return check.Or(results, check.Passed(check.Workloads, "%s has its disk, attached where Kubernetes says", text.Each(total, "claim")).On("disks"))
}
