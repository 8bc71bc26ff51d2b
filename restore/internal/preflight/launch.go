package preflight

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/kops"
)

func (s Subject) launch(ctx context.Context) []check.Result {
	if len(s.Groups) == 0 {
		return []check.Result{check.Skip(check.Launch, "there is no master group to look at")}
	}
	found := s.fleet.Launchable(ctx, s.Groups, s.access())
	if len(check.Failures(found)) == 0 { // a fault of the masters is most likely the API servers' too
		for _, result := range check.Failures(s.fleet.Launchable(ctx, s.APIServerGroups, s.access())) {
			result.Status = check.Warn // the masters can serve alone
			result.Detail = "API servers: " + result.Detail
			found = append(found, result)
		}
	}
	return check.Or(found, check.Passed(check.Launch, "everything that a new master launches and boots from is there"))
}

// access keeps an onlooker, which may be the scheduled job, from asking for private keys.
func (s Subject) access() kops.Access {
	if s.Onlooker {
		return kops.Public
	}
	return kops.Private
}
