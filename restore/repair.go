package restore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/cloud/masters"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/volumes"
)

// PrepareRepair plans to give one member, such as "main/b", a blank volume and
// a new master while the others serve. The member then copies their data. The
// preflight fails unless every etcd cluster keeps its quorum throughout.
func PrepareRepair(ctx context.Context, cluster volumes.Cluster, member string, options Options) (*Plan, error) {
	if options.Access.CloudOnly {
		return nil, failure.Usage("a repair must see that the other members serve, and --cloudonly forbids that").Next("Leave out --cloudonly.")
	}
	return prepare(ctx, open.ViewOf(cluster), runs.Request{Command: runs.Repair, Member: parseMember(member).String()}, options)
}

func parseMember(typed string) volumes.Member {
	etcd, name, _ := strings.Cut(strings.Trim(typed, "/ \t\r\n"), "/")
	return volumes.Member{Etcd: strings.TrimSpace(etcd), Name: strings.TrimSpace(name)}
}

func (s *planner) planRepair(ctx context.Context, member volumes.Member, options Options, probe *health.Probe) (*Plan, error) {
	if !slices.Contains(s.Inventory.Roster, member) {
		return nil, failure.Usage("%s has no member %q", s.Cluster.Name, strings.TrimSuffix(member.String(), "/")).
			Next("Name one of: %s.", kops.List(s.Inventory.Roster))
	}
	if err := s.Inventory.Malformed(); err != nil {
		return nil, err
	}
	j, err := s.draft(journal.Repair, options)
	if err != nil {
		return nil, err
	}
	s.Repair(j, member, options.MastersPerGroup)
	if len(j.Groups) == 0 {
		return nil, failure.Refused("no master group holds the volume of %s, or has room for it", member).Next("Run `lifeboat doctor`.")
	}
	return s.checkRepair(ctx, runs.Start, j, options, probe)
}

// checkRepair runs the preflight for the one group that a repair stops.
func (s *planner) checkRepair(ctx context.Context, action runs.Action, j *journal.Journal, options Options, probe *health.Probe) (*Plan, error) {
	member, narrowed := j.Repaired(), *s.State
	narrowed.Groups = slices.DeleteFunc(slices.Clone(s.Groups), func(g masters.Group) bool { return g.Name != j.Groups[0].Name })
	subject := preflight.Subject{State: &narrowed, Journal: j}
	report := s.health(ctx, probe)
	j.RemovesMember = report.ReachedEtcd(member.Etcd)
	plan, err := s.runPreflight(ctx, action, subject, options, probe)
	if err != nil {
		return nil, err
	}
	plan.notes = []string{
		fmt.Sprintf("The master of group %s is replaced. Until it is back, one more failed master can take the API down.", j.Groups[0].Name),
		"Do not run kops or Terraform on this cluster until the repair ends.",
	}
	if slices.Contains(report.Healthy, member) {
		plan.notes = append(plan.notes, fmt.Sprintf("Member %s serves right now. Check that it is the one that `lifeboat doctor` names.", member))
	}
	return plan, nil
}
