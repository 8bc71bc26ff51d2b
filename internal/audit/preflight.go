package audit

import (
	"context"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/volumes"
)

// IDs returns the ids of the checks that can fail.
func IDs() []string { return []string{setID, ageID, contentsID, breakID, preflightID} }

func (r *Report) preflight(context.Context, volumes.Cluster) error {
	r.Checks = append(r.Checks, check.Skip(preflightID, "this build cannot restore"))
	return nil
}
