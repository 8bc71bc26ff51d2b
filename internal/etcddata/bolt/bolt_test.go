package bolt_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"github.com/lifeboat/lifeboat/internal/etcddata/bolt"
)

type pairs = map[string]string

// build returns a file that bbolt wrote, with the given sizes of values, of which every third is deleted again.
func build(t testing.TB, options bbolt.Options, sizes []int) ([]byte, pairs) {
	path := filepath.Join(t.TempDir(), "db")
	options.NoSync, options.NoGrowSync = true, true
	db, err := bbolt.Open(path, 0o600, &options)
	if err != nil {
		t.Fatal(err)
	}
	want := pairs{}
	for _, deleting := range []bool{false, true} {
		err = errors.Join(err, db.Update(func(tx *bbolt.Tx) (err error) {
			for i, size := range sizes {
				name, key, value := fmt.Sprint("bucket", min(i, 2)), fmt.Sprintf("key%05d", i), bytes.Repeat([]byte{byte(i)}, size)
				bucket, _ := tx.CreateBucketIfNotExists([]byte(name))
				if !deleting {
					err, want[name+key] = errors.Join(err, bucket.Put([]byte(key), value)), string(value)
				} else if i%3 == 0 {
					err = errors.Join(err, bucket.Delete([]byte(key)))
					delete(want, name+key)
				}
			}
			return err
		}))
	}
	err = errors.Join(err, db.Close())
	data, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return data, want
}

func read(t testing.TB, data []byte) (pairs, error) {
	file, err := bolt.Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	got := pairs{}
	return got, file.Walk(t.Context(), func(bucket string) bolt.Visitor {
		return func(key, value []byte) error { got[bucket+string(key)] = string(value); return nil }
	})
}

func TestReadsWhatBboltWrote(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		options := bbolt.Options{NoFreelistSync: rapid.Bool().Draw(rt, "no freelist"), PageSize: 1024 << rapid.IntRange(0, 6).Draw(rt, "page size")}
		data, want := build(t, options, rapid.SliceOfN(rapid.IntRange(0, 9000), rapid.IntRange(0, 200).Draw(rt, "keys"), 200).Draw(rt, "sizes"))
		got, err := read(t, data)
		if err != nil || !cmp.Equal(want, got) {
			rt.Fatalf("read %d of %d pairs: %v", len(got), len(want), err)
		}
	})
}

func sample(t testing.TB) []byte {
	sizes := make([]int, 150)
	for i := range sizes {
		sizes[i] = 60
	}
	sizes[70] = 3000
	data, _ := build(t, bbolt.Options{PageSize: 1024}, sizes)
	return data
}

// What this reader passes is handed to bbolt, so bbolt's own check must pass it too.
func TestWhatPassesIsSafeForBbolt(t *testing.T) {
	original, path := sample(t), filepath.Join(t.TempDir(), "db")
	refused := 0
	for page := 0; page < len(original); page += 1024 {
		for at := page; at < page+48; at++ {
			data := bytes.Clone(original)
			data[at] ^= 1 << (at % 5)
			if _, err := read(t, data); isDamage(t, err) {
				refused++
			} else if err := bboltCheck(path, data); err != nil {
				t.Fatalf("with byte %d changed, only bbolt finds: %v", at, err)
			}
		}
	}
	if refused < 300 {
		t.Errorf("only %d changes were refused", refused)
	}
}

func bboltCheck(path string, data []byte) error {
	if err := os.WriteFile(path, data, 0o600); err != nil {
		return err
	}
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{ReadOnly: true})
	if err != nil {
		return err
	}
	defer db.Close()
	return db.View(func(tx *bbolt.Tx) (err error) {
		for found := range tx.Check() {
			err = errors.Join(err, found)
		}
		return err
	})
}

func isDamage(t testing.TB, err error) bool {
	if _, ok := errors.AsType[bolt.Damage](err); err != nil && !ok {
		t.Fatalf("error %v is not Damage", err)
	}
	return err != nil
}

func FuzzWalk(f *testing.F) {
	original := sample(f)
	f.Add(uint16(2056), []byte{1, 0, 1, 0})
	f.Fuzz(func(t *testing.T, at uint16, patch []byte) {
		data := bytes.Clone(original)
		copy(data[int(at)%len(data):], patch)
		_, err := read(t, data)
		isDamage(t, err)
	})
}
