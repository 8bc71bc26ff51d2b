package preflight

import (
	"context"
	"slices"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

// route fails for a subnet in which a new master could not download what it boots.
func (s Subject) route(ctx context.Context) []check.Result {
	groups := slices.DeleteFunc(slices.Clone(s.Groups), s.inFailedZone)
	return s.Health.Routes(ctx, groups)
}

// template fails if the masters that were launched as new ones would be have not come up, and nothing else explains that.
func (s Subject) template(ctx context.Context, others []check.Result) []check.Result {
	cannotBoot := slices.ContainsFunc(check.Failures(others), func(r check.Result) bool { return r.ID == check.Route || r.Cause == check.Profile })
	return s.Health.Template(ctx, cannotBoot || s.volumesAtFault())
}

// volumesAtFault reports whether the volumes alone keep masters from coming up: some are missing, or a member has two.
func (s Subject) volumesAtFault() bool {
	live := func(m volumes.Member) int { return len(s.Inventory.Live(m)) }
	members := s.Health.Members(kops.MainEtcd)
	withVolume := s.Health.Count(kops.MainEtcd, func(m volumes.Member) bool { return live(m) > 0 })
	return withVolume < kops.Majority(len(members)) || slices.ContainsFunc(members, func(m volumes.Member) bool { return live(m) > 1 })
}
