package disk

import "slices"

// Compare holds the reports of one etcd cluster's members against each other,
// and adds a problem to each that does not agree with a majority of those it
// can be compared with. Where there is no majority, that is all of them.
func Compare(reports []*Report) {
	agreeing := flagOutliers(reports, func(r *Report) bool { return r.Token != "" }, func(r, other *Report) (Problem, bool) {
		return problem(ForeignMember, "the data is another cluster's: its token is %s, and member %q has %s", r.Token, other.Member, other.Token), r.Token != other.Token
	})
	agreeing = flagOutliers(agreeing, func(r *Report) bool { return r.log != nil }, func(r, other *Report) (Problem, bool) {
		return problem(ForeignMember, "the data is another cluster's: its etcd cluster id is %x, and member %q has %x", r.log.ClusterID, other.Member, other.log.ClusterID), r.log.ClusterID != other.log.ClusterID
	})
	// A member whose own database showed it to be a clone does not count against the original.
	agreeing = flagOutliers(agreeing, func(r *Report) bool { return !r.has(ForeignMember) }, func(r, other *Report) (Problem, bool) {
		return problem(ForeignMember, "it has the same Raft id as member %q, %x", other.Member, r.log.NodeID), r.log.NodeID == other.log.NodeID
	})
	flagOutliers(agreeing, func(*Report) bool { return true }, func(r, other *Report) (Problem, bool) {
		index, conflict := r.log.Conflict(other.log)
		return problem(ConflictingLog, "its log and member %q's differ at index %d", other.Member, index), conflict
	})
}

// difference says how one report differs from another, if it does.
type difference func(r, other *Report) (Problem, bool)

// flagOutliers adds a problem to each eligible report that differs from half or more of
// the eligible ones, then to both sides of any difference that remains. It
// returns the eligible reports that it left alone.
func flagOutliers(reports []*Report, eligible func(*Report) bool, differ difference) []*Report {
	reports = slices.DeleteFunc(slices.Clone(reports), func(r *Report) bool { return !eligible(r) })
	return flagDiffering(flagDiffering(reports, differ, (len(reports)+1)/2), differ, 1)
}

// flagDiffering adds a problem to each report with at least limit differences, and returns the rest.
func flagDiffering(reports []*Report, differ difference, limit int) (rest []*Report) {
	for _, r := range reports {
		var found []Problem
		for _, other := range reports {
			if p, differs := differ(r, other); differs && other != r {
				found = append(found, p)
			}
		}
		if len(found) >= limit {
			r.Problems = append(r.Problems, found[0])
		} else {
			rest = append(rest, r)
		}
	}
	return rest
}

func (r *Report) has(kind Kind) bool {
	return slices.ContainsFunc(r.Problems, func(p Problem) bool { return p.Kind == kind })
}

// MostAdvanced returns the sound report with the most advanced log, which is
// what a restore would serve, or nil if none is sound. If it holds no objects,
// the cluster is empty: not damage, but worth a warning.
func MostAdvanced(reports []*Report) *Report {
	var best *Report
	for _, r := range reports {
		if r.Sound() && (best == nil || r.Position.Compare(best.Position) > 0) {
			best = r
		}
	}
	return best
}
