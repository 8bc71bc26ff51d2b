package vault_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/check"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/source/vault"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

const (
	cluster      = "prod.example.com"
	identityFile = "../../formats/archive/testdata/identity.txt"
	publicKey    = "age1sf0qht09ce5nuyqy69yy966d93nsssxptwxlkvuln23v3tl6evrs8x70f2"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// vault is a bucket with Object Lock, and what anyone who may write to it can do.
type testVault struct {
	t       *testing.T
	account *fakeaws.Account
}

func inVault(t *testing.T, test func(t *testing.T, v testVault)) {
	synctest.Test(t, func(t *testing.T) {
		account := fakeaws.New(fakeaws.Settings{})
		defer account.Close()
		account.Buckets.Add(fakeaws.Bucket{Name: "vault", Region: "eu-west-1", ObjectLock: true})
		test(t, testVault{t, account})
	})
}

func (v testVault) connect() (aws.Config, error) {
	return v.account.Config("AKIDTEST", "us-east-1"), nil
}

// add uploads an archive of data that was current at a time, and lets an hour pass. A lie changes the index alone.
func (v testVault) add(set string, at time.Time, lie func(*format.Index)) {
	var file bytes.Buffer
	header := format.Header{Cluster: cluster, Set: set, Time: at, Etcd: []format.Etcd{{Name: "main"}}}
	w := must(format.NewWriter(&file, must(format.ParseRecipients([]string{publicKey})), header, []format.File{{Name: "config"}}))
	must(w.Snapshot("main", 0))
	index := must(w.Finish())
	must(0, must(store.Open("s3://vault/"+cluster, must(v.connect()))).Put(v.t.Context(), set+format.Extension, file.Bytes()))
	object, _ := v.account.Object("vault", cluster+"/"+set+format.Extension)
	index.ETag = strings.Trim(object.ETag, `"`)
	if lie != nil {
		lie(index)
	}
	v.account.PutObject("vault", cluster+"/"+set+format.IndexExtension, must(index.Encode()))
	time.Sleep(time.Hour)
}

func (v testVault) find(name string, before time.Time) (*vault.Archive, error) {
	return vault.Find(v.t.Context(), vault.Query{Name: name, Before: before}, v.connect, progress.Of(volumes.Cluster{}, "read"))
}

func (v testVault) wantLatest(before time.Time, set string) {
	v.t.Helper()
	if found, err := v.find("s3://vault/latest", before); err != nil || found.Set != set {
		v.t.Errorf("the latest is %+v, %v; want %s", found, err, set)
	}
}

// wantChecks compares the checks that did not pass, each as ID:STATUS.
func (v testVault) wantChecks(options vault.CheckOptions, want ...string) {
	v.t.Helper()
	report, err := vault.Check(v.t.Context(), "s3://vault", cluster, v.connect, options)
	if report == nil || errors.Is(err, failure.ErrUnhealthy) != (len(check.Failures(report.Checks)) > 0) {
		v.t.Fatalf("report %v with error %v", report, err)
	}
	var got []string
	for _, c := range report.Checks {
		if c.Status != check.Pass {
			got = append(got, c.ID+":"+c.Status)
		}
	}
	if !slices.Equal(got, want) {
		v.t.Errorf("got %q, want %q in %+v", got, want, report.Checks)
	}
}

var withinTwoHours = vault.CheckOptions{MaxAge: 2 * time.Hour}

func TestLatestIsTheNewestDataThatCanBeBelieved(t *testing.T) {
	inVault(t, func(_ *testing.T, v testVault) {
		start := time.Now()
		v.add("good", start, nil)
		breakIn := time.Now()
		v.add("backdated", start.Add(time.Minute), nil)
		for i := range 9 {
			v.add(fmt.Sprint("old-", i), start.Add(-time.Hour), nil)
		}
		v.add("future", time.Now().Add(24*time.Hour), nil)
		v.add("short", time.Now(), func(i *format.Index) { i.Size++ })
		v.add("misnamed", time.Now(), func(i *format.Index) { i.Set = "good" })
		v.account.PutObject("vault", cluster+"/junk"+format.IndexExtension, []byte("{"))
		time.Sleep(48 * time.Hour)

		v.wantLatest(time.Time{}, "backdated")
		v.wantLatest(breakIn, "good")
		v.wantChecks(withinTwoHours, "age:fail", "locked:warn", "whole:fail", "whole:fail", "whole:fail", "whole:fail")
	})
}

func TestWithNoLimitArchivesThatHaveStoppedFail(t *testing.T) {
	inVault(t, func(_ *testing.T, v testVault) {
		v.add("last", time.Now(), nil)
		v.wantChecks(vault.CheckOptions{}, "locked:warn")
		time.Sleep(vault.UsualAge)
		v.wantChecks(vault.CheckOptions{}, "age:fail", "locked:warn")
	})
}

func TestAnIndexThatLiesIsFoundOutOnReading(t *testing.T) {
	inVault(t, func(t *testing.T, v testVault) {
		identity := must(format.ReadIdentity(identityFile))
		for set, lie := range map[string]func(*format.Index){
			"honest":  nil,
			"digest":  func(i *format.Index) { i.SHA256 = strings.Repeat("0", 64) },
			"time":    func(i *format.Index) { i.Time = i.Time.Add(-time.Hour) },
			"cluster": func(i *format.Index) { i.Cluster = "other" },
		} {
			v.add(set, time.Now(), lie)
			_, err := must(v.find("s3://vault/"+cluster+"/"+set+format.Extension, time.Time{})).Read(t.Context(), identity, nil)
			if errors.Is(err, failure.ErrRefused) != (lie != nil) || lie == nil && err != nil {
				t.Errorf("%s: %v", set, err)
			}
		}
	})
}

func TestAnArchiveThatWasOverwrittenAndDeletedStillOpens(t *testing.T) {
	inVault(t, func(t *testing.T, v testVault) {
		v.account.Buckets.Edit("vault", func(b *fakeaws.Bucket) { b.DefaultRetention = 24 * time.Hour })
		v.add("a", time.Now(), nil)
		v.wantChecks(withinTwoHours)

		intruder := must(store.Open("s3://vault/"+cluster, must(v.connect())))
		must(0, intruder.Put(t.Context(), "a"+format.Extension, []byte("gone")))
		must(0, intruder.Delete(t.Context(), "a"+format.IndexExtension))
		found := must(v.find("s3://vault/"+cluster+"/Latest/", time.Time{}))
		if _, err := found.Read(t.Context(), must(format.ReadIdentity(identityFile)), func(string, io.Reader) error { return nil }); err != nil {
			t.Error(err)
		}
		v.wantChecks(withinTwoHours, "whole:fail")
		v.add("b", time.Now(), nil)
		v.wantChecks(withinTwoHours, "whole:warn")
		time.Sleep(24 * time.Hour)
		v.wantChecks(withinTwoHours, "age:fail", "locked:warn", "whole:warn")
	})
}

func TestCheckDownloadsOnlyWhatS3DoesNotVouchFor(t *testing.T) {
	inVault(t, func(_ *testing.T, v testVault) {
		wrongDigest := func(i *format.Index) { i.SHA256 = strings.Repeat("0", 64) }
		v.add("a", time.Now(), wrongDigest)
		v.wantChecks(withinTwoHours, "locked:warn")
		v.wantChecks(vault.CheckOptions{Deep: true}, "whole:fail", "locked:warn")
		v.add("copied", time.Now(), func(i *format.Index) { i.ETag = "of-the-first-bucket" })
		v.wantChecks(withinTwoHours, "locked:warn")
		v.add("altered", time.Now(), func(i *format.Index) {
			wrongDigest(i)
			i.ETag = ""
		})
		v.account.Deny("", "s3:GetObjectRetention")
		v.wantChecks(withinTwoHours, "whole:fail", "locked:skipped")
	})
}

func TestCheckReadsFewIndexesHoweverManyThereAre(t *testing.T) {
	inVault(t, func(t *testing.T, v testVault) {
		for i := range 20 {
			v.add(fmt.Sprint(i), time.Now(), nil)
		}
		v.wantChecks(withinTwoHours, "locked:warn")
		reads := slices.DeleteFunc(v.account.Calls(), func(c fakeaws.Call) bool { return c.Action != "GetObject" })
		if len(reads) > 4 {
			t.Errorf("%d files were read", len(reads))
		}
	})
}

func TestLatestNeverChoosesAmongClusters(t *testing.T) {
	inVault(t, func(t *testing.T, v testVault) {
		v.add("a", time.Now(), nil)
		v.add("stray", time.Now(), func(i *format.Index) { i.Cluster = "other" })
		v.account.PutObject("vault", "other/b"+format.IndexExtension, []byte(`{"format": 2}`))
		if _, err := v.find("s3://vault/latest", time.Time{}); !errors.Is(err, failure.ErrUsage) {
			t.Errorf("with two clusters: %v", err)
		}
		var problems []string
		for _, a := range must(vault.List(t.Context(), "s3://vault/", cluster, v.connect)).Archives {
			problems = append(problems, a.Problem)
		}
		if want := []string{"it is of the cluster other", ""}; !slices.Equal(problems, want) {
			t.Errorf("the problems are %q", problems)
		}
		if a := must(vault.List(t.Context(), "s3://vault", "other", v.connect)).Archives[0]; !strings.Contains(a.Problem, "newer lifeboat") {
			t.Errorf("an index of format 2: %q", a.Problem)
		}
	})
}
