package snapshot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ebs"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// readers bounds the members that are read at once. Each has a copy of its database on disk.
const readers = 3

// Proof is what a deep read found in a set.
type Proof struct {
	// Verdict is Unsound if any member's is, and Sound if all are.
	Verdict string `json:"verdict"`
	// SystemUID is the UID of the namespace kube-system, if it was read.
	SystemUID string `json:"systemUID,omitempty"`
	// Members has an entry for each snapshot, in the set's order.
	Members []MemberProof `json:"members"`
	// Break says how the data fails to follow from that of the set BeforeBreak.
	Break       string `json:"break,omitempty"`
	BeforeBreak string `json:"beforeBreak,omitempty"`

	// findings holds what Record writes, by snapshot id.
	findings map[string]*snapshottags.Proof
	// cause is the Break as data.
	cause catalogue.Break
}

// MemberProof is what a deep read found in one snapshot.
type MemberProof struct {
	volumes.Member
	SnapshotID string `json:"snapshotId"`
	Verdict    string `json:"verdict"`
	// Detail names the damage, or says why the snapshot was not read.
	Detail string `json:"detail,omitempty"`
	// Unsupported marks a volume of a kind that lifeboat never reads, such as protokube's.
	Unsupported bool `json:"unsupported,omitempty"`
	// Denied marks a snapshot whose blocks the caller may not read.
	Denied bool `json:"-"`
	// Warning says what is odd about a valid snapshot.
	Warning     string `json:"warning,omitempty"`
	EtcdVersion string `json:"etcdVersion,omitempty"`
	// Term and Index are those of the last entry in the member's Raft log.
	Term  uint64 `json:"term"`
	Index uint64 `json:"index"`
	// Revision, Objects and Resources are what etcd would serve with that whole log applied.
	Revision  int64          `json:"revision"`
	Objects   int            `json:"objects"`
	Resources map[string]int `json:"resources,omitempty"`
	// SecretKeys holds the encryption keys that the member's Secrets need.
	SecretKeys []SecretKey `json:"secretKeys,omitempty"`
}

// ReadNeeds says, for an operator, what it takes to read a set.
const ReadNeeds = "Validation needs the EBS direct API (`lifeboat generate iam` has its permissions), the use of the snapshots' KMS key, and free space in $TMPDIR."

// Unreadable reports whether a snapshot that lifeboat should be able to read was not read.
func (m MemberProof) Unreadable() bool { return m.Verdict == Unread && !m.Unsupported }

// SecretKey is an encryption key that stored Secrets need.
type SecretKey struct {
	// Name is such as "aescbc:v1:key1", or "identity" for Secrets that are not encrypted.
	Name string `json:"name"`
	// Sample is one Secret as this key encrypted it, to try a key on, and SampleKey its key in etcd.
	Sample    []byte `json:"-"`
	SampleKey string `json:"-"`
}

// Read examines the etcd data inside a set's snapshots through the EBS direct
// API, and changes nothing. A snapshot that cannot be read, for want of
// permission or for any other reason, is Unread and no error.
func Read(ctx context.Context, target volumes.Target, set *Set) (*Proof, error) {
	return ReadKeeping(ctx, target, set, nil)
}

// ReadKeeping is Read for lifeboat's own use. It offers each member's data to keeper, which may be nil.
func ReadKeeping(ctx context.Context, target volumes.Target, set *Set, keeper *disk.Keeper) (*Proof, error) {
	cluster := open.ViewOf(target)
	if err := set.usable(cluster); err != nil {
		return nil, err
	}
	reports, failures := examine(ctx, cluster, set, keeper)
	if err := context.Cause(ctx); err != nil {
		return nil, fmt.Errorf("set %s was not read: %w", set.ID, err)
	}
	byEtcd := map[string][]*disk.Report{}
	for _, report := range reports {
		if report != nil {
			byEtcd[report.Etcd] = append(byEtcd[report.Etcd], report)
		}
	}
	for _, peers := range byEtcd {
		disk.Compare(peers)
	}
	proof := &Proof{Verdict: Sound, findings: map[string]*snapshottags.Proof{}}
	for i, one := range set.Snapshots {
		proof.add(one, reports[i], failures[i])
	}
	if best := disk.MostAdvanced(byEtcd[kops.MainEtcd]); best != nil {
		proof.SystemUID = best.SystemUID
	}
	return proof, proof.place(ctx, cluster, set)
}

// examine returns, for each snapshot, a report or the reason why there is none.
func examine(ctx context.Context, cluster *open.View, set *Set, keeper *disk.Keeper) ([]*disk.Report, []error) {
	client, step := cloud.EBS(cluster.AWS), progress.Of(cluster, "read")
	reports, failures := make([]*disk.Report, len(set.Snapshots)), make([]error, len(set.Snapshots))
	unreachable := probe(ctx, client, set)
	on := disk.OnSnapshot
	if set.Import != nil {
		on = disk.OnImported
	}
	var done atomic.Int32
	// Each failure belongs to its snapshot.
	_ = wait.Limited(ctx, readers, set.Snapshots, func(ctx context.Context, i int, one Snapshot) error {
		switch {
		case one.Archived:
			failures[i] = errors.New("the snapshot is archived")
		case !one.completed():
			failures[i] = fmt.Errorf("the snapshot's state is %s", one.State)
		case unreachable != nil:
			failures[i] = unreachable
		default:
			reports[i], failures[i] = on(client, one.SnapshotID, one.Etcd, one.Name).Check(ctx, keeper)
			step.Count(int(done.Add(1)), len(set.Snapshots), "checking set %s", set.ID)
		}
		return nil
	})
	return reports, failures
}

// probe finds out in seconds that the EBS direct API is out of reach, as it is
// in a VPC with no endpoint for it. A reader would keep trying for minutes.
func probe(ctx context.Context, client *ebs.Client, set *Set) error {
	i := slices.IndexFunc(set.Snapshots, Snapshot.Usable)
	if i < 0 {
		return nil
	}
	input := &ebs.ListSnapshotBlocksInput{SnapshotId: &set.Snapshots[i].SnapshotID, MaxResults: aws.Int32(100)}
	_, err := client.ListSnapshotBlocks(cloud.WithIdleTimeout(ctx, 4*time.Second), input, func(o *ebs.Options) { o.RetryMaxAttempts = 3 })
	if status := cloud.Status(err); err != nil && (status == 0 || status >= http.StatusInternalServerError) && !cloud.Throttled(err) {
		return fmt.Errorf("the EBS direct API does not answer: %w", err)
	}
	return nil
}

func (p *Proof) add(one Snapshot, report *disk.Report, failure error) {
	found := MemberProof{Member: one.Member, SnapshotID: one.SnapshotID, Verdict: Unread}
	if report == nil {
		found.Detail = cloud.Brief(failure)
		found.Denied = errors.Is(failure, blocks.ErrDenied)
		found.Unsupported = errors.Is(failure, disk.ErrUnsupported)
	} else {
		found.take(report)
		p.findings[one.SnapshotID] = finding(report)
	}
	p.Members, p.Verdict = append(p.Members, found), worse(p.Verdict, found.Verdict)
}

func (m *MemberProof) take(report *disk.Report) {
	m.Verdict, m.EtcdVersion, m.Term, m.Index = Sound, report.EtcdVersion, report.Position.Term, report.Position.Index
	m.Revision, m.Objects, m.Resources = report.Revision, report.Objects, report.Resources
	for _, key := range report.SecretKeys {
		m.SecretKeys = append(m.SecretKeys, SecretKey{Name: key.Name, Sample: key.Value, SampleKey: key.Key})
	}
	problems := lists.Map(report.Problems, disk.Problem.Error)
	if !report.Sound() {
		m.Verdict, m.Detail = Unsound, strings.Join(problems, "; ")
	} else if m.Etcd == kops.MainEtcd && m.Objects == 0 {
		m.Warning = "the cluster is empty: it holds no objects"
	}
}

func finding(report *disk.Report) *snapshottags.Proof {
	found := &snapshottags.Proof{
		Token: snapshottags.Digest(report.Token), SystemUID: report.SystemUID, EtcdVersion: report.EtcdVersion,
		Revision: report.Revision, Objects: report.Objects,
		LogFrom: report.LogFrom, HistoryFrom: report.HistoryFrom,
	}
	for _, key := range report.SecretKeys {
		found.SecretKeys = append(found.SecretKeys, key.Name)
	}
	if !report.Sound() {
		found.Damage = string(report.Damage())
	}
	return found
}
