package disk

import (
	"fmt"
	"slices"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/lists"
)

// Kind names a kind of damage. The names are stored and printed, so they do not change.
type Kind string

// The kinds of damage.
const (
	BlankVolume    Kind = "blank-volume"
	BadFilesystem  Kind = "bad-filesystem"
	BadState       Kind = "bad-state"
	Quarantined    Kind = "quarantined"
	NotInState     Kind = "not-in-state"
	MissingData    Kind = "missing-data"
	BadKeyFile     Kind = "bad-key-file"
	BadDatabase    Kind = "bad-database"
	BadWAL         Kind = "bad-wal"
	ForeignMember  Kind = "foreign-member"
	ConflictingLog Kind = "conflicting-log"
	Alarm          Kind = "alarm"
)

// Problem is one piece of damage.
type Problem struct {
	Kind Kind
	// Detail is a clause that stands alone, with no control characters.
	Detail string
	// harmless marks an alarm that only stops writes, and casts no doubt on the data.
	harmless bool
}

// Error returns the detail and the kind.
func (p Problem) Error() string { return fmt.Sprintf("%s (%s)", p.Detail, p.Kind) }

func problem(kind Kind, format string, args ...any) Problem {
	return Problem{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

// effect is what a kind of damage means for a member's data. The zero value is the worst.
type effect struct {
	// data and log say what can still be read.
	data, log bool
	// doubtful data may be wrong or only a part.
	doubtful bool
	// passing damage also shows in a snapshot of a volume that is well: one taken
	// just after a boot, before a new member was filled, or during an alarm.
	passing bool
}

// effects is the one list of which damage is how bad.
var effects = map[Kind]effect{
	"":            {data: true, log: true, passing: true},
	BadKeyFile:    {data: true, log: true, passing: true},
	Alarm:         {data: true, log: true, passing: true, doubtful: true},
	NotInState:    {data: true},
	Quarantined:   {data: true, doubtful: true},
	ForeignMember: {data: true, doubtful: true},
	BadDatabase:   {log: true},
	BlankVolume:   {passing: true},
}

// Readable reports whether a rebuild can still take the data of a member with this damage.
// An alarm on record may be a harmless one, so only reading it again tells.
func (k Kind) Readable() bool { return k == Alarm || effects[k].data && !effects[k].doubtful }

// KeepsLog reports whether the member's log can still be replayed on another database.
func (k Kind) KeepsLog() bool { return effects[k].log }

// Lasting reports whether the damage stays until someone repairs it.
func (k Kind) Lasting() bool { return !effects[k].passing }

// Damage returns the worst kind of damage that was found, or "".
func (r *Report) Damage() Kind {
	kinds := lists.Map(r.Problems, func(p Problem) Kind { return p.Kind })
	if worst, found := lists.Find(kinds, func(k Kind) bool { return !k.Readable() }); found || len(kinds) == 0 {
		return worst
	}
	return kinds[max(0, slices.IndexFunc(kinds, Kind.Lasting))]
}

// Doubt returns a problem that lets the data be read although it may be wrong, or nil.
// A copy of the data alone, as in a rebuild or an archive, would keep no sign of it.
func (r *Report) Doubt() error {
	if p, found := lists.Find(r.Problems, func(p Problem) bool { return effects[p.Kind].doubtful && !p.harmless }); found {
		return p
	}
	return nil
}

// Suspect reports whether there is a doubt about this member that the others need not share.
// Whoever chooses a member to read takes such a one last.
func (r *Report) Suspect() bool { return r.accused || r.has(ForeignMember) }

// noteAlarm records an alarm that etcd has raised.
func (r *Report) noteAlarm(alarm pb.AlarmType) {
	p := problem(Alarm, "etcd's %s alarm is raised, so it would refuse writes", alarm)
	p.harmless = alarm == pb.AlarmType_NOSPACE
	r.Problems = append(r.Problems, p)
}
