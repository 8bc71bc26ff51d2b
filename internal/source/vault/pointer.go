package vault

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/open"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// pointerTimeout bounds the use of lifeboat's store, which an archive can always do without.
const pointerTimeout = 20 * time.Second

// UsualAge is the oldest that the newest archive of a weekly job gets, with some slack.
const UsualAge = 8 * 24 * time.Hour

// Known returns where the cluster's archives went last, or nil if lifeboat's store does not say.
func Known(ctx context.Context, target volumes.Target) (*format.Pointer, error) {
	cluster := open.ViewOf(target)
	s, err := cluster.OwnStore()
	if err != nil {
		return nil, err
	}
	pointer, _, err := store.Load[format.Pointer](ctx, s, format.PointerFile, format.PointerFormat)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	return pointer, err
}

// remember notes in lifeboat's store where an archive went, unless that knows of a better one.
func remember(ctx context.Context, cluster *open.View, a *Archive, step progress.Step) {
	ctx, cancel := context.WithTimeout(ctx, pointerTimeout)
	defer cancel()
	known, err := Known(ctx, cluster)
	if err == nil && (known == nil || a.replaces(known)) {
		err = savePointer(ctx, cluster, &format.Pointer{Format: format.PointerFormat, URL: a.dir.URL(""), Time: a.Time, Break: a.Break})
	}
	if err != nil {
		step.Warn("the archive is written, but `lifeboat doctor` will not know of it: %s", cloud.Brief(err))
	}
}

// replaces reports whether a is more worth noting than known. An archive
// on someone's own disk does not hide a bucket that a job still writes to.
func (a *Archive) replaces(known *format.Pointer) bool {
	if a.dir.Location().Bucket == "" && strings.HasPrefix(known.URL, "s3:") {
		return a.Time.Sub(known.Time) > UsualAge
	}
	return !known.Time.After(a.Time)
}

func savePointer(ctx context.Context, cluster *open.View, pointer *format.Pointer) error {
	s, err := cluster.OwnStore()
	if err != nil {
		return err
	}
	return store.Save(ctx, s, format.PointerFile, pointer)
}
