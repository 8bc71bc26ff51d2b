package disk

import (
	"io/fs"
	"strings"
	"testing"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

func FuzzState(f *testing.F) {
	f.Add(disktest.State("a-token_", "3.5.9"))
	f.Add(disktest.State("..", "3.6.0-rc.1"))
	f.Fuzz(func(t *testing.T, data []byte) {
		s, err := parseState(data)
		if p, damage := asProblem(err); err != nil && (!damage || p.Kind != BadState) {
			t.Fatalf("error %v is not a bad state", err)
		}
		if err == nil && (!fs.ValidPath("data/"+s.token) || strings.Contains(s.token, "/")) {
			t.Fatalf("token %q is not one directory", s.token)
		}
	})
}
