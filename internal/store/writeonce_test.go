package store_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/store"
)

// large takes two parts.
var large = func() []byte {
	body := make([]byte, 8<<20+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(body)
	return body
}()

func writes(body []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(body)
		return err
	}
}

func originalOf(t *testing.T, s *store.Store, key string) (store.Original, []byte) {
	t.Helper()
	files, err := s.Originals(t.Context(), key)
	if err != nil || len(files) != 1 {
		t.Fatalf("files named %s: %v, %v", key, files, err)
	}
	stream, err := s.StreamOriginal(t.Context(), files[0])
	if err != nil {
		t.Fatal(err)
	}
	defer stream.Close()
	body, err := io.ReadAll(stream)
	if err != nil {
		t.Fatal(err)
	}
	return files[0], body
}

func TestCreateWritesOnce(t *testing.T) {
	eachKind(t, func(t *testing.T, s *store.Store) {
		for key, body := range map[string][]byte{"small": []byte("x"), "large": large} {
			etag, err := s.Create(t.Context(), key, time.Time{}, writes(body))
			if err != nil {
				t.Fatal(err)
			}
			if _, err := s.Create(t.Context(), key, time.Time{}, writes([]byte("other"))); !errors.Is(err, store.ErrConflict) {
				t.Errorf("writing %s again: %v", key, err)
			}
			if file, got := originalOf(t, s, key); !bytes.Equal(got, body) || file.ETag != etag {
				t.Errorf("%s came back as %d bytes with ETag %q, not %q", key, len(got), file.ETag, etag)
			}
		}
		if _, err := s.Create(t.Context(), "locked", time.Now().Add(time.Hour), writes(nil)); !errors.Is(err, store.ErrNoObjectLock) {
			t.Errorf("locking without Object Lock: %v", err)
		}
	})
}

func TestAFailedCreateLeavesNothing(t *testing.T) {
	broken := errors.New("the source broke")
	for _, action := range []string{"UploadPart", "CompleteMultipartUpload", "nothing"} {
		account, cfg := newAccount(t)
		account.Inject(fakeaws.Fault{Action: action, Code: "AccessDenied"})
		s := open(t, "s3://state", cfg)
		_, err := s.Create(t.Context(), "large", time.Time{}, func(w io.Writer) error {
			if _, err := w.Write(large); err != nil || action != "nothing" {
				return err
			}
			return broken
		})
		if left := account.Objects("state", ""); err == nil || len(left) > 0 || account.Uploads() > 0 {
			t.Errorf("%s fails: error %v, %d objects, %d uploads", action, err, len(left), account.Uploads())
		}
	}
}

func TestCreateSurvivesALostReply(t *testing.T) {
	for action, body := range map[string][]byte{"PutObject": []byte("x"), "CompleteMultipartUpload": large} {
		synctest.Test(t, func(t *testing.T) {
			account, cfg := newAccount(t)
			account.Inject(fakeaws.Fault{Action: action, Code: "InternalError", Applied: true, Times: 1})
			if _, err := open(t, "s3://state", cfg).Create(t.Context(), "a", time.Time{}, writes(body)); err != nil {
				t.Errorf("%s: %v", action, err)
			}
		})
	}
}

func TestAnOriginalOutlastsOverwriteAndDelete(t *testing.T) {
	account, cfg := newAccount(t)
	account.Buckets.Add(fakeaws.Bucket{Name: "vault", Region: "eu-west-1", ObjectLock: true})
	s, ctx := open(t, "s3://vault/dir", cfg), t.Context()
	until := time.Now().Add(time.Hour).Truncate(time.Second)
	_, err := s.Create(ctx, "a", until, writes([]byte("first")))
	if err := errors.Join(err, s.Put(ctx, "a", []byte("second")), s.Delete(ctx, "a")); err != nil {
		t.Fatal(err)
	}
	file, body := originalOf(t, s, "a")
	if string(body) != "first" || !file.Replaced || !file.Deleted {
		t.Errorf("%+v holds %q", file, body)
	}
	if lock, err := s.LockOf(ctx, file); err != nil || lock.Mode != "compliance" || !lock.Until.Equal(until) {
		t.Errorf("its lock is %v, %v", lock, err)
	}

	account.Deny("", "s3:ListBucketVersions")
	if err := s.Put(ctx, "a", []byte("third")); err != nil {
		t.Fatal(err)
	}
	if _, body := originalOf(t, s, "a"); string(body) != "third" {
		t.Errorf("without the right to list versions it holds %q", body)
	}
}

func TestALockNeverShortensTheBucketsOwn(t *testing.T) {
	const day = 24 * time.Hour
	account, cfg := newAccount(t)
	account.Buckets.Add(fakeaws.Bucket{Name: "vault", Region: "eu-west-1", ObjectLock: true, DefaultRetention: 30 * day})
	s := open(t, "s3://vault", cfg)
	for asked, want := range map[time.Duration]time.Duration{time.Hour: 30 * day, 60 * day: 60 * day} {
		start := time.Now().Truncate(time.Second)
		if _, err := s.Create(t.Context(), asked.String(), start.Add(asked), writes([]byte("x"))); err != nil {
			t.Fatal(err)
		}
		file, _ := originalOf(t, s, asked.String())
		if lock, err := s.LockOf(t.Context(), file); err != nil || lock.Until.Sub(start).Truncate(day) != want {
			t.Errorf("a lock of %s lasts until %s: %v", asked, lock.Until, err)
		}
	}
}
