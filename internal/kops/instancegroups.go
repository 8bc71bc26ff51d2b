package kops

import (
	"context"
	"strings"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/lifeboat/lifeboat/internal/lists"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

const (
	groupsDir    = "instancegroup"
	groupReaders = 8
)

// InstanceGroup is the file of an instance group, as the operator wrote it.
type InstanceGroup struct {
	Name    string
	Text    []byte
	Written time.Time
}

// InstanceGroups reads every instance group, with one listing and one call for each.
func (s *State) InstanceGroups(ctx context.Context) ([]InstanceGroup, error) {
	dir := s.home.Sub(groupsDir)
	entries, err := s.Cache.List(ctx, dir, "")
	if err != nil {
		return nil, err
	}
	// S3's console makes an empty file for a folder, and kops reads nothing in a folder.
	entries = lists.Filter(entries, func(e store.Entry) bool { return e.Size > 0 && !strings.Contains(e.Key, "/") })
	groups := make([]InstanceGroup, len(entries))
	err = wait.Limited(ctx, groupReaders, entries, func(ctx context.Context, i int, entry store.Entry) error {
		text, _, err := s.Cache.Get(ctx, dir, entry.Key)
		groups[i] = InstanceGroup{Name: entry.Key, Text: text, Written: entry.Modified}
		return err
	})
	if err != nil {
		return nil, err
	}
	return groups, nil
}

// EditedAfter reports whether the group was changed after a time. A pipeline that
// replaces a group by the same text writes the file anew, but with no generation.
func (g InstanceGroup) EditedAfter(t time.Time) bool {
	var group struct {
		Metadata metadata `json:"metadata"`
	}
	_ = yaml.Unmarshal(g.Text, &group) // kops cannot apply what does not parse.
	return group.Metadata.Generation > 0 && g.Written.Truncate(time.Second).After(t)
}
