package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

func open(t *testing.T, url string, cfg aws.Config) *store.Store {
	t.Helper()
	s, err := store.Open(url, cfg)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// newAccount has a bucket in a region other than the caller's.
func newAccount(t *testing.T) (*fakeaws.Account, aws.Config) {
	account := fakeaws.New(fakeaws.Settings{})
	t.Cleanup(account.Close)
	account.Buckets.Add(fakeaws.Bucket{Name: "state", Region: "eu-west-1"})
	return account, account.Config("AKIDTEST", "us-east-1")
}

func eachKind(t *testing.T, test func(t *testing.T, s *store.Store)) {
	_, cfg := newAccount(t)
	t.Run("s3", func(t *testing.T) { test(t, open(t, "s3://state/a prefix/", cfg)) })
	t.Run("file", func(t *testing.T) { test(t, open(t, "file://"+t.TempDir(), cfg).Sub("cluster")) })
}

func TestFiles(t *testing.T) {
	eachKind(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		if _, _, err := s.Get(ctx, "dir/a"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("reading nothing: %v", err)
		}
		for _, key := range []string{"dir/b", "dir/a", "dir/sub/c", "dir2/d", "../../dir/e"} {
			if err := s.Put(ctx, key, []byte(key)); err != nil {
				t.Fatal(err)
			}
		}
		if err := errors.Join(s.Delete(ctx, "dir/b"), s.Delete(ctx, "dir/b")); err != nil {
			t.Fatal(err)
		}
		entries, err := s.List(ctx, "dir")
		var keys []string
		for _, entry := range entries {
			keys = append(keys, entry.Key)
		}
		if got := strings.Join(keys, " "); got != "dir/a dir/e dir/sub/c" || err != nil {
			t.Errorf("listed %q, %v", got, err)
		}
		if err := s.Put(ctx, "big", bytes.Repeat([]byte{' '}, store.MaxSize+1)); err != nil {
			t.Fatal(err)
		}
		if _, _, err := s.Get(ctx, "big"); !errors.Is(err, failure.ErrRefused) {
			t.Errorf("reading a huge file: %v", err)
		}
	})
}

func TestOneOfManySwapsWins(t *testing.T) {
	eachKind(t, func(t *testing.T, s *store.Store) {
		version := store.Absent
		for round := range 3 {
			var winners atomic.Int32
			err := wait.Each(make([]int, 8), func(i, _ int) error {
				_, err := s.Swap(t.Context(), "lock", fmt.Append(nil, round, i), version)
				if errors.Is(err, store.ErrConflict) {
					return nil
				}
				winners.Add(1)
				return err
			})
			if err != nil || winners.Load() != 1 {
				t.Fatalf("round %d had %d winners: %v", round, winners.Load(), err)
			}
			if _, version, err = s.Get(t.Context(), "lock"); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestASwapKnowsItsOwnWriteAfterALostReply(t *testing.T) {
	account, cfg := newAccount(t)
	cfg.Region = "eu-west-1"
	account.Inject(fakeaws.Fault{Action: "PutObject", Times: 1, Applied: true})
	s := open(t, "s3://state", cfg)
	version, err := s.Swap(t.Context(), "lock", []byte("mine"), store.Absent)
	if err == nil {
		_, err = s.Swap(t.Context(), "lock", []byte("still mine"), version)
	}
	if err != nil {
		t.Error(err)
	}
}

func TestAStoreThatIsNotThereIsNotAnEmptyOne(t *testing.T) {
	_, cfg := newAccount(t)
	for _, url := range []string{"s3://missing", "file://" + t.TempDir() + "/missing"} {
		s := open(t, url, cfg)
		_, listErr := s.List(t.Context(), "journals")
		for _, err := range []error{listErr, s.Put(t.Context(), "a", nil)} {
			if !errors.Is(err, store.ErrNoStore) || !errors.Is(err, failure.ErrRefused) {
				t.Errorf("%s: %v", url, err)
			}
		}
	}
}

func TestURLsAsPeopleTypeThem(t *testing.T) {
	for _, test := range []struct{ state, store, want string }{
		{"s3://state", "", "s3://state/lifeboat/k.io"},
		{" S3://state//team/ \r\n", "", "s3://state/team/lifeboat/k.io"},
		{"s3://state/k.io/", "", "s3://state/lifeboat/k.io"},
		{"s3://state", "s3://other/x", "s3://other/x/k.io"},
		{"", "s3://other/x/k.io/", "s3://other/x/k.io"},
		{"", "file:///srv/life boat/", "file:///srv/life boat/k.io"},
		{"", "", ""},
		{"state", "", ""},
		{"s3://", "", ""},
		{"gs://state", "", ""},
		{"s3://state", "file://relative", ""},
		{"s3://state", "s3://state/lifeboat", "s3://state/lifeboat/k.io"},
		{"s3://state", "s3://state/k.io.x", "s3://state/k.io.x/k.io"},
		{"s3://state/kops", "s3://state", "s3://state/k.io"},
		{"s3://state", "s3://state", ""},
		{"s3://state/", " S3://state//k.io/ ", ""},
		{"s3://state", "s3://state/k.io/lifeboat", ""},
		{"s3://state/k.io/kops", "s3://state", ""},
		{"file:///srv/kops", "file:///srv/x/../kops/", ""},
	} {
		s, err := store.ForCluster("k.io", test.state, test.store, aws.Config{})
		if test.want == "" {
			if !errors.Is(err, failure.ErrUsage) {
				t.Errorf("%+v: error %v", test, err)
			}
		} else if err != nil || s.URL("") != test.want {
			t.Errorf("%+v: got %v, %v", test, s, err)
		}
	}
}

func TestALinkDoesNotHideTheKopsStateStore(t *testing.T) {
	state, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(state, link); err != nil {
		t.Fatal(err)
	}
	if _, err := store.ForCluster("k.io", "file://"+state, "file://"+link, aws.Config{}); !errors.Is(err, failure.ErrUsage) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, url := range []string{"s3://b1/p/", "file:///a/../b", "s3://b1/ /", "s3://b1/a /. "} {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		if location, err := store.Parse(url); err == nil {
			if again, err := store.Parse(location.String()); again != location || err != nil {
				t.Errorf("%q is %+v, which reads back as %+v, %v", url, location, again, err)
			}
		}
	})
}
