package disk_test

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lifeboat/lifeboat/internal/etcddata/disk"
	"github.com/lifeboat/lifeboat/internal/etcddata/disk/disktest"
)

func TestCompareNamesTheOddOneOut(t *testing.T) {
	type found = map[string][]disk.Kind
	foreign, conflict := []disk.Kind{disk.ForeignMember}, []disk.Kind{disk.ConflictingLog}
	for name, tc := range map[string]struct {
		members string
		changeB func(*disktest.Volume)
		want    found
		best    string
	}{
		"one is ahead":     {"abc", func(v *disktest.Volume) { v.Log = append(v.Log, disktest.Put("k", "v")) }, found{}, "b"},
		"one is behind":    {"abc", func(v *disktest.Volume) { v.Log = v.Log[:395] }, found{}, "a"},
		"token":            {"abc", func(v *disktest.Volume) { v.Token = "other" }, found{"b": foreign}, "a"},
		"cluster id":       {"abc", func(v *disktest.Volume) { v.ClusterID++ }, found{"b": foreign}, "a"},
		"clone":            {"abc", func(v *disktest.Volume) { v.RaftID = 'a' }, found{"b": foreign}, "a"},
		"other entry":      {"abc", func(v *disktest.Volume) { v.Log[395] = disktest.Put("k", "v") }, found{"b": conflict}, "a"},
		"other term":       {"abc", func(v *disktest.Volume) { v.Term++ }, found{"b": conflict}, "a"},
		"without majority": {"ab", func(v *disktest.Volume) { v.Token = "other" }, found{"a": foreign, "b": foreign}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			var reports []*disk.Report
			for _, letter := range tc.members {
				v := busy(string(letter))
				if letter == 'b' {
					tc.changeB(&v)
				}
				report, err := check(t, os.DirFS(v.Write(t)), string(letter))
				must(t, err)
				reports = append(reports, report)
			}
			disk.Compare(reports)
			got, best := found{}, ""
			for _, r := range reports {
				if !r.Sound() {
					got[r.Member] = kinds(r)
				}
			}
			if r := disk.MostAdvanced(reports); r != nil {
				best = r.Member
			}
			if diff := cmp.Diff(tc.want, got); diff != "" || best != tc.best {
				t.Errorf("most advanced %q, want %q\n%s", best, tc.best, diff)
			}
		})
	}
}
