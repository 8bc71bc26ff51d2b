package vault

import (
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/source"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/internal/text"
)

const latestSuffix = "/latest"

// Query names one archive.
type Query struct {
	// Name is the path or URL of an archive, or that of a place and /latest.
	Name string
	// Cluster and Before narrow latest. Cluster may be empty if the place holds only one.
	Cluster string
	Before  time.Time
	// Home, if set, is the cluster whose journals say which archives a restore has left behind. Latest passes over those.
	Home *open.View
}

// Find returns the archive that a query names. It warns of what speaks against that archive.
func Find(ctx context.Context, query Query, connect Connect, step progress.Step) (a *Archive, err error) {
	query.Name = strings.TrimRight(strings.TrimSpace(query.Name), "/")
	switch {
	case source.InLatest(query.Name):
		a, err = findLatest(ctx, query, connect, step)
	case !query.Before.IsZero():
		err = failure.Usage("--before narrows latest, and cannot go with %q", query.Name).Next("Name an archive or pass --before, not both.")
	default:
		a, err = findNamed(ctx, query.Name, connect)
	}
	if err != nil {
		return nil, err
	}
	if a.Problem != "" {
		step.Warn("%s: %s", a.URL, a.Problem)
	}
	if a.Hidden {
		step.Warn("%s was overwritten or deleted; lifeboat reads the first version, which the bucket kept", a.URL)
	}
	return a, nil
}

func findLatest(ctx context.Context, query Query, connect Connect, step progress.Step) (*Archive, error) {
	listing, err := scan(ctx, query.Name[:len(query.Name)-len(latestSuffix)], query.Cluster, connect)
	if err != nil {
		return nil, err
	}
	elsewhere := func(a *Archive) bool { return path.Dir(a.URL) != path.Dir(listing.Archives[0].URL) }
	if slices.ContainsFunc(listing.Archives, elsewhere) {
		return nil, failure.Usage("%s holds archives in several directories", listing.URL).
			Next("Pass --name with the cluster, or name its directory. `lifeboat list --archive %s` shows them.", text.Quote(listing.URL))
	}
	givenUp := readGivenUp(ctx, query.Home)
	a, passedOver, err := listing.latest(ctx, query.Before, givenUp)
	if err != nil {
		return nil, err
	}
	for _, other := range listing.Archives {
		if other.Index != nil && givenUp.By(other.Time) != "" && (a == nil || other.Time.After(a.Time)) {
			step.Warn("passed over %s: it holds data that %s went back from", other.URL, givenUp.By(other.Time))
		}
	}
	for _, other := range passedOver {
		step.Warn("passed over %s: %s", other.URL, other.Problem)
	}
	if a == nil {
		when := ""
		if !query.Before.IsZero() {
			when = " from before " + text.Time(query.Before)
		}
		return nil, failure.Refused("%s has no usable archive%s", listing.URL, when).
			Next("`lifeboat list --archive %s` shows what is there.", text.Quote(listing.URL))
	}
	step.Say("the latest archive is %s, uploaded %s", a.URL, text.Time(a.Uploaded))
	return a, nil
}

func findNamed(ctx context.Context, name string, connect Connect) (*Archive, error) {
	if stem, ok := strings.CutSuffix(name, format.IndexExtension); ok {
		name = stem + format.Extension
	}
	location, err := ParseURL(name)
	if err != nil {
		return nil, err
	}
	parent, base := path.Split(location.Path)
	dir, err := openDir(store.Location{Bucket: location.Bucket, Path: parent}.String(), "", connect)
	if err != nil {
		return nil, err
	}
	stem := strings.TrimSuffix(base, format.Extension)
	files, err := dir.Originals(ctx, stem)
	if cloud.Denied(err) { // Someone may have been given this one file to read.
		files, err = []store.Original{{Entry: store.Entry{Key: base}}}, nil
	}
	if err != nil {
		return nil, explainDir(dir, err)
	}
	a := &Archive{URL: location.String(), dir: dir}
	for _, file := range files {
		switch file.Key {
		case base:
			a.file, a.Uploaded, a.Hidden = file, file.Modified.UTC(), file.Replaced || file.Deleted
		case stem + format.IndexExtension:
			a.indexFile = file
		}
	}
	if a.file.Key == "" {
		return nil, failure.Refused("there is no archive at %s", a.URL).
			Next("Name a file that ends in %s, or its directory and /latest. `lifeboat list --archive URL` shows them.", format.Extension)
	}
	if a.indexFile.Key == "" {
		return a, nil
	}
	return a, a.readIndex(ctx)
}
