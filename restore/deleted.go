package restore

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/disks"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/journal"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/internal/health"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/runs"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/restore/internal/placement"
	"github.com/lifeboat/lifeboat/restore/internal/preflight"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// tagLag is how long EC2 may take to show a volume's new tags.
const tagLag = time.Minute

// chooseDeleted is choose for the source recycle-bin.
func (s *planner) chooseDeleted(ctx context.Context) (name string, err error) {
	survey := s.survey(ctx)
	_ = survey.ReadRuns(ctx, kops.MainEtcd) // It only helps to tell the sets of blank volumes.
	if err := survey.ReadBin(ctx); err != nil {
		return "", failure.Like(err, "cannot list the Recycle Bin: %w", err).Next(preflight.PermissionsFix)
	}
	s.deleted = lists.First(survey.Copies(), func(c catalogue.Copy) bool { return c.Source.Kind == source.RecycleBin })
	for _, run := range []*journal.Journal{s.Journals.Unfinished(), s.Journals.Current()} {
		if run != nil && run.Selector.Kind == source.RecycleBin && (s.deleted.Source.IsZero() || run.SetTime.Equal(s.deleted.Time)) {
			return run.Set, nil
		}
	}
	return string(source.RecycleBin), nil
}

// planDeleted plans a rebuild from the members' deleted volumes. Taking them out of the
// Recycle Bin is a change, so their data is read, and the rest planned, after it.
func (s *planner) planDeleted(ctx context.Context, replaced *journal.Journal, options Options, probe *health.Probe) (*Plan, error) {
	if len(s.deleted.Deleted) == 0 {
		return nil, failure.Refused("the Recycle Bin holds no etcd data to restore %s from: it has none of the volumes of etcd cluster main that the sets name, or most of them still exist", s.Cluster.Name).
			Next("The bin keeps a volume only if a rule covered it, and for at most seven days. `lifeboat doctor` says what loses least.")
	}
	if err := s.Inventory.Malformed(); err != nil {
		return nil, err
	}
	options.Rebuild = new(true)
	j, err := s.draft(journal.Restore, options)
	if err != nil {
		return nil, err
	}
	leaveOut, err := options.leftOut(s.Inventory.Roster)
	if err != nil {
		return nil, err
	}
	sets, err := snapshot.List(ctx, s.Cluster)
	if err != nil {
		return nil, err
	}
	j.Selector, j.Set, j.SetTime = options.source(), string(source.RecycleBin), s.deleted.Time
	s.Rebuild(j, placement.Records{Sets: sets}, leaveOut, options.MastersPerGroup)
	s.markBlank(ctx, j)
	plan, err := s.runPreflight(ctx, runs.Start, s.subject(j), options, probe)
	if err != nil {
		return nil, err
	}
	plan.deleted, plan.discards = s.deleted.Deleted, replaced
	notes := []string{s.deleted.DescribeDeleted() + " They come out retired, so no master can mount them. Their data is checked before any downtime."}
	if s.deleted.Broken {
		notes = append(notes, "These volumes may hold the damage: most of etcd's data was deleted or reset before a set of them. `lifeboat list` shows which.")
	}
	plan.notes = slices.Concat(s.costNotes(j), notes, s.alternatives(ctx, j), s.clusterNotes(j))
	return plan, nil
}

// recoverDeleted retires the deleted volumes, and only then takes them out of the
// Recycle Bin: a blank volume may be tagged as the same member. It is safe to repeat.
func (p *Plan) recoverDeleted(ctx context.Context) error {
	cluster := p.planner.Cluster
	step := progress.Of(cluster, "recycle-bin")
	for _, d := range lists.Filter(p.deleted, func(d catalogue.Deleted) bool { return !d.Out }) {
		step.Say("retiring %s of %s", d.Volume, d.Member)
		if err := p.retire(ctx, d); err != nil {
			return failure.Like(err, "cannot retire %s in the Recycle Bin, so it stays there: %w", d.Volume, err).
				Next("The masters were not touched. If the call was denied, use a role with the policy that `lifeboat generate iam --role restore` prints. Then run the command again.")
		}
	}
	ids := lists.Map(p.deleted, func(d catalogue.Deleted) string { return d.Volume })
	found, err := disks.In(cluster.AWS, cluster.Name).Recover(ctx, ids, step)
	if err != nil {
		return err
	}
	p.outOfBin = lists.Filter(ids, func(id string) bool { return !found[id].Lost() })
	for _, d := range p.deleted {
		if disk := found[d.Volume]; disk.Lost() {
			return failure.New("member %s: %s", d.Member, disk.Loss()).
				Next("The masters were not touched. Fix that and run the command again. It goes on without a volume that has expired.")
		}
	}
	return p.awaitRetired(ctx, ids)
}

// retire gives a volume in the Recycle Bin the tags of a retired one. The bin need not show
// how many tags it has, so this makes room first. One that names the cluster is always on it, for IAM.
func (p *Plan) retire(ctx context.Context, d catalogue.Deleted) error {
	cluster := p.planner.Cluster
	live := volumetags.Identity(cluster.Name, d.Etcd, d.Name, []string{d.Name})
	maps.Copy(live, volumetags.Only(d.Tags, func(key string) bool { return volumetags.IsIdentity(key, cluster.Name) }))
	mark := volumetags.Mark{Run: journal.DeletionID(p.journal.SetTime), Etcd: d.Etcd, Member: d.Name}
	owners := []string{volumetags.Cluster, volumetags.OwnerPrefix + cluster.Name}
	others := lists.Filter(slices.Sorted(maps.Keys(live)), func(key string) bool { return !slices.Contains(owners, key) })
	changes := []volumetags.Change{
		{Delete: others},
		{Set: map[string]string{volumetags.InertCluster: cluster.Name}},
		{Delete: owners},
		{Set: volumetags.Retired(live, cluster.Name, mark)},
	}
	for _, change := range changes {
		if err := cloud.ChangeTags(ctx, cloud.EC2(cluster.AWS), d.Volume, change.Set, change.Delete, false); err != nil {
			return err
		}
	}
	return nil
}

// awaitRetired waits until EC2 shows each volume as retired, and keeps them for the set.
func (p *Plan) awaitRetired(ctx context.Context, ids []string) error {
	err := wait.Poll(ctx, tagLag, 2*time.Second, func() (done bool, err error) {
		p.retired, err = volumes.Describe(ctx, p.planner.Cluster.Address(), ids...)
		return lists.Count(p.retired, func(v volumes.Volume) bool { return v.Status == volumes.Retired }) == len(ids), err
	})
	if errors.Is(err, wait.ErrTimeout) {
		return failure.New("%v have left the Recycle Bin, and EC2 does not show them all as retired", ids).
			Next("The masters were not touched. `lifeboat volumes` shows what they are tagged as.")
	}
	return err
}

// planFromDeleted plans the restore of the set that was taken of the deleted volumes.
func (p *Plan) planFromDeleted(ctx context.Context, set *snapshot.Set) (*Plan, error) {
	probe, err := p.planner.probe(ctx, p.options)
	if err != nil {
		return nil, err
	}
	defer probe.Close()
	plan, err := p.planner.planRestore(ctx, &snapshot.Selection{Set: set}, p.discards, p.options, probe)
	if err != nil {
		return nil, fmt.Errorf("set %s has the data of the deleted volumes, but: %w", set.ID, err)
	}
	plan.outOfBin = p.outOfBin
	for _, note := range p.planner.needingAttention(plan.notes) {
		if !slices.Contains(p.notes, note) {
			progress.Of(p.planner.Cluster, "import").Say("%s", note)
		}
	}
	return plan, nil
}
