package health

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/health/etcd"
	"github.com/lifeboat/lifeboat/internal/kops"
	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/text"
	"github.com/lifeboat/lifeboat/internal/wait"
	"github.com/lifeboat/lifeboat/volumes"
)

// memberStatus is a member that answers.
type memberStatus struct {
	*etcd.Member
	name volumes.Member
	host string

	// first and second are the revisions that two reads in a row saw.
	first, second int64
	// err says why the member does not serve.
	err error
}

// quorum is the members of one etcd cluster that answer, and the verdict on them.
type quorum struct {
	etcd    string
	expect  Expectation
	members []*memberStatus

	results         []check.Result
	judged, serving bool
	uid             observedUID
}

func (q *quorum) judge(ctx context.Context) {
	if len(q.members) == 0 {
		return
	}
	var alarms check.Result
	wait.Together(func() { q.readAndWrite(ctx) }, func() { alarms = q.alarms(ctx) })
	for _, v := range q.members {
		if v.err != nil {
			q.results = append(q.results, check.Failed(check.EtcdMembers, "member %s answers but does not serve: %v", v.name, v.err).On(v.name.String()).
				WithFix("If this lasts while the others serve, the member is stuck. First %s; then `lifeboat repair member %s` replaces it.", readLog(v.name, v.host), v.name))
		}
	}
	if len(check.Failures(q.results)) == 0 {
		q.results = append(q.results, check.Passed(check.EtcdMembers, "%s of %s serves, on etcd %s", text.Each(len(q.members), "member"), q.etcd, q.members[0].Version).On(q.etcd))
	}
	q.results = append(q.results, q.leader().On(q.etcd), alarms.On(q.etcd), q.hashes(ctx).On(q.etcd))
	if healthy := q.healthy(); q.etcd == kops.MainEtcd && q.expect.SystemUID != "" && len(healthy) > 0 {
		uid, exists, err := healthy[0].SystemUID(ctx)
		q.uid = observedUID{uid, err == nil && !exists}
	}
	if healthy := q.healthy(); q.etcd == kops.MainEtcd && q.expect.Set != nil && len(healthy) > 0 {
		if live, err := healthy[0].Keys(ctx); err == nil {
			q.results = append(q.results, objects(q.expect.Set, live))
		}
	}
}

// healthy returns the members that serve.
func (q *quorum) healthy() []*memberStatus {
	return slices.DeleteFunc(slices.Clone(q.members), func(v *memberStatus) bool { return v.err != nil })
}

// readAndWrite reads through every member twice. Reads are linearizable, so no
// second read may see less than any first. A member that breaks this against
// the leader has a history of its own, however well it says it is.
func (q *quorum) readAndWrite(ctx context.Context) {
	wait.Gather(q.members, func(v *memberStatus) error {
		if v.first, v.err = v.Read(ctx); v.err != nil {
			v.err = fmt.Errorf("a linearizable read fails: %w", v.err)
		}
		return v.err
	})
	q.serving = len(q.healthy()) > 0
	wait.Gather(q.healthy(), func(v *memberStatus) error {
		if v.second, v.err = v.Read(ctx); v.err == nil && !q.expect.ReadOnly {
			if err := v.Write(ctx); err != nil {
				v.err = fmt.Errorf("a write through it fails: %w", err)
			}
		}
		return v.err
	})
	healthy := q.healthy()
	i := slices.IndexFunc(healthy, func(v *memberStatus) bool { return v.ID == v.Leader })
	if i < 0 {
		return
	}
	leader := healthy[i]
	for _, v := range healthy {
		if v.second < leader.first || v.first > leader.second {
			v.err = fmt.Errorf("it is at revision %d while the leader is at %d", v.second, leader.second)
		}
	}
}

func (q *quorum) leader() check.Result {
	first := q.members[0]
	views := func(view func(*memberStatus) string) string {
		parts := lists.Map(q.members, func(v *memberStatus) string { return v.name.Name + " says " + view(v) })
		return strings.Join(parts, ", ")
	}
	switch {
	case slices.ContainsFunc(q.members, func(v *memberStatus) bool { return v.Cluster != first.Cluster }):
		return check.Failed(check.EtcdLeader, "the members of %s belong to different etcd clusters: %s", q.etcd,
			views(func(v *memberStatus) string { return fmt.Sprintf("id %x", v.Cluster) })).
			WithFix("Their volumes do not share a history.").AsSymptom()
	case slices.ContainsFunc(q.members, func(v *memberStatus) bool { return v.Leader != first.Leader || v.Leader == 0 }):
		return check.Failed(check.EtcdLeader, "the members of %s do not have one leader: %s", q.etcd, views((*memberStatus).leaderName)).AsSymptom()
	}
	return check.Passed(check.EtcdLeader, "%s has one cluster id, %x, and one leader, %s", q.etcd, first.Cluster, first.leaderName())
}

func (v *memberStatus) leaderName() string {
	if name := v.Names[v.Leader]; name != "" {
		return name
	}
	return "none"
}

func (q *quorum) alarms(ctx context.Context) check.Result {
	// The leader is the member least likely to be stuck.
	asked := q.members[max(0, slices.IndexFunc(q.members, func(v *memberStatus) bool { return v.ID == v.Leader }))]
	alarms, err := asked.Alarms(ctx)
	switch {
	case err != nil:
		return check.Skip(check.EtcdAlarms, "member %s does not list the alarms: %v", asked.name, err)
	case len(alarms) > 0:
		return check.Failed(check.EtcdAlarms, "%s has raised %s", q.etcd, strings.Join(alarms, ", ")).
			WithFix("For NOSPACE, compact and defragment, then run `etcdctl alarm disarm`. For CORRUPT, replace that member with `lifeboat repair member ETCD/MEMBER`, or restore.")
	}
	return check.Passed(check.EtcdAlarms, "%s has no alarm", q.etcd)
}
