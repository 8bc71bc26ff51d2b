package steps

import (
	"context"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/volumes"
)

// checkStaged repeats on the staged volumes what the preflight could only predict.
// Once the masters have been stopped, going on is the lesser harm.
func (r *Run) checkStaged(ctx context.Context, staged []volumes.Volume) error {
	if r.Journal.Disruptive() {
		return nil
	}
	return wait.Each(r.placements(func(p *journal.Placement) bool { return !p.Existing }), func(_ int, p *journal.Placement) error {
		v, _ := find(staged, p.Volume)
		// A key named by alias or id cannot be compared with the ARN that EC2 reports.
		otherKey := strings.Contains(p.Shape.KMSKey, ":key/") && v.KMSKey != p.Shape.KMSKey
		if (v.Encrypted != p.Shape.Encrypted || otherKey) && !r.waived(check.Encryption, p.String()) {
			return failure.Refused("the new volume for %s is %s, and the old one %s", p.Member, encryption(v.Shape), encryption(p.Shape)).
				Next("kops would fail on it, and Terraform would replace it with a blank. Make the cluster spec agree, then pass --skip-check encryption.")
		}
		if r.waived(check.Permissions, p.String()) {
			return nil
		}
		if err := preflight.DryRunRetag(ctx, r.ec2, p.Volume, p.Tags, v.Tags); cloud.Denied(err) {
			return failure.Refused("the new volume for %s could not be activated: %w", p.Member, err)
		}
		return nil
	})
}

func (r *Run) waived(id, resource string) bool {
	return r.Journal.Options.Waivers.Cover(check.Result{ID: id, Resource: resource})
}

func encryption(shape volumes.Shape) string {
	if !shape.Encrypted {
		return "not encrypted"
	}
	return strings.TrimSuffix("encrypted with "+shape.KMSKey, " with ")
}
