package archive

import (
	"context"
	"errors"
	"time"

	"github.com/lifeboat/lifeboat/internal/cloud"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/progress"
	"github.com/lifeboat/lifeboat/internal/store"
	"github.com/lifeboat/lifeboat/volumes"
)

// pointerPatience bounds the use of lifeboat's store, which an archive can always do without.
const pointerPatience = 20 * time.Second

// Known returns where the cluster's archives went last, or nil if lifeboat's store does not say.
func Known(ctx context.Context, cluster volumes.Cluster) (*format.Pointer, error) {
	s, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return nil, err
	}
	data, _, err := s.Get(ctx, format.PointerFile)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return store.Decode[format.Pointer](s.URL(format.PointerFile), data, format.PointerFormat)
}

// remember notes in lifeboat's store where an archive went, unless that knows of newer data.
func remember(ctx context.Context, cluster volumes.Cluster, a *Archive, step progress.Step) {
	ctx, cancel := context.WithTimeout(ctx, pointerPatience)
	defer cancel()
	known, err := Known(ctx, cluster)
	if err == nil && (known == nil || !known.Time.After(a.Time)) {
		err = savePointer(ctx, cluster, &format.Pointer{Format: format.PointerFormat, URL: a.dir.URL(""), Time: a.Time})
	}
	if err != nil {
		step.Warn("the archive is written, but `lifeboat doctor` will not know of it: %s", cloud.Brief(err))
	}
}

func savePointer(ctx context.Context, cluster volumes.Cluster, pointer *format.Pointer) error {
	s, err := store.ForCluster(cluster.Name, cluster.State, cluster.Store, cluster.AWS)
	if err != nil {
		return err
	}
	data, err := store.Encode(pointer)
	if err != nil {
		return err
	}
	return s.Put(ctx, format.PointerFile, data)
}
