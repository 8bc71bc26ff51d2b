package embedded_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	pb "go.etcd.io/etcd/api/v3/etcdserverpb"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
)

// The large values end pages early, and the one deletion of all keys is longer than a page.
func TestVersionsCrossPages(t *testing.T) {
	const keys = 600
	v := disktest.New("a")
	v.Log = nil
	var want []embedded.Version
	for n := range keys + 4 {
		key, value := fmt.Sprintf("key-%03d", n%keys), strings.Repeat(fmt.Sprint(n), 100)
		if n >= keys {
			value = strings.Repeat(value, 2000)
		}
		v.Log = append(v.Log, disktest.Put(key, value))
		want = append(want, embedded.Version{Revision: int64(n + 2), Key: key, Value: []byte(value), Created: n < keys})
	}
	v.Log = append(v.Log, &pb.InternalRaftRequest{DeleteRange: &pb.DeleteRangeRequest{Key: []byte("key-"), RangeEnd: []byte("key.")}})
	deletedAt := want[len(want)-1].Revision + 1
	for _, created := range want[:keys] {
		want = append(want, embedded.Version{Revision: deletedAt, Key: created.Key, Deleted: true})
	}
	e, err := openVolume(t, v)
	must(t, err)
	defer e.Close()

	var got []embedded.Version
	must(t, e.Versions(t.Context(), 1, func(version embedded.Version) error {
		version.Value = bytes.Clone(version.Value)
		got = append(got, version)
		return nil
	}))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("the %d versions are not the %d that were written", len(got), len(want))
	}
}
