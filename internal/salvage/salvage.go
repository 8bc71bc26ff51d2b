// Package salvage compares what is left to restore from: sets, etcd-manager's
// backups, and the volume of a member that outlived the others. It makes no call.
package salvage

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Remains is what is known of a cluster's data. What could not be read is left empty.
type Remains struct {
	Inventory *volumes.Inventory
	// Sets are newest first. Backups are those of etcd cluster main, oldest first.
	Sets     []*snapshot.Set
	Backups  []kops.Backup
	Journals journal.List
	// Serves reports that etcd cluster main has a quorum.
	Serves bool
	// CanRebuild reports that the cluster's etcd is one that volumes can be rebuilt for.
	CanRebuild bool
}

// Option is a source with newer data than some other.
type Option struct {
	// Source names it for `lifeboat restore`, with any flag that it needs.
	Source string
	// First is a command that has to run before the restore, or "".
	First string
	// Certain reports that the damage is lost volumes, which no copy of the data can hold.
	Certain bool
	// what says what the source is and what it loses.
	what string
}

// Command returns the command that plans the restore, in backticks.
func (o Option) Command(flags ...string) string {
	line := strings.Join(append([]string{"lifeboat restore", o.Source}, flags...), " ")
	if o.First != "" {
		line = o.First + "; " + line // the first fails if a member has no volume, and has still done enough
	}
	return "`" + line + "`"
}

// String says what the option is and how to take it, in whole sentences.
func (o Option) String() string {
	if o.First != "" {
		return fmt.Sprintf("%s %s saves that data, and shows the plan to restore it.", o.what, o.Command())
	}
	return fmt.Sprintf("%s %s shows the plan for it.", o.what, o.Command())
}

// Newer returns the sources that lose less than the data of base does, the best first. A nil base loses everything.
func (r Remains) Newer(base *snapshot.Set) []Option {
	if !r.CanRebuild {
		return nil
	}
	var since time.Time
	if base != nil {
		since = base.Time
	}
	survivors, lost := r.survivors(since)
	var options []Option
	if len(survivors) > 0 {
		option, newer := r.fromSurvivor(survivors, since)
		if !newer {
			return nil
		}
		options = append(options, option)
	}
	return append(options, r.dated(base, since, lost)...)
}

// dated returns the newest backup and the newest set that only a rebuild can use, the newer first.
func (r Remains) dated(base *snapshot.Set, since time.Time, volumesLost bool) []Option {
	var options []Option
	backup, hasBackup := r.newestBackup(since)
	if hasBackup {
		options = append(options, backupOption(backup, base, volumesLost))
	}
	at := slices.IndexFunc(r.Sets, func(set *snapshot.Set) bool { return r.candidate(set.Time, since) && r.needsRebuild(set) })
	if at < 0 {
		return options
	}
	set := r.Sets[at]
	option := Option{
		Source: set.ID + " --rebuild", Certain: volumesLost,
		what: fmt.Sprintf("Set %s %s, but one valid member is enough for a rebuild. It loses only the last %s.", set.ID, set.Unfit, text.Age(set.Time)),
	}
	if hasBackup && backup.Time.After(set.Time) {
		return append(options, option)
	}
	return append([]Option{option}, options...)
}

func backupOption(backup kops.Backup, base *snapshot.Set, volumesLost bool) Option {
	option := Option{Source: "etcd-manager:" + backup.Name, Certain: volumesLost}
	if base == nil {
		option.what = fmt.Sprintf("etcd-manager holds a backup from %s, which loses the last %s.", text.Time(backup.Time), text.Age(backup.Time))
		return option
	}
	option.what = fmt.Sprintf("etcd-manager holds a backup that is %s newer. It loses less", text.Duration(backup.Time.Sub(base.Time)))
	if !volumesLost {
		option.what += ", unless it already holds the damage"
	}
	if !volumesLost && base.Import == nil { // an imported set may not exist yet
		option.what += fmt.Sprintf(": compare them with `lifeboat diff %s %s`", base.ID, option.Source)
	}
	option.what += "."
	return option
}

// needsRebuild reports whether a set has a valid member of main, and no quorum. The survivor's own set is offered as such.
func (r Remains) needsRebuild(set *snapshot.Set) bool {
	valid := func(one snapshot.Snapshot) bool {
		return one.Etcd == kops.MainEtcd && one.Usable() && one.Verdict == snapshot.Sound && !r.isLive(one.VolumeID)
	}
	return set.OfLiveVolumes() && set.Problem == "" && set.During == "" && !set.Quorate() && slices.ContainsFunc(set.Snapshots, valid)
}

func (r Remains) newestBackup(since time.Time) (kops.Backup, bool) {
	for _, backup := range slices.Backward(r.Backups) {
		if r.candidate(backup.Time.Add(-time.Second), since) { // a backup's name has whole seconds
			return backup, true
		}
	}
	return kops.Backup{}, false
}

// candidate reports whether data of a time is newer than since, and not known to hold what the operator is leaving behind.
func (r Remains) candidate(at, since time.Time) bool {
	broken := slices.ContainsFunc(r.Sets, func(set *snapshot.Set) bool { return set.Break != "" && set.Time.After(since) && !set.Time.After(at) })
	run := r.Journals.Current()
	undone := run != nil && run.Kind == journal.Restore && at.After(run.SetTime) && at.Before(run.Started)
	return at.After(since) && !broken && !undone
}
