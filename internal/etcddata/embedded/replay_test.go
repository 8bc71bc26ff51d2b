package embedded_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/kube/inspect"
)

const (
	acknowledgedPrefix = "/registry/configmaps/load/"
	leasedKey          = "/registry/events/load/leased"
)

var names = []string{"a", "b", "c"}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture unpacks an archive in testdata.
func fixture(t *testing.T, version string) string {
	dir := t.TempDir()
	archive, err := os.ReadFile("testdata/" + version + ".tar.gz")
	must(t, err)
	unzipped, err := gzip.NewReader(bytes.NewReader(archive))
	must(t, err)
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if errors.Is(err, io.EOF) {
			return dir
		}
		must(t, err)
		if path := filepath.Join(dir, header.Name); header.Typeflag == tar.TypeReg {
			data, err := io.ReadAll(files)
			must(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)))
		}
	}
}

func acknowledged(t *testing.T, dir string) []string {
	keys, err := os.ReadFile(filepath.Join(dir, "acknowledged"))
	must(t, err)
	return strings.Fields(string(keys))
}

func sources(dir string) (all []disk.Source) {
	for _, name := range names {
		all = append(all, disk.OnVolume(os.DirFS(filepath.Join(dir, name)), "main", name))
	}
	return all
}

func openMembers(t *testing.T, dir string) *embedded.Etcd {
	e, damaged, err := embedded.OpenMembers(t.Context(), sources(dir))
	must(t, err)
	t.Cleanup(e.Close)
	if len(damaged) > 0 {
		t.Fatalf("damaged: %+v", damaged[0])
	}
	return e
}

func openVolume(t testing.TB, v disktest.Volume) (*embedded.Etcd, error) {
	e, _, err := embedded.OpenMembers(t.Context(), []disk.Source{disk.OnVolume(os.DirFS(v.Write(t)), "main", "a")})
	return e, err
}

func export(t *testing.T, e *embedded.Etcd) string {
	path := filepath.Join(t.TempDir(), "snapshot.db")
	size, err := e.Export(t.Context(), path)
	must(t, err)
	if info, err := os.Stat(path); err != nil || info.Size() != size || info.Mode().Perm() != 0o600 {
		t.Fatalf("the export of %d bytes is %v, %v", size, info, err)
	}
	return path
}

func exported(t *testing.T, e *embedded.Etcd) []byte {
	data, err := os.ReadFile(export(t, e))
	must(t, err)
	return data
}

func contents(t *testing.T, e *embedded.Etcd) map[string]string {
	found := map[string]string{}
	must(t, e.Each(t.Context(), "", func(key string, value []byte) error { found[key] = string(value); return nil }))
	return found
}

// checkCapture checks that the members are sound and that their export lacks no acknowledged write.
func checkCapture(t *testing.T, dir, version string) {
	var reports []*disk.Report
	for _, source := range sources(dir) {
		report, err := source.Check(t.Context(), nil)
		must(t, err)
		reports = append(reports, report)
	}
	disk.Compare(reports)
	for _, r := range reports {
		if !r.Sound() || !strings.HasPrefix(r.EtcdVersion, version) {
			t.Fatalf("got %+v", r)
		}
	}
	reopened, err := embedded.OpenFile(t.Context(), bytes.NewReader(exported(t, openMembers(t, dir))))
	must(t, err)
	defer reopened.Close()
	got := contents(t, reopened)
	for _, key := range acknowledged(t, dir) {
		if got[key] != key {
			t.Errorf("acknowledged write %s is missing", key)
		}
	}
	counts, err := inspect.Count(t.Context(), reopened)
	must(t, err)
	if best := disk.MostAdvanced(reports); got[leasedKey] == "" || best.Revision != reopened.Report.Revision || !cmp.Equal(best.Resources, counts) {
		t.Errorf("the report is %+v, but etcd served %v at revision %d", best, counts, reopened.Report.Revision)
	}
}

func TestNoAcknowledgedWriteIsMissing(t *testing.T) {
	for _, version := range []string{"3.4", "3.5", "3.6", "3.7"} {
		t.Run(version, func(t *testing.T) {
			dir := fixture(t, version)
			checkCapture(t, dir, version)
			db, err := os.Open(filepath.Join(dir, openMembers(t, dir).Report.Member, disktest.DataDir, "snap/db"))
			must(t, err)
			defer db.Close()
			alone, err := embedded.OpenFile(t.Context(), db)
			must(t, err)
			defer alone.Close()
			if alone.Report.Resources["configmaps"] >= len(acknowledged(t, dir)) {
				t.Error("the database does not lag its log, so this fixture proves nothing")
			}
		})
	}
}

func TestDamagedMembersArePassedOver(t *testing.T) {
	dir := fixture(t, "3.5")
	best := openMembers(t, dir).Report.Member
	must(t, os.Truncate(filepath.Join(dir, best, disktest.DataDir, "snap/db"), 9000))
	e, damaged, err := embedded.OpenMembers(t.Context(), sources(dir))
	must(t, err)
	e.Close()
	if len(damaged) != 1 || damaged[0].Member != best || e.Report.Member == best {
		t.Errorf("read %s, passing over %+v", e.Report.Member, damaged)
	}
	for _, name := range names {
		must(t, os.Truncate(filepath.Join(dir, name, "state"), 0))
	}
	_, _, err = embedded.OpenMembers(t.Context(), sources(dir))
	if _, ok := errors.AsType[*embedded.UnsoundError](err); !ok || !strings.Contains(err.Error(), "main/c: the state file is empty") {
		t.Errorf("got %v", err)
	}
}

func TestAMemberThatACorruptAlarmNamesIsReadLast(t *testing.T) {
	member := func(name string, accused ...uint64) disk.Source {
		v := disktest.New(name)
		for _, id := range accused {
			v.Log = append(v.Log, &pb.InternalRaftRequest{Alarm: &pb.AlarmRequest{Action: pb.AlarmRequest_ACTIVATE, Alarm: pb.AlarmType_CORRUPT, MemberID: id}})
		}
		return disk.OnVolume(os.DirFS(v.Write(t)), "main", name)
	}
	for want, accused := range map[string][]uint64{"b": {'a'}, "a": {'a', 'b'}} {
		e, passedOver, err := embedded.OpenMembers(t.Context(), []disk.Source{member("a", accused...), member("b", accused...)})
		must(t, err)
		e.Close()
		if e.Report.Member != want || len(passedOver) != 1 || passedOver[0].Member == want {
			t.Errorf("with an alarm for %c, read %s and passed over %+v", accused, e.Report.Member, passedOver)
		}
	}
}

func TestAnOpenCopyLeavesNoFiles(t *testing.T) {
	dir, tmp := fixture(t, "3.4"), t.TempDir()
	t.Setenv("TMPDIR", tmp)
	e := openMembers(t, dir)
	if left, _ := os.ReadDir(tmp); len(left) > 0 {
		t.Errorf("still on disk: %v", left)
	}
	if contents(t, e)[leasedKey] == "" {
		t.Error("the leased key must stay")
	}
}

func TestSnapshotFiles(t *testing.T) {
	file := exported(t, openMembers(t, fixture(t, "3.6")))
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, err := w.Write(file)
	must(t, errors.Join(err, w.Close()))
	for name, tc := range map[string]struct {
		data []byte
		want string
	}{
		"gzipped":       {zipped.Bytes(), "<nil>"},
		"empty":         {nil, "not an etcd snapshot"},
		"text":          {bytes.Repeat([]byte("apiVersion: v1\n"), 9), "not an etcd snapshot"},
		"cut":           {file[:len(file)/2], "the file ends after"},
		"cut gzip":      {zipped.Bytes()[:zipped.Len()/2], "cut short"},
		"changed value": {bytes.ReplaceAll(file, []byte("load/1-1"), []byte("load/1-x")), "SHA-256"},
	} {
		e, err := embedded.OpenFile(t.Context(), bytes.NewReader(tc.data))
		if !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%s: got %v, want %s", name, err, tc.want)
		}
		if err == nil {
			e.Close()
		}
	}
}

func TestAnInterruptedExportChangesNothing(t *testing.T) {
	e, dir := openMembers(t, fixture(t, "3.7")), t.TempDir()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := e.Export(ctx, filepath.Join(dir, "snapshot.db"))
	if left, _ := os.ReadDir(dir); !errors.Is(err, context.Canceled) || len(left) > 0 {
		t.Errorf("got %v, and files %v", err, left)
	}
}

func TestARequestThatEtcdPanicsOnIsAnError(t *testing.T) {
	v := disktest.New("a")
	v.Log = []*pb.InternalRaftRequest{{}}
	if _, err := openVolume(t, v); err == nil || !strings.Contains(err.Error(), "etcd cannot use the data") {
		t.Errorf("got %v", err)
	}
}

func TestEachCrossesPages(t *testing.T) {
	v := disktest.New("a")
	for i := range 50_100 {
		v.Stored = append(v.Stored, disktest.Put(fmt.Sprintf("k%05d", i), "v").Put)
	}
	e, err := openVolume(t, v)
	must(t, err)
	defer e.Close()
	n := 0
	must(t, e.Each(t.Context(), "k", func(key string, _ []byte) error {
		if n++; key != string(v.Stored[n-1].Key) {
			return fmt.Errorf("key %d is %s", n, key)
		}
		return nil
	}))
	if n != len(v.Stored) {
		t.Errorf("visited %d keys", n)
	}
}
