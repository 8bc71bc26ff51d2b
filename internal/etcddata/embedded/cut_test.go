package embedded_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

func TestAnExportOfAnEarlierRevisionKeepsItsLeasesAndNothingLater(t *testing.T) {
	revoke := &pb.InternalRaftRequest{LeaseRevoke: &pb.LeaseRevokeRequest{ID: 7}}
	leased := disktest.Put("leased", "x")
	leased.Put.Lease = 7
	v := disktest.New("a")
	v.Log = []*pb.InternalRaftRequest{
		{LeaseGrant: &pb.LeaseGrantRequest{ID: 7, TTL: 60}},
		disktest.Put("kept", "old"),
		leased,
		disktest.Put("kept", strings.Repeat("later", 2000)),
		revoke,
		{Compaction: &pb.CompactionRequest{Revision: 5}},
		{Alarm: &pb.AlarmRequest{Action: pb.AlarmRequest_ACTIVATE, Alarm: pb.AlarmType_NOSPACE}},
	}
	e, err := openVolume(t, v)
	must(t, err)
	defer e.Close()
	must(t, e.MoveTo(t.Context(), 3))
	file := exported(t, e)
	if bytes.Contains(file, []byte("laterlater")) {
		t.Error("a free page holds a later value")
	}

	// The lease is there if revoking it deletes its key.
	v.Log = []*pb.InternalRaftRequest{revoke}
	v.Database = filepath.Join(t.TempDir(), "db")
	must(t, os.WriteFile(v.Database, file[:len(file)-32], 0o600))
	restored, err := openVolume(t, v)
	must(t, err)
	defer restored.Close()
	if diff := cmp.Diff(map[string]string{"kept": "old"}, contents(t, restored)); diff != "" || restored.Report.Revision != 4 || !restored.Report.Sound() {
		t.Errorf("got %+v\n%s", restored.Report, diff)
	}
}
