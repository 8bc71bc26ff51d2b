package snapshottags_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/formats/snapshottags"
	"github.com/lifeboat/lifeboat/internal/formats/volumetags"
	"github.com/lifeboat/lifeboat/volumes"
)

// frozen returns tags as format 1 has them. The file must never change.
func frozen(t testing.TB) map[string]string {
	t.Helper()
	data, err := os.ReadFile("testdata/format1.json")
	var all map[string]string
	if err := errors.Join(err, json.Unmarshal(data, &all)); err != nil {
		t.Fatal(err)
	}
	return all
}

// asWritten returns older tags as they are written today.
func asWritten(all map[string]string) map[string]string {
	all["lifeboat/format"] = "3"
	return all
}

func TestFormat3IsFrozen(t *testing.T) {
	data, err := os.ReadFile("testdata/format3.json") // the file must never change
	var all map[string]string
	if err := errors.Join(err, json.Unmarshal(data, &all)); err != nil {
		t.Fatal(err)
	}
	want := example()
	want.During = ""
	want.RetiredBy = "restore-20260301-035500-k3fq"
	got, err := snapshottags.Parse(all)
	if diff := cmp.Diff(want, got) + cmp.Diff(all, want.Tags()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

func example() *snapshottags.Stamp {
	at := func(hour, milliseconds int) time.Time {
		return time.Date(2026, 3, 1, hour, 0, 0, milliseconds*1e6, time.UTC)
	}
	s := &snapshottags.Stamp{
		Cluster: "prod.example.com", Set: "20260301-040000-9f2c1e", Time: at(4, 120), Label: "before the upgrade", During: "restore-20260301-035500",
		Member: volumes.Member{Etcd: "main", Name: "b"}, Order: 2, Volume: "vol-0123456789abcdef0",
		Shape: volumes.Shape{Zone: "eu-west-1b", Type: "gp3", SizeGiB: 20, IOPS: 3000, Throughput: 125, Encrypted: true, KMSKey: "arn:aws:kms:eu-west-1:123456789012:key/1234abcd"},
		Identity: map[string]string{
			"KubernetesCluster": "prod.example.com", "Name": "b.etcd-main.prod.example.com", "k8s.io/etcd/main": "b/a,b,c",
			"k8s.io/role/control-plane": "1", "k8s.io/role/master": "1", "kubernetes.io/cluster/prod.example.com": "owned",
			"kubernetes.io/cluster/a second cluster=shared": "100%", "kubernetes.io/cluster/an-older-name-of-the-cluster.example.com": "shared",
		},
		Kops: "1.36.2", Kubernetes: "1.36.1", Etcd: "3.6.12", CA: "5feceb66ffc86f38d952786c6d696c79c2dbc239dd4e91b46729d73a27fb57e9",
		CopiedFrom: "eu-west-1", Started: at(4, 312), Pinned: true, Accepted: true,
		Proof: &snapshottags.Proof{Damage: "bad-wal", Token: "0123456789ab", SystemUID: "6f1c2a0e-8a57-4b5c-9d43-0c1f6d6e7a21", EtcdVersion: "3.6.12", Revision: 987654, Objects: 4200, Follows: at(3, 87)},
	}
	for _, etcd := range []string{"main", "events"} {
		for _, name := range []string{"a", "b", "c"} {
			s.Roster = append(s.Roster, volumes.Member{Etcd: etcd, Name: name})
		}
	}
	return s
}

func TestFormat1IsFrozen(t *testing.T) {
	got, err := snapshottags.Parse(frozen(t))
	if diff := cmp.Diff(example(), got); err != nil || diff != "" {
		t.Errorf("read: %v\n%s", err, diff)
	}
	if diff := cmp.Diff(asWritten(frozen(t)), example().Tags()); diff != "" {
		t.Errorf("written:\n%s", diff)
	}
	// Ownership and breaks rest on these, so they are as frozen as the tags.
	if got := example().Description(); got != "lifeboat set 20260301-040000-9f2c1e, member main/b of prod.example.com" {
		t.Errorf("description: %s", got)
	}
	if got := snapshottags.Digest("abc"); got != "ba7816bf8f01" {
		t.Errorf("digest: %s", got)
	}
}

func TestAdditionsAreIgnoredAndNewerFormatsRefused(t *testing.T) {
	all := frozen(t)
	all["lifeboat/future"], all["lifeboat/volume"] = "x", all["lifeboat/volume"]+" future=x"
	if got, err := snapshottags.Parse(all); err != nil || !cmp.Equal(got, example()) {
		t.Errorf("got %+v, %v", got, err)
	}
	all["lifeboat/format"], all["lifeboat/roster"] = "4", "{}"
	if got, err := snapshottags.Parse(all); !errors.Is(err, snapshottags.ErrNewer) || got.Set != example().Set {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMalformedTagIsNamed(t *testing.T) {
	for key, values := range map[string][]string{
		"format": {"", "0", "one"}, "set": {"../lock", ""}, "time": {"", "2026-03-01"}, "roster": {"", "main", "main=a,,b"},
		"member": {"", "main/z", "b"}, "order": {"", "0", "-1"}, "volume": {"", "encrypted=true size=-1", "encrypted=true iops=99999999999"},
		"identity": {"%zz=1 "}, "versions": {"1.36"}, "copy": {"from=x", "x"},
	} {
		for _, value := range values {
			all := frozen(t)
			all["lifeboat/"+key] = value
			if _, err := snapshottags.Parse(all); err == nil || !strings.Contains(err.Error(), "lifeboat/"+key+" is malformed") {
				t.Errorf("%s=%q: %v", key, value, err)
			}
		}
	}
	for _, value := range []string{"", "sound", "verdict=fine", "verdict=unsound", "verdict=sound damage=alarm", "verdict=sound revision=x"} {
		all := frozen(t)
		all[snapshottags.ProofKey] = value
		if got, err := snapshottags.Parse(all); err != nil || got.Proof != nil {
			t.Errorf("proof %q: %+v, %v", value, got.Proof, err)
		}
	}
}

func TestAnyVolumeFitsAndReadsBack(t *testing.T) {
	text := func(limit int) *rapid.Generator[string] {
		return rapid.OneOf(rapid.StringOfN(rapid.RuneFrom([]rune("a =%,/語")), 0, limit, -1), rapid.Just(strings.Repeat("%", limit)))
	}
	rapid.Check(t, func(t *rapid.T) {
		s := example()
		s.Cluster = strings.Repeat("c", rapid.IntRange(1, 253).Draw(t, "cluster"))
		s.Label, s.Proof.SystemUID = strings.TrimSpace(text(100).Draw(t, "label")), text(12).Draw(t, "uid")
		volume := map[string]string{volumetags.Name: text(256).Draw(t, "name"), volumetags.EtcdPrefix + "main": "b/a,b,c"}
		for i := range rapid.IntRange(0, 48).Draw(t, "tags") {
			volume[fmt.Sprint(rapid.SampledFrom([]string{"user", volumetags.RolePrefix, volumetags.OwnerPrefix}).Draw(t, "prefix"), i)] = text(256).Draw(t, "value")
		}
		var user map[string]string
		s.Identity, user = snapshottags.Split(volume, s.Cluster)
		all := s.NewTags(user)
		for key, value := range all {
			own := strings.HasPrefix(key, volumetags.Prefix) && !strings.HasPrefix(key, "lifeboat/label")
			if len(all) > volumetags.Limit || utf8.RuneCountInString(value) > volumetags.MaxValue || !utf8.ValidString(value) || own && value != strings.TrimSpace(value) {
				t.Fatalf("one of %d tags is %s=%q", len(all), key, value)
			}
		}
		got, err := snapshottags.Parse(all)
		if diff := cmp.Diff(s, got); err != nil || diff != "" || got.Identity[volumetags.EtcdPrefix+"main"] == "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}

func TestProofFitsWhateverTheDiskHeld(t *testing.T) {
	p := snapshottags.Proof{Damage: "conflicting-log", Token: snapshottags.Digest("x"), Revision: 1<<63 - 1, Objects: 1<<31 - 1, Follows: time.Now()}
	for _, length := range []int{36, 37, 1000} {
		p.SystemUID, p.EtcdVersion = strings.Repeat("u", length), strings.Repeat("3", length)
		if value := p.String(); len(value) > volumetags.MaxValue || strings.Contains(value, "uid=") != (length == 36) {
			t.Errorf("%d characters: %s", len(value), value)
		}
	}
}

func TestSecretKeysAreRecordedWhollyOrNotAtAll(t *testing.T) {
	for names, kept := range map[string]bool{
		"aescbc:v1:a key=1%|identity":          true,
		"aescbc:v1:a,b|identity":               false,
		"identity|" + strings.Repeat("k", 250): false,
	} {
		p := snapshottags.Proof{Revision: 7, SecretKeys: strings.Split(names, "|")}
		got, _ := snapshottags.Parse(map[string]string{snapshottags.ProofKey: p.String()})
		if !kept {
			p.SecretKeys = nil
		}
		if diff := cmp.Diff(&p, got.Proof); diff != "" {
			t.Errorf("%s: %s", names, diff)
		}
	}
}

// FuzzParse replaces one tag. Whatever is accepted must survive being written again, as a copy does.
func FuzzParse(f *testing.F) {
	base := frozen(f)
	keys := slices.Sorted(maps.Keys(base))
	for i, key := range keys {
		f.Add(uint(i), base[key])
	}
	f.Fuzz(func(t *testing.T, i uint, value string) {
		all := maps.Clone(base)
		all[keys[i%uint(len(keys))]] = value
		first, err := snapshottags.Parse(all)
		if err != nil {
			return
		}
		second, err := snapshottags.Parse(first.Tags())
		if diff := cmp.Diff(first, second, cmpopts.IgnoreFields(snapshottags.Proof{}, "SystemUID", "EtcdVersion")); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}
