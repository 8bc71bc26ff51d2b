package snapshot

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/volumes"
)

// EC2's states of a snapshot.
const (
	completed = string(types.SnapshotStateCompleted)
	pending   = string(types.SnapshotStatePending)
)

// fromEC2 reads a snapshot that carries a stamp.
func fromEC2(source types.Snapshot) Snapshot {
	all := cloud.TagMap(source.Tags)
	mark, err := snapshottags.Parse(all)
	one := stamped(aws.ToString(source.SnapshotId), mark, all, aws.ToTime(source.StartTime))
	one.State, one.StateMessage = string(source.State), aws.ToString(source.StateMessage)
	one.Archived = source.StorageTier == types.StorageTierArchive
	one.SnapshotEncrypted, one.SnapshotKMSKey = aws.ToBool(source.Encrypted), aws.ToString(source.KmsKeyId)
	one.Shape.SizeGiB = max(one.Shape.SizeGiB, aws.ToInt32(source.VolumeSize))
	one.own = aws.ToString(source.Description) == mark.Description()
	if err != nil {
		one.problem = fmt.Errorf("snapshot %s: %w", one.SnapshotID, err)
	}
	return one
}

// stamped returns a snapshot of lifeboat's own that has just been begun, with this stamp and these tags.
func stamped(id string, mark *snapshottags.Stamp, tags map[string]string, created time.Time) Snapshot {
	_, user := snapshottags.Split(tags, mark.Cluster)
	maps.Copy(user, mark.Identity)
	one := Snapshot{
		Member:     mark.Member,
		SnapshotID: id,
		State:      pending,
		Time:       cmp.Or(mark.Started, created.UTC()),
		Order:      mark.Order,
		VolumeID:   mark.Volume,
		Shape:      mark.Shape,
		Tags:       user,
		stamp:      mark,
		created:    created.UTC(),
		own:        true,
	}
	if mark.Import != nil {
		one.ImportedFrom = mark.Import.From
	}
	one.showProof()
	return one
}

// sourceVolume returns the volume that a snapshot was taken of, or "" for a copy.
func sourceVolume(source types.Snapshot) string {
	if id := aws.ToString(source.VolumeId); !strings.HasPrefix(id, "vol-ffffffff") {
		return id
	}
	return ""
}

// inherited reports whether a snapshot has its stamp by descent only: someone
// made a volume with a snapshot's tags, and another tool copied those in turn.
func inherited(source types.Snapshot, one Snapshot) bool {
	volume := sourceVolume(source)
	return !one.own && one.problem == nil && volume != "" && volume != one.VolumeID
}

func (s *Snapshot) showProof() {
	s.Verdict, s.EtcdVersion = Unread, s.stamp.Etcd
	if proof := s.stamp.Proof; proof != nil {
		s.Verdict, s.Damage, s.Revision, s.Objects = Unsound, proof.Damage, proof.Revision, proof.Objects
		s.EtcdVersion = cmp.Or(proof.EtcdVersion, s.EtcdVersion)
		s.LogFrom = proof.LogFrom
		s.HistoryFrom = proof.HistoryFrom
		if proof.Sound() {
			s.Verdict = Sound
		}
	}
}

// assemble makes a set of snapshots that carry one id. There is at least one.
func assemble(region string, snapshots []Snapshot) *Set {
	slices.SortFunc(snapshots, func(a, b Snapshot) int { return cmp.Or(a.Compare(b.Member), preference(a, b)) })
	first := snapshots[0]
	mark := first.stamp
	s := &Set{
		ID: mark.Set, Cluster: mark.Cluster, Region: region, Label: mark.Label, During: mark.During, RetiredBy: mark.RetiredBy,
		Roster: append([]volumes.Member{}, mark.Roster...), KopsVersion: mark.Kops, KubernetesVersion: mark.Kubernetes, CA: mark.CA,
		ServiceAccountKeys: mark.Keys.ServiceAccounts, SigningKey: mark.Keys.Signer, EncryptionConfig: mark.Keys.EncryptionConfig,
	}
	if from := mark.Import; from != nil {
		s.Import = &Import{Source: from.Source, Digest: from.Digest, Revision: from.Revision}
	}
	for i, one := range snapshots {
		s.Pinned = s.Pinned || one.stamp.Pinned
		s.accepted = s.accepted || one.stamp.Accepted
		s.problem = cmp.Or(s.problem, one.problem)
		if s.problem == nil && (!one.stamp.Time.Equal(mark.Time) || !slices.Equal(one.stamp.Roster, mark.Roster)) {
			s.problem = fmt.Errorf("the tags of snapshots %s and %s give different times or rosters", first.SnapshotID, one.SnapshotID)
		}
		if i > 0 && one.Member == snapshots[i-1].Member && one.problem == nil {
			s.spares = append(s.spares, one)
			continue
		}
		s.Snapshots = append(s.Snapshots, one)
		s.Adopted = s.Adopted || !one.own
		s.CopiedFrom = cmp.Or(s.CopiedFrom, one.stamp.CopiedFrom)
	}
	if s.problem != nil {
		s.Problem, s.Adopted = s.problem.Error(), false
	}
	s.Time = s.dataTime(cmp.Or(mark.Time, first.created))
	s.State = s.state()
	s.showProof()
	return s
}

// clockTolerance is how far a set's own time may be from EC2's. It is under half
// of volumeInterval, so the times that it lets stand are in the right order.
const clockTolerance = 5 * time.Second

// dataTime returns the time that the set's tags claim, unless EC2 says otherwise:
// the tags have the clock of whichever machine took the set.
func (s *Set) dataTime(claimed time.Time) time.Time {
	var first time.Time
	for _, one := range s.Snapshots {
		if one.own && (first.IsZero() || one.Time.Before(first)) {
			first = one.Time
		}
	}
	if first.IsZero() || s.Adopted || !s.OfLiveVolumes() || first.Sub(claimed).Abs() <= clockTolerance {
		return claimed
	}
	return first
}

// preference puts first the snapshot that stands for a member that has several.
// Every reader must choose the same one.
func preference(a, b Snapshot) int {
	rank := func(s Snapshot) int {
		switch {
		case s.Usable() && s.own:
			return 0
		case s.Usable():
			return 1
		case s.completed():
			return 2
		case s.uploading():
			return 3
		}
		return 4
	}
	return cmp.Or(rank(a)-rank(b), b.Order-a.Order, a.created.Compare(b.created), cmp.Compare(a.SnapshotID, b.SnapshotID))
}

func (s *Set) state() State {
	switch {
	case s.problem != nil, slices.ContainsFunc(s.Snapshots, Snapshot.failed):
		return Failed
	case len(s.Snapshots) < len(s.Roster):
		return Partial
	case slices.ContainsFunc(s.Snapshots, Snapshot.uploading):
		return Pending
	}
	return Complete
}

func (s Snapshot) completed() bool { return s.State == completed }
func (s Snapshot) uploading() bool { return s.State == pending }
func (s Snapshot) failed() bool    { return !s.completed() && !s.uploading() }

func (s *Set) showProof() {
	s.Verdict, s.SystemUID = Sound, ""
	for _, one := range s.Snapshots {
		s.Verdict = worse(s.Verdict, one.Verdict)
	}
	if main := s.served(kops.MainEtcd); main != nil {
		s.SystemUID = main.SystemUID
		s.SecretKeys = main.SecretKeys
	}
	if s.Import != nil && s.state() == Complete {
		s.State = s.importedState()
	}
	s.Unfit = s.judge()
}

func worse(a, b string) string {
	order := []string{Sound, Unread, Unsound}
	return order[max(slices.Index(order, a), slices.Index(order, b))]
}
