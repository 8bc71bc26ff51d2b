package preflight

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
)

// PermissionsFix is the fix for a denied call.
const PermissionsFix = "Use a role that may do it; `lifeboat generate iam --role restore` prints a policy."

// dryRun is one change that a later step makes.
type dryRun struct {
	what, resource string
	ask            func() error
}

func (s Subject) permissions(ctx context.Context) []check.Result {
	// A monitor's role is not meant to restore, and each denied call can set off a security alarm.
	if s.OnlyAsks {
		return []check.Result{check.Skip(check.Permissions, "a restore's calls are not tried here; `lifeboat drill` tries them, under the role that would restore")}
	}
	runs := s.dryRuns(ctx)
	if len(runs) == 0 {
		return []check.Result{check.Skip(check.Permissions, "there is no change to try")}
	}
	answers := wait.Gather(runs, func(run dryRun) error { return permitted(run.ask()) })
	var found []check.Result
	unclear := check.Result{}
	for i, err := range answers {
		switch run := runs[i]; {
		case cloud.Denied(err):
			found = append(found, check.Failed(check.Permissions, "may not %s %s: %s", run.what, run.resource, cloud.Brief(err)).On(run.resource).WithFix(PermissionsFix))
		case err != nil:
			unclear = check.Skip(check.Permissions, "a dry run to %s %s gave no clear answer: %s", run.what, run.resource, cloud.Brief(err)).On(run.resource)
		}
	}
	if unclear.ID != "" {
		found = append(found, unclear)
	}
	return check.Or(found, check.Passed(check.Permissions, "%d dry runs were permitted", len(runs)))
}

func (s Subject) dryRuns(ctx context.Context) []dryRun {
	j, client := s.Journal, cloud.EC2(s.Cluster.AWS)
	var runs []dryRun
	for _, p := range j.Placements {
		if v, known := s.Volume(p.Volume); p.Existing && known {
			runs = append(runs, dryRun{"release", p.Volume, func() error { return DryRunRetag(ctx, client, p.Volume, p.Tags, v.Tags) }})
		} else if p.Volume == "" && p.Shape.Zone != "" {
			p.Rate = 0 // a refused rate is no obstacle
			request := placement.Request(j, p, s.StoreURL())
			request.DryRun, request.ClientToken = aws.Bool(true), nil
			runs = append(runs, dryRun{"create the volume for", p.String(), func() error {
				_, err := client.CreateVolume(ctx, request)
				return err
			}})
		}
	}
	for _, old := range j.Replaced {
		runs = append(runs, s.retirement(ctx, client, old)...)
	}
	return runs
}

func (s Subject) retirement(ctx context.Context, client *ec2.Client, old journal.Replaced) []dryRun {
	v, known := s.Volume(old.Volume)
	if !known {
		return nil
	}
	runs := []dryRun{{"retire", v.ID, func() error {
		return DryRunRetag(ctx, client, v.ID, placement.RetiredTags(s.Journal, old), v.Tags)
	}}}
	if v.Instance != "" {
		runs = append(runs, dryRun{"detach", v.ID, func() error {
			_, err := client.DetachVolume(ctx, &ec2.DetachVolumeInput{VolumeId: &v.ID, InstanceId: &v.Instance, DryRun: aws.Bool(true)})
			return err
		}})
	}
	return runs
}

// DryRunRetag asks EC2 whether the calls that take a volume's tags from had to
// want would be permitted. It returns the first answer that is not a yes.
func DryRunRetag(ctx context.Context, client *ec2.Client, volume string, want, had map[string]string) error {
	return wait.Each(volumetags.Transition(want, had), func(_ int, change volumetags.Change) error {
		return permitted(cloud.ChangeTags(ctx, client, volume, change.Set, change.Delete, true))
	})
}

// permitted turns the error by which a dry run says yes into nil.
func permitted(err error) error {
	if cloud.Code(err) == "DryRunOperation" {
		return nil
	}
	return err
}
