package vault

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/check"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/source/catalogue"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/wait"
)

// readers bounds the indexes that are read at once.
const readers = 16

// Listing is what a place holds.
type Listing struct {
	// URL is the directory that was listed.
	URL string
	// Archives has the newest data first. One with a Problem stands by the time of its upload.
	Archives []*Archive
	// Unindexed holds the URLs of archives with no index: a run failed, or the file was copied alone.
	Unindexed []string

	cluster string
}

// List returns the archives of a cluster at url, or with no cluster those of every one. It needs no key.
func List(ctx context.Context, url, cluster string, connect Connect) (*Listing, error) {
	listing, err := scan(ctx, url, cluster, connect)
	if err != nil {
		return nil, err
	}
	if err := listing.readIndexes(ctx, listing.Archives); err != nil {
		return nil, err
	}
	slices.SortStableFunc(listing.Archives, func(a, b *Archive) int { return b.standing().Compare(a.standing()) })
	return listing, nil
}

// ReadLocks fills in the Lock of each archive, and reports whether they could be looked up.
// A role may not be allowed to, and not every service like S3 can. Only an interrupt is an error.
func (l *Listing) ReadLocks(ctx context.Context) (known bool, err error) {
	failed := wait.Limited(ctx, readers, l.Archives, func(ctx context.Context, _ int, a *Archive) error {
		if a.file.Key == "" {
			return nil
		}
		return a.ReadLock(ctx)
	})
	return failed == nil, context.Cause(ctx)
}

func (a *Archive) standing() time.Time {
	if a.Problem != "" {
		return a.Uploaded
	}
	return a.Time
}

// scan lists a place and reads no index. The last upload comes first.
func scan(ctx context.Context, url, cluster string, connect Connect) (*Listing, error) {
	dir, err := openDir(url, cluster, connect)
	if err != nil {
		return nil, err
	}
	files, err := dir.Originals(ctx, "")
	if err != nil {
		return nil, explainDir(dir, err)
	}
	listing := &Listing{URL: dir.URL(""), cluster: cluster}
	for _, a := range pair(dir, files) {
		if a.indexFile.Key == "" {
			listing.Unindexed = append(listing.Unindexed, a.URL)
		} else {
			listing.Archives = append(listing.Archives, a)
		}
	}
	return listing, nil
}

// pair puts each archive together with its index. The last upload comes first.
func pair(dir *store.Store, files []store.Original) []*Archive {
	byStem := map[string]*Archive{}
	for _, file := range files {
		stem, isIndex := strings.CutSuffix(file.Key, format.IndexExtension)
		stem, isArchive := strings.CutSuffix(stem, format.Extension)
		// S3 allows a key such as a/../b, which would be read as another file.
		if isIndex == isArchive || dir.URL(file.Key) != strings.TrimSuffix(dir.URL(""), "/")+"/"+file.Key {
			continue
		}
		a := cmp.Or(byStem[stem], &Archive{URL: dir.URL(stem + format.Extension), dir: dir})
		byStem[stem] = a
		if isIndex {
			a.indexFile = file
		} else {
			a.file = file
		}
		a.Uploaded = cmp.Or(a.file.Modified, a.indexFile.Modified).UTC()
		a.Hidden = a.Hidden || file.Replaced || file.Deleted
	}
	return slices.SortedFunc(maps.Values(byStem), func(a, b *Archive) int {
		return cmp.Or(b.Uploaded.Compare(a.Uploaded), strings.Compare(b.URL, a.URL))
	})
}

func (l *Listing) readIndexes(ctx context.Context, archives []*Archive) error {
	return wait.Limited(ctx, readers, archives, func(ctx context.Context, _ int, a *Archive) error {
		err := a.readIndex(ctx)
		if a.Index != nil && l.cluster != "" && a.Cluster != l.cluster {
			a.Problem = "it is of the cluster " + a.Cluster
		}
		return err
	})
}

// latest returns the usable archive with the newest data that was not given up, or nil,
// and the unusable ones that were uploaded after it.
//
// In a bucket, before holds for the upload too: an intruder can backdate an index, but not that.
func (l *Listing) latest(ctx context.Context, before time.Time, givenUp catalogue.Spans) (best *Archive, passedOver []*Archive, err error) {
	candidates := slices.DeleteFunc(slices.Clone(l.Archives), func(a *Archive) bool {
		return !before.IsZero() && a.dir.Location().Bucket != "" && !a.Uploaded.Before(before)
	})
	best, err = l.newest(ctx, candidates, func(a *Archive) bool { return (before.IsZero() || a.Time.Before(before)) && givenUp.By(a.Time) == "" })
	if err != nil {
		return nil, nil, err
	}
	return best, slices.DeleteFunc(candidates, func(a *Archive) bool {
		return a.Problem == "" || best != nil && a.Uploaded.Before(best.Uploaded)
	}), nil
}

// newest returns the usable candidate with the newest data that fits, or nil. It reads only the indexes that could matter.
func (l *Listing) newest(ctx context.Context, candidates []*Archive, fits func(*Archive) bool) (best *Archive, err error) {
	for batch := range slices.Chunk(candidates, readers/4) {
		if best != nil && batch[0].Uploaded.Add(check.Skew).Before(best.Time) {
			break
		}
		if err := l.readIndexes(ctx, batch); err != nil {
			return nil, err
		}
		for _, a := range batch {
			if a.Problem == "" && fits(a) && (best == nil || a.Time.After(best.Time)) {
				best = a
			}
		}
	}
	return best, nil
}
