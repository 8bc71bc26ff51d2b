package disk

import (
	"slices"
	"strings"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"
)

// Doubt returns a problem that lets the data be read although it may be wrong, or nil.
// A copy of the data alone, as in a rebuild or an archive, would keep no sign of it.
func (r *Report) Doubt() error {
	at := slices.IndexFunc(r.Problems, func(p Problem) bool {
		return p.Kind == Quarantined || p.Kind == ForeignMember || p.Kind == Alarm && !strings.Contains(p.Detail, pb.AlarmType_NOSPACE.String())
	})
	if at < 0 {
		return nil
	}
	return r.Problems[at]
}

// Suspect reports whether there is a doubt about this member that the others need not share.
func (r *Report) Suspect() bool { return r.accused || r.has(ForeignMember) }
