package disk_test

import (
	"bytes"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
)

const (
	database = disktest.DataDir + "/snap/db"
	peerKey  = "pki/" + disktest.Token + "/peers/me.key"
)

// busy returns a member with 400 log entries in several segments, of which the database holds 390.
func busy(name string) disktest.Volume {
	v := disktest.New(name)
	v.Log = append(v.Log, disktest.Put("/registry/namespaces/kube-system", `{"metadata":{"uid":"the-uid"}}`))
	for i := range 399 {
		v.Log = append(v.Log, disktest.Put(fmt.Sprintf("/registry/configmaps/shop/c%03d", i), strings.Repeat("x", 300)))
	}
	v.Applied, v.Snapshot = 390, 200
	for _, request := range v.Log[:v.Applied] {
		v.Stored = append(v.Stored, request.Put)
	}
	return v
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// check also fails the test if the check leaves anything in the temporary directory.
func check(t *testing.T, volume fs.FS, name string) (*disk.Report, error) {
	t.Helper()
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	report, err := disk.OnVolume(volume, "main", name).Check(t.Context(), nil)
	if left, _ := os.ReadDir(tmp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	return report, err
}

func kinds(r *disk.Report) (found []disk.Kind) {
	for _, p := range r.Problems {
		found = append(found, p.Kind)
	}
	return found
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, data, 0o600))
}

func edit(t *testing.T, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	write(t, path, change(data))
}

// segment returns the path of the nth newest WAL segment.
func segment(t *testing.T, n int) string {
	t.Helper()
	names, err := filepath.Glob(disktest.DataDir + "/wal/*.wal")
	must(t, err)
	return names[len(names)-1-n]
}

func TestReportHoldsTheWholeLogApplied(t *testing.T) {
	got, err := check(t, os.DirFS(busy("a").Write(t)), "a")
	must(t, err)
	want := &disk.Report{
		Etcd: "main", Member: "a", EtcdVersion: "3.7.0", Token: disktest.Token,
		Position: disk.Position{Term: 2, Index: 400}, Revision: 401, SystemUID: "the-uid",
		Objects: 400, Resources: map[string]int{"configmaps": 399, "namespaces": 1},
	}
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(disk.Report{})); diff != "" {
		t.Error(diff)
	}
}

func TestDamageIsNamed(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	der, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	validKey := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
	type volume = *disktest.Volume
	type test = *testing.T
	wipe := func(from, to int) func([]byte) []byte { return func(b []byte) []byte { clear(b[from:to]); return b } }
	alarm := func(kind pb.AlarmType, actions ...pb.AlarmRequest_AlarmAction) func(volume) {
		return func(v volume) {
			for _, action := range actions {
				v.Log = append(v.Log, &pb.InternalRaftRequest{Alarm: &pb.AlarmRequest{Action: action, Alarm: kind, MemberID: 1}})
			}
		}
	}
	for name, tc := range map[string]struct {
		as      string
		before  func(volume)
		after   func(test) // runs in the volume's directory
		want    disk.Kind
		mention string
	}{
		"blank":           {after: func(t test) { must(t, errors.Join(os.Remove("state"), os.RemoveAll("data"))) }, want: disk.BlankVolume},
		"no state":        {after: func(t test) { must(t, os.Remove("state")) }, want: disk.BadState},
		"empty state":     {after: func(t test) { write(t, "state", nil) }, want: disk.BadState, mention: "empty"},
		"cut state":       {after: func(t test) { edit(t, "state", func(b []byte) []byte { return b[:9] }) }, want: disk.BadState},
		"token is a path": {after: func(t test) { write(t, "state", disktest.State("../x", "3.5.9")) }, want: disk.BadState},
		"quarantined":     {after: func(t test) { edit(t, "state", func(b []byte) []byte { return append(b, 4<<3, 1) }) }, want: disk.Quarantined},
		"not in state":    {as: "d", before: func(v volume) { v.RaftID = 9 }, want: disk.NotInState, mention: "etcd-d"},
		"no data":         {after: func(t test) { write(t, "state", disktest.State("other", "3.5.9")) }, want: disk.MissingData},
		"no database":     {after: func(t test) { must(t, os.Remove(database)) }, want: disk.MissingData},
		"valid key":       {after: func(t test) { write(t, peerKey, validKey) }},
		"empty key":       {after: func(t test) { write(t, peerKey, nil) }, want: disk.BadKeyFile, mention: "me.key is empty"},
		"cut key":         {after: func(t test) { write(t, peerKey, validKey[:90]) }, want: disk.BadKeyFile},
		"empty database":  {after: func(t test) { write(t, database, nil) }, want: disk.BadDatabase},
		"cut database":    {after: func(t test) { must(t, os.Truncate(database, 40960)) }, want: disk.BadDatabase},
		"bad page":        {after: func(t test) { edit(t, database, wipe(20*4096, 21*4096)) }, want: disk.BadDatabase, mention: "page 20"},
		"old database":    {before: func(v volume) { v.Applied = 100 }, want: disk.BadDatabase, mention: "older"},
		"database just sent by the leader": {after: func(t test) {
			old := busy("a")
			old.Applied = 100
			must(t, os.Rename(database, disktest.DataDir+"/snap/00000000000000c8.snap.db"))
			must(t, os.Rename(filepath.Join(old.Write(t), database), database))
		}},
		"flipped bit in the log":   {after: func(t test) { edit(t, segment(t, 1), func(b []byte) []byte { b[9000] ^= 1; return b }) }, want: disk.BadWAL},
		"hole in the last segment": {after: func(t test) { edit(t, segment(t, 0), wipe(1024, 2048)) }, want: disk.BadWAL},
		"segment missing":          {after: func(t test) { must(t, os.Remove(segment(t, 1))) }, want: disk.BadWAL},
		"log lost":                 {before: func(v volume) { v.Applied = 9000 }, want: disk.BadWAL},
		"old segment purged":       {after: func(t test) { must(t, os.Remove(segment(t, 4))) }},
		"no .snap file for 3.5": {
			before: func(v volume) { v.Version = "3.5.9" }, after: func(t test) { must(t, os.Remove(segment(t, 4))) }, want: disk.BadWAL, mention: ".snap",
		},
		"torn tail": {
			before: func(v volume) { v.Log = append(v.Log, disktest.Put("torn", strings.Repeat("y", 2000))) },
			after: func(t test) {
				edit(t, segment(t, 0), func(b []byte) []byte {
					at := (bytes.Index(b, []byte("yyyy"))/512 + 1) * 512
					return wipe(at, at+512)(b)
				})
			},
		},
		"clone of another member": {as: "b", want: disk.ForeignMember, mention: "etcd-a"},
		"no space":                {before: alarm(pb.AlarmType_NOSPACE, pb.AlarmRequest_ACTIVATE), want: disk.Alarm, mention: "NOSPACE"},
		"corrupt":                 {before: alarm(pb.AlarmType_CORRUPT, pb.AlarmRequest_ACTIVATE), want: disk.Alarm, mention: "CORRUPT"},
		"alarm disarmed":          {before: alarm(pb.AlarmType_NOSPACE, pb.AlarmRequest_ACTIVATE, pb.AlarmRequest_DEACTIVATE)},
	} {
		t.Run(name, func(t *testing.T) {
			v := busy("a")
			if tc.before != nil {
				tc.before(&v)
			}
			t.Chdir(v.Write(t))
			if tc.after != nil {
				tc.after(t)
			}
			report, err := check(t, os.DirFS("."), max(tc.as, "a"))
			must(t, err)
			if tc.want == "" && report.Sound() && report.Objects == 400 {
				return
			}
			if !slices.Equal(kinds(report), []disk.Kind{tc.want}) || !strings.Contains(report.Problems[0].Detail, tc.mention) {
				t.Errorf("got %v with %d objects, want %q mentioning %q", report.Problems, report.Objects, tc.want, tc.mention)
			}
		})
	}
}

// failing is a volume whose reads of one file fail.
type failing struct {
	fs.FS
	suffix string
	err    error
}

type failingFile struct {
	fs.File
	err error
}

func (f failing) Open(name string) (fs.File, error) {
	file, err := f.FS.Open(name)
	if err == nil && strings.HasSuffix(name, f.suffix) {
		file = failingFile{file, f.err}
	}
	return file, err
}

func (f failingFile) Read([]byte) (int, error) { return 0, f.err }

func TestErrorsOfTheLayerBelowAreNotDamage(t *testing.T) {
	volume := os.DirFS(busy("a").Write(t))
	denied := errors.New("access denied")
	for _, suffix := range []string{"state", "snap/db", ".wal"} {
		if report, err := check(t, failing{volume, suffix, denied}, "a"); !errors.Is(err, denied) {
			t.Errorf("%s: got %+v, %v; want the error", suffix, report, err)
		}
		report, err := check(t, failing{volume, suffix, ext4.ErrCorrupt}, "a")
		if err != nil || !slices.Equal(kinds(report), []disk.Kind{disk.BadFilesystem}) {
			t.Errorf("%s: got %+v, %v; want a bad filesystem", suffix, report, err)
		}
	}
}

func TestProtokubeIsUnsupported(t *testing.T) {
	root := t.TempDir()
	write(t, filepath.Join(root, "var/etcd/data/member/snap/db"), nil)
	if _, err := check(t, os.DirFS(root), "a"); !errors.Is(err, disk.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
}

func TestCancellationIsAnError(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := disk.OnVolume(os.DirFS(busy("a").Write(t)), "main", "a").Check(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheNeededFilesAreRead(t *testing.T) {
	volume := os.DirFS(busy("a").Write(t))
	read := errors.New("was read")
	if _, err := check(t, failing{volume, "0000000000000000-0000000000000000.wal", read}, "a"); err != nil {
		t.Errorf("Check: %v", err)
	}
	log, err := disk.OnVolume(failing{volume, "snap/db", read}, "main", "a").KeepLog(t.Context())
	if err != nil || log.Report.Position.Index != 400 || log.Close() != nil {
		t.Errorf("KeepLog: %+v, %v", log, err)
	}
}
