package archive_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"filippo.io/age"
	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/formats/archive"
)

// The identity was made for these tests, and protects nothing.
const (
	identityFile = "testdata/identity.txt"
	publicKey    = "age1sf0qht09ce5nuyqy69yy966d93nsssxptwxlkvuln23v3tl6evrs8x70f2"
)

var header = archive.Header{
	Format: 1, Cluster: "prod.example.com", Region: "eu-west-1", Set: "20260301-040000-9f2c1e",
	Time: time.Date(2026, 3, 1, 4, 0, 0, 120e6, time.UTC), Etcd: []archive.Etcd{{Name: "main", Version: "3.6.12"}},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var identity = must(archive.ReadIdentity(identityFile))

func write(state []archive.File, snapshot []byte) ([]byte, *archive.Index, error) {
	var out bytes.Buffer
	w, err := archive.NewWriter(&out, must(archive.ParseRecipients([]string{publicKey})), header, state)
	if err != nil {
		return nil, nil, err
	}
	must(must(w.Snapshot("main", int64(len(snapshot)))).Write(snapshot))
	index, err := w.Finish()
	return out.Bytes(), index, err
}

func read(file []byte) (*archive.Contents, map[string][]byte, error) {
	snapshots := map[string][]byte{}
	contents, err := archive.Read(bytes.NewReader(file), identity, func(etcd string, snapshot io.Reader) (err error) {
		snapshots[etcd], err = io.ReadAll(snapshot)
		return err
	})
	return contents, snapshots, err
}

var compressor = must(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest)))

// seal compresses and encrypts any bytes, as anyone with the public key can.
func seal(plain []byte) []byte { return encrypt(compressor.EncodeAll(plain, nil)) }

func encrypt(compressed []byte) []byte {
	var out bytes.Buffer
	w := must(age.Encrypt(&out, must(age.ParseX25519Recipient(publicKey))))
	must(w.Write(compressed))
	must(0, w.Close())
	return out.Bytes()
}

type entry struct {
	tar.Header
	body string
}

func file(name, body string) entry {
	return entry{tar.Header{Name: name, Size: int64(len(body))}, body}
}

const firstFile = `{"format":1,"cluster":"c","set":"s","time":"2026-03-01T04:00:00Z","etcd":[{"name":"main"}]}`

func valid(more ...entry) []entry {
	return append([]entry{file("lifeboat.json", firstFile), file("state/config", "x"), file("etcd/main.db", "y")}, more...)
}

// pack leaves the tar without its end if the last entry claims more than it has.
func pack(entries []entry) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, e := range entries {
		must(0, w.WriteHeader(&e.Header))
		must(io.WriteString(w, e.body))
	}
	_ = w.Close()
	return out.Bytes()
}

func wantRefusal(t *testing.T, err, why error, saying string) {
	t.Helper()
	if !errors.Is(err, why) || !errors.Is(err, failure.ErrRefused) || len(failure.Steps(err)) == 0 || !strings.Contains(err.Error(), saying) {
		t.Errorf("got %v, want a refusal that %v, saying %q", err, why, saying)
	}
}

func TestWhatIsWrittenReadsBack(t *testing.T) {
	name := rapid.StringMatching(`(pki|secrets|instancegroup|clusteraddons)(/[a-z é.]{1,3}){1,3}`)
	rapid.Check(t, func(t *rapid.T) {
		state := []archive.File{{Name: "config", Body: []byte("spec")}}
		for _, name := range rapid.SliceOfN(name, 0, 6).Draw(t, "names") {
			state = append(state, archive.File{Name: name, Body: []byte(name)})
		}
		snapshot := rapid.SliceOf(rapid.Byte()).Draw(t, "snapshot")
		written, index, err := write(state, snapshot)
		if err != nil {
			t.Skip("a name is taken twice or is not a path")
		}
		contents, snapshots, err := read(written)
		if err != nil {
			t.Fatal(err)
		}
		want := &archive.Contents{Header: header, State: state, Size: index.Size, SHA256: index.SHA256}
		if diff := cmp.Diff(want, contents); diff != "" || !bytes.Equal(snapshots["main"], snapshot) || index.Size != int64(len(written)) {
			t.Fatalf("it reads back as something else: %s", diff)
		}
	})
}

func TestTheFrozenArchiveOpens(t *testing.T) {
	contents, snapshots, err := read(must(os.ReadFile("testdata/v1.tar.zst.age")))
	if err != nil {
		t.Fatal(err)
	}
	index := must(archive.ParseIndex(must(os.ReadFile("testdata/v1.index.json"))))
	if !index.Equal(&contents.Header) || index.SHA256 != contents.SHA256 || index.Size != contents.Size {
		t.Errorf("the index %+v is not that of %+v", index, contents.Header)
	}
	var names []string
	for _, file := range contents.State {
		names = append(names, file.Name)
	}
	if !slices.Contains(names, "config") || !slices.Contains(names, "pki/private/kubernetes-ca/keyset.yaml") {
		t.Errorf("it holds %q", names)
	}
	if h := contents.Header; h.Cluster != "sandbox.example.com" || len(snapshots["main"]) == 0 || len(snapshots["events"]) == 0 {
		t.Errorf("it is of %s, with %d snapshots", h.Cluster, len(snapshots))
	}
}

func TestEveryCutAndEveryChangeIsRefused(t *testing.T) {
	snapshot := make([]byte, 150<<10) // three of age's chunks
	must(rand.NewChaCha8([32]byte{}).Read(snapshot))
	whole, _, err := write([]archive.File{{Name: "config"}}, snapshot)
	if err != nil {
		t.Fatal(err)
	}
	payload := bytes.Index(whole, []byte("\n---")) + 49 + 16
	places := []int{len(whole) - 1, len(whole) - 16, payload - 20, payload - 1, payload, payload + 64<<10 + 16, payload + 2*(64<<10+16)}
	for at := payload; at < len(whole); at += 9973 {
		places = append(places, at)
	}
	for _, at := range places {
		_, _, err := read(whole[:at])
		wantRefusal(t, err, archive.ErrCorrupt, "truncated")
		altered := slices.Clone(whole)
		altered[at] ^= 1
		_, _, err = read(altered)
		wantRefusal(t, err, archive.ErrCorrupt, "altered")
	}
	_, _, err = read(append(whole, 0))
	wantRefusal(t, err, archive.ErrCorrupt, "altered")
	_, _, err = read(nil)
	wantRefusal(t, err, archive.ErrCorrupt, "truncated")
	_, _, err = read([]byte("SQLite format 3"))
	wantRefusal(t, err, archive.ErrNotArchive, "not encrypted with age")
}

func TestWhatIsOutsideTheLayoutIsRefused(t *testing.T) {
	withHeader := func(old, replacement string) []entry {
		return append([]entry{file("lifeboat.json", strings.Replace(firstFile, old, replacement, 1))}, valid()[1:]...)
	}
	var many []entry
	for i := range 5001 {
		many = append(many, file(fmt.Sprint("state/pki/", i), ""))
	}
	cases := map[string][]entry{
		`"state/config" is there twice`: valid(file("state/config", "other")),
		`"etcd/main.db" is there twice`: valid(file("etcd/main.db", "other")),
		"both a file and a directory":   valid(file("state/pki/a", ""), file("state/pki/a/b", "")),
		`"state/config" is missing`:     slices.Delete(valid(), 1, 2),
		`"etcd/main.db" is missing`:     valid()[:2],
		"it starts with":                valid()[1:],
		"limit is 4.0 MiB":              valid(entry{Header: tar.Header{Name: "state/pki/a", Size: 4<<20 + 1}}),
		"limit is 32.0 GiB":             append(valid()[:2], entry{Header: tar.Header{Name: "etcd/main.db", Size: 1 << 40}}),
		"more than 5000":                valid(many...),
		"is not the name of a cluster":  withHeader(`"c"`, `"../other"`),
		"is not a region":               withHeader(`"set"`, `"region":"\u001b[2J","set"`),
		"different etcd clusters":       withHeader(`{"name":"main"}`, ``),
		"formats start at 1":            withHeader(`"format":1,`, ``),
	}
	for _, name := range []string{
		"../config", "/etc/passwd", "state/../../other/config", "state/pki/../../x", "state/pki//a", "state/pki", `state/pki/a\b`,
		"state/pki/a\nb", "state/secrets/config", "state/backups/etcd/main/control/1/_command.json", "state/manifests/etcd/main.yaml",
		"state/configs", "etcd/other.db", "lifeboat.json",
	} {
		cases[fmt.Sprintf("%q is outside the layout", name)] = valid(file(name, "x"))
	}
	for _, kind := range []byte{tar.TypeSymlink, tar.TypeLink, tar.TypeChar, tar.TypeFifo, tar.TypeDir} {
		name := "state/pki/" + string(kind)
		cases[name+`" is outside the layout of an archive: it is not an ordinary file`] = valid(entry{Header: tar.Header{Name: name, Typeflag: kind, Linkname: "/etc"}})
	}
	if _, _, err := read(seal(pack(valid()))); err != nil {
		t.Fatalf("the archive that the cases start from: %v", err)
	}
	for saying, entries := range cases {
		_, _, err := read(seal(pack(entries)))
		wantRefusal(t, err, archive.ErrLayout, saying)
	}
	_, _, err := read(seal(pack(withHeader(`"format":1,"cluster":"c"`, `"format":2,"cluster":{}`))))
	wantRefusal(t, err, archive.ErrNewer, "format 2")
}

func TestBombsAreRefused(t *testing.T) {
	_, _, err := read(seal(append(pack(valid()), make([]byte, 17<<20)...)))
	wantRefusal(t, err, archive.ErrLayout, "far more than its files")
	_, _, err = read(seal(append(pack(valid()), pack(valid())...)))
	wantRefusal(t, err, archive.ErrLayout, "data follows")

	// tar's reader would follow one long name after another for ever.
	longName := pack([]entry{{Header: tar.Header{Name: strings.Repeat("a", 512<<10), Format: tar.FormatGNU}}})
	_, _, err = read(seal(bytes.Repeat(longName[:len(longName)-3*512], 40)))
	wantRefusal(t, err, archive.ErrLayout, "far more than its files")

	const frameWithAWindowOf2GiB = "\x28\xb5\x2f\xfd\x00\xa8\x01\x00\x00"
	_, _, err = read(encrypt([]byte(frameWithAWindowOf2GiB)))
	wantRefusal(t, err, archive.ErrLayout, "exceed")
}

func TestOtherFailuresAreNotBlamedOnTheArchive(t *testing.T) {
	whole, broken := seal(pack(valid())), errors.New("broken")
	_, fromSource := archive.Read(io.MultiReader(bytes.NewReader(whole[:250]), iotest.ErrReader(broken)), identity, nil)
	_, fromUse := archive.Read(bytes.NewReader(whole), identity, func(string, io.Reader) error { return broken })
	for _, err := range []error{fromSource, fromUse} {
		if !errors.Is(err, broken) || failure.Kind(err) != nil {
			t.Errorf("got %v", err)
		}
	}
}

// FuzzRead changes the tar, since a changed ciphertext never gets past age.
func FuzzRead(f *testing.F) {
	f.Add(pack(valid(file("state/pki/private/ca/keyset.yaml", "key"))))
	f.Add(pack(valid(file("state/pki/"+strings.Repeat("long", 40), ""))))
	f.Fuzz(func(t *testing.T, plain []byte) {
		contents, _, err := read(seal(plain))
		if err != nil {
			if !errors.Is(err, failure.ErrRefused) {
				t.Fatalf("not a refusal: %v", err)
			}
			return
		}
		if _, _, err := write(contents.State, nil); err != nil {
			t.Fatalf("it read files that cannot be written: %v", err)
		}
		for _, file := range contents.State {
			if strings.Contains("/"+file.Name+"/", "/../") || strings.HasPrefix(file.Name, "/") {
				t.Fatalf("%q leads out of the target", file.Name)
			}
		}
	})
}

func FuzzParseIndex(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/v1.index.json")))
	f.Fuzz(func(t *testing.T, data []byte) {
		index, err := archive.ParseIndex(data)
		if err != nil {
			return
		}
		if encoded, err := index.Encode(); err == nil && !must(archive.ParseIndex(encoded)).Equal(&index.Header) {
			t.Fatalf("%s changes when it is written again", data)
		}
	})
}
