package scheduled

import (
	"testing"

	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

func TestAnUnsoundMemberDoesNotDateABreak(t *testing.T) {
	set := &snapshot.Set{Snapshots: []snapshot.Snapshot{
		{Member: volumes.Member{Etcd: "main", Name: "a"}, VolumeID: "vol-a", Verdict: snapshot.Sound, Revision: 100},
		{Member: volumes.Member{Etcd: "main", Name: "b"}, VolumeID: "vol-b", Verdict: snapshot.Sound, Revision: 101},
		{Member: volumes.Member{Etcd: "main", Name: "c"}, VolumeID: "vol-c", Verdict: snapshot.Unsound, Revision: 9000},
		{Member: volumes.Member{Etcd: "events", Name: "d"}, VolumeID: "vol-d", Verdict: snapshot.Sound, Revision: 500},
	}}
	if got := sharedRevision(set, set); got != 101 {
		t.Errorf("got revision %d", got)
	}
}
