package sandbox

import (
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/fakeaws"
	"github.com/lifeboat/lifeboat/internal/sandbox/image"
)

// disks gives the account's volumes and snapshots their contents.
type disks struct {
	sandbox *Sandbox
	engine  engine.Engine

	mu       sync.Mutex
	byVolume map[string]engine.Disk
}

// of returns a volume's disk. A volume that has none yet is blank.
func (d *disks) of(volumeID string) engine.Disk {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byVolume[volumeID] == nil {
		d.byVolume[volumeID] = d.engine.NewDisk()
	}
	return d.byVolume[volumeID]
}

func (d *disks) Create(volume fakeaws.Volume, from fakeaws.Content) error {
	disk, err := d.diskFrom(from)
	if err != nil {
		return err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.byVolume[volume.ID] = disk
	return nil
}

// diskFrom returns a new disk with a snapshot's content.
func (d *disks) diskFrom(content fakeaws.Content) (engine.Disk, error) {
	switch snapshot := content.(type) {
	case *capture:
		return snapshot.disk.Copy()
	case *fakeaws.Upload:
		files, err := image.Files(snapshot)
		if err != nil {
			return nil, err
		}
		return d.engine.DiskOf(files)
	}
	return d.engine.NewDisk(), nil
}

func (d *disks) Capture(volume fakeaws.Volume) (fakeaws.Content, error) {
	for _, c := range d.sandbox.allClusters() {
		c.writeBeforeSnapshot(volume.ID)
	}
	disk, err := d.of(volume.ID).Copy()
	if err != nil {
		return nil, err
	}
	return d.newCapture(disk), nil
}

func (d *disks) Drop(volume fakeaws.Volume) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.byVolume, volume.ID)
}

// capture is a snapshot's content. Its image is built when EBS direct first asks for it.
type capture struct {
	disk  engine.Disk
	image func() (fakeaws.Content, error)
}

func (d *disks) newCapture(disk engine.Disk) *capture {
	return &capture{disk: disk, image: sync.OnceValues(func() (fakeaws.Content, error) {
		if modelled, ok := disk.(engine.ModelledDisk); ok && d.sandbox.options.Blocks != nil {
			return d.sandbox.options.Blocks(modelled.Summary())
		}
		files, ok := disk.(engine.FileDisk)
		if !ok {
			return nil, &fakeaws.Error{Code: "AccessDeniedException", Status: http.StatusForbidden, Message: "the snapshots of a modelled cluster have no blocks to read"}
		}
		built, err := files.Image()
		if err != nil {
			return nil, err
		}
		return fakeaws.NewContent(built, built.Size()), nil
	})}
}

func (c *capture) Blocks() ([]int32, error) {
	content, err := c.image()
	if err != nil {
		return nil, err
	}
	return content.Blocks()
}

func (c *capture) ReadAt(p []byte, offset int64) (int, error) {
	content, err := c.image()
	if err != nil {
		return 0, err
	}
	return content.ReadAt(p, offset)
}

// Damage edits the files of a snapshot taken of real etcd. The change shows in its blocks and in volumes made
// from it afterwards. Replace a file's bytes rather than changing them in place: other snapshots share them.
func (s *Sandbox) Damage(snapshotID string, edit func(engine.Files)) error {
	snapshot, _ := s.EC2.Snapshots.Get(snapshotID)
	content, ok := snapshot.Content.(*capture)
	if !ok {
		return fmt.Errorf("%s is not a snapshot of one of the sandbox's volumes", snapshotID)
	}
	disk, err := content.disk.Copy()
	if err != nil {
		return err
	}
	files, ok := disk.(engine.FileDisk)
	if !ok {
		return fmt.Errorf("%s is modelled and has no files to damage", snapshotID)
	}
	files.Edit(edit)
	s.EC2.Snapshots.Edit(snapshotID, func(edited *fakeaws.Snapshot) { edited.Content = s.disks.newCapture(files) })
	return nil
}

// EmptyKeys is the damage of a snapshot taken before the kernel wrote etcd-manager's key files back.
func EmptyKeys(files engine.Files) {
	for name := range files {
		if strings.HasPrefix(name, "pki/") {
			files[name] = nil
		}
	}
}
