package disk

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/lifeboat/lifeboat/internal/etcddata/blocks"
	"github.com/lifeboat/lifeboat/internal/etcddata/ext4"
)

// OnSnapshot returns the source for an EBS snapshot, which is read in place.
func OnSnapshot(client blocks.Client, snapshotID, etcd, member string) Source {
	return onDevice(func(ctx context.Context) (*blocks.Device, error) { return blocks.Open(ctx, client, snapshotID) }, etcd, member)
}

// OnImported is OnSnapshot for one that lifeboat wrote. It is damage if its files need a block that was never written.
func OnImported(client blocks.Client, snapshotID, etcd, member string) Source {
	return onDevice(func(ctx context.Context) (*blocks.Device, error) { return blocks.OpenWritten(ctx, client, snapshotID) }, etcd, member)
}

func onDevice(open func(context.Context) (*blocks.Device, error), etcd, member string) Source {
	return Source{etcd, member, func(ctx context.Context, use func(fs.FS) error) error {
		device, err := open(ctx)
		if err != nil {
			return err
		}
		defer device.Close()
		volume, err := ext4.Open(device, device.Size())
		if err == nil {
			err = use(volume)
		}
		if errors.Is(err, ext4.ErrUnsupported) {
			return fmt.Errorf("%w: %w", ErrUnsupported, err)
		}
		return err
	}}
}

func filesystemProblem(err error) (Problem, bool) {
	switch {
	case errors.Is(err, ext4.ErrNoFilesystem):
		return problem(BlankVolume, "the volume is blank: it holds no filesystem"), true
	case errors.Is(err, ext4.ErrCorrupt), errors.Is(err, blocks.ErrUnwritten):
		return problem(BadFilesystem, "%s", err), true
	}
	return Problem{}, false
}
