package embedded

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/lists"
)

// UnsoundError says that damage keeps the data from being read.
type UnsoundError struct{ Reports []*disk.Report }

func unsound(reports ...*disk.Report) error { return &UnsoundError{Reports: reports} }

// Error names each problem.
func (e *UnsoundError) Error() string {
	var problems []string
	for _, r := range e.Reports {
		for _, p := range r.Problems {
			if r.Member == "" {
				problems = append(problems, p.Error())
			} else {
				problems = append(problems, fmt.Sprintf("member %s/%s: %s", r.Etcd, r.Member, p))
			}
		}
	}
	return strings.Join(problems, "; ")
}

// OpenMembers opens the member of one etcd cluster that has the most advanced
// log, and fetches only that one's database. It also returns the reports of the
// members that it passed over as damaged. Damage that leaves the data readable,
// such as an empty key file, is only noted in the Report. A Suspect member is read last.
func OpenMembers(ctx context.Context, sources []disk.Source) (*Etcd, []*disk.Report, error) {
	if len(sources) == 0 {
		return nil, nil, errors.New("there is no member to read")
	}
	sources, damaged, err := rank(ctx, sources)
	if err != nil {
		return nil, nil, err
	}
	var suspects []disk.Source
	for _, source := range sources {
		data, err := source.Keep(ctx)
		if err != nil {
			return nil, nil, err
		}
		switch {
		case data.Database == "":
		case data.Report.Suspect() && len(sources) > 1:
			suspects = append(suspects, source)
		default:
			e, err := Open(ctx, data)
			return e, damaged, err
		}
		damaged = append(damaged, data.Report)
		if err := data.Close(); err != nil {
			return nil, nil, err
		}
	}
	if len(suspects) == 0 {
		return nil, nil, unsound(damaged...)
	}
	e, _, err := OpenMembers(ctx, suspects[:1])
	if err != nil {
		return nil, nil, err
	}
	return e, slices.DeleteFunc(damaged, func(r *disk.Report) bool { return r.Member == e.Report.Member }), nil
}

// rank returns the sources whose logs are sound and agree, most advanced first, and the others' reports.
func rank(ctx context.Context, sources []disk.Source) (ranked []disk.Source, damaged []*disk.Report, err error) {
	if len(sources) == 1 {
		return sources, nil, nil
	}
	logs, damaged, err := disk.RankLogs(ctx, sources)
	for _, log := range logs {
		ranked = append(ranked, log.Source)
		err = errors.Join(err, log.Close())
	}
	return ranked, damaged, err
}

// PassedOver returns the warning about damaged members of a set that were not read, or "". A blank volume has no write to miss.
func PassedOver(set string, damaged []*disk.Report) string {
	damaged = lists.Filter(damaged, func(r *disk.Report) bool {
		return !slices.ContainsFunc(r.Problems, func(p disk.Problem) bool { return p.Kind == disk.BlankVolume })
	})
	if len(damaged) == 0 {
		return ""
	}
	return fmt.Sprintf("set %s has a damaged member, which is not read; a write that only it had is missing: %s", set, unsound(damaged...))
}
