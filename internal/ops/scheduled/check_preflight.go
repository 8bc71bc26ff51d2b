package scheduled

import (
	"context"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
)

// CheckIDs returns the ids of the checks that can fail, in order.
func CheckIDs() []string {
	return slices.Sorted(slices.Values(check.In(check.OfSets | check.OfPreflight)))
}

// preflight adds what a restore would check before it starts.
func (r *Report) preflight(ctx context.Context, cluster *open.View) error {
	if r.onlyCopies {
		r.Checks = append(r.Checks, check.Skip(check.Preflight, "%s holds only copies; once a cluster of this name is there, `lifeboat restore SET` runs the preflight", r.Region))
		return nil
	}
	options := restore.Options{Access: restore.Access{CloudOnly: true}}
	if r.Set != nil {
		options.Set = r.Set.ID
	}
	found, err := restore.Preflight(ctx, cluster, options)
	switch {
	case err == nil:
		r.merge(found)
	case ctx.Err() != nil || cloud.Unauthenticated(err):
		return err
	case cloud.Denied(err):
		r.Checks = append(r.Checks, check.Skip(check.Preflight, "%s", cloud.Brief(err)).WithFix("%s", cloud.Advice(err)))
	default:
		fix := strings.TrimSpace(strings.Join(append(failure.Steps(err), cloud.Advice(err)), " "))
		r.Checks = append(r.Checks, check.Failed(check.Preflight, "%s", cloud.Brief(err)).WithFix("%s", fix))
	}
	return nil
}

// merge adds the preflight's results, but for those that the report has made
// itself. What the preflight holds against a complete set replaces its pass.
func (r *Report) merge(found []restore.Check) {
	whole := r.Checks[0].Status == check.Pass
	var objections []check.Result
	for _, result := range found {
		switch {
		case result.ID != check.Set && result.ID != check.Contents:
			r.Checks = append(r.Checks, result)
		case result.ID == check.Set && whole && result.Status != check.Pass:
			objections = append(objections, result)
		}
	}
	r.Checks = slices.Concat(check.Or(objections, r.Checks[0]), r.Checks[1:])
}

// isAwayFromHome reports whether set is a copy outside the region of its volumes. A
// copy that was brought home is not.
func isAwayFromHome(set *snapshot.Set) bool {
	return set.CopiedFrom != "" && !slices.ContainsFunc(set.Snapshots, func(s snapshot.Snapshot) bool {
		return strings.HasPrefix(s.Shape.Zone, set.Region)
	})
}
