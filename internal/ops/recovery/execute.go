package recovery

import (
	"context"
	"path"
	"slices"
	"time"

	"github.com/lifeboat/lifeboat/internal/failure"
	format "github.com/lifeboat/lifeboat/internal/formats/archive"
	"github.com/lifeboat/lifeboat/internal/store"
)

// Execute writes what the plan says. It is safe to repeat after a failure, with a new plan.
func (p *Plan) Execute(ctx context.Context) error {
	if err := p.requireNoMasters(ctx); err != nil {
		return err
	}
	if err := p.write(ctx, "recover-"+time.Now().UTC().Format("20060102-150405")); err != nil {
		return failure.New("the recovery of %s is not finished: %w", p.Cluster, err).
			Next("Run this command again; it goes on from there. Do not run `kops update cluster` before it succeeds.")
	}
	p.Applied = true
	return nil
}

// write leaves the spec for last. Until it is there kops knows no such
// cluster, and so cannot make new keys or masters that start empty.
func (p *Plan) write(ctx context.Context, run string) error {
	config := p.Files[slices.IndexFunc(p.Files, func(f *File) bool { return f.Name == format.Config })]
	err := p.eachFile(ctx, func(ctx context.Context, file *File) error {
		if file == config {
			return nil
		}
		return p.writeFile(ctx, file, run)
	})
	if err != nil {
		return err
	}
	own, err := store.ForCluster(p.Cluster, p.State, p.cluster.Store, p.cluster.AWS)
	if err != nil {
		return err
	}
	for _, control := range p.controls {
		if err := control.Repair(ctx, own.Sub("commands/"+run)); err != nil {
			return err
		}
	}
	return p.writeFile(ctx, config, run)
}

// writeFile fails if the file has changed since the plan was made.
func (p *Plan) writeFile(ctx context.Context, file *File, run string) error {
	if file.Action == Replace {
		if err := p.saveOld(ctx, file, run); err != nil {
			return err
		}
	} else if file.Action != Write {
		return nil
	}
	_, err := file.dir.Swap(ctx, file.key, file.body, file.version)
	return err
}

// saveOld keeps a key among the keys, where kops does not look. More roles may read lifeboat's own store.
func (p *Plan) saveOld(ctx context.Context, file *File, run string) error {
	pki, err := p.state.Dir(p.home, format.PKI)
	if err != nil {
		return err
	}
	key := path.Join("replaced", run, file.Name)
	if _, err := pki.Swap(ctx, key, file.old, store.Absent); err != nil {
		return err
	}
	file.SavedAs = pki.URL(key)
	return nil
}
