package rebuild

import (
	"context"
	"time"

	"github.com/lifeboat/lifeboat/internal/ops/source"
	"github.com/lifeboat/lifeboat/restore"
	"github.com/lifeboat/lifeboat/snapshot"
	"github.com/lifeboat/lifeboat/volumes"
)

// Needed reports whether a source can be restored only by a rebuild.
func Needed(ref source.Ref) bool { return ref.Kind != source.Set || ref.IsMoment() }

// Importer is a restore.Importer that reads its source only when it is asked to. The caller must Close it.
type Importer struct {
	Cluster volumes.Cluster
	Opener  source.Opener
	Options Options

	prepared *Import
}

// Apply returns options that make a restore rebuild the volumes from m's source.
func (m *Importer) Apply(options restore.Options) restore.Options {
	m.Options.SkipChecks = options.SkipChecks
	m.Opener.LeaveOut = options.LeaveOut
	options.Set, options.Import = m.Options.words(m.Options.Source)+" --rebuild", m
	options.Before = time.Time{} // it is among the words
	return options
}

// Plan implements restore.Importer.
func (m *Importer) Plan(ctx context.Context) (set *snapshot.Set, notes []string, err error) {
	if m.prepared, err = Prepare(ctx, m.Cluster, m.Opener, m.Options); err != nil {
		return nil, nil, err
	}
	return m.prepared.set, m.prepared.Notes(), nil
}

// Upload implements restore.Importer.
func (m *Importer) Upload(ctx context.Context) (*snapshot.Set, error) { return m.prepared.Execute(ctx) }

// Close deletes the copy of the data, if there is one.
func (m *Importer) Close() error {
	if m.prepared == nil {
		return nil
	}
	return m.prepared.Close()
}
