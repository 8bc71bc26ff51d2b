package etcd

import (
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/lifeboat/lifeboat/internal/sandbox/engine"
	"github.com/lifeboat/lifeboat/internal/sandbox/image"
)

// disk holds a volume's files. While a member runs, those under its data directory are out of date.
type disk struct {
	mu      sync.Mutex
	files   engine.Files // the contents are shared between disks and never change
	mounted *process
	data    string // the mounted member's data directory
}

// DiskOf returns a disk that holds files.
func (*Engine) DiskOf(files engine.Files) (engine.Disk, error) { return &disk{files: files}, nil }

func (d *disk) State() (engine.State, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return readState(d.files)
}

func (d *disk) SetState(state engine.State) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if old, _ := readState(d.files); old.Token != state.Token {
		for name, body := range maps.Clone(d.files) {
			if rest, ok := strings.CutPrefix(name, "data/"); ok {
				d.files["data-trashcan/"+rest] = body
				delete(d.files, name)
			}
		}
	}
	name, body := stateAsFile(state)
	d.files[name] = body
}

func (d *disk) Copy() (engine.Disk, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.mounted != nil {
		if err := d.mounted.whileFrozen(d.readBack); err != nil {
			return nil, err
		}
	}
	return &disk{files: maps.Clone(d.files)}, nil
}

func (d *disk) Edit(edit func(engine.Files)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	edit(d.files)
}

func (d *disk) Image() (*io.SectionReader, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return image.Build(d.files)
}

// mount writes the files under the process's root.
func (d *disk) mount(p *process, id engine.Identity, state engine.State) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := issueKeys(d.files, id, state); err != nil {
		return err
	}
	root, err := os.OpenRoot(p.root)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, body := range d.files {
		if err := errors.Join(root.MkdirAll(filepath.Dir(name), 0o700), root.WriteFile(name, body, 0o600)); err != nil {
			return err
		}
	}
	d.mounted, d.data = p, dataDir(state)
	return nil
}

// unmount takes the files of a process that has ended back into memory. If they cannot be read, the disk stays
// as it was last seen, like one whose last writes were lost.
func (d *disk) unmount() {
	d.mu.Lock()
	defer d.mu.Unlock()
	_ = d.readBack()
	_ = os.RemoveAll(d.mounted.root)
	d.mounted = nil
}

func (d *disk) readBack() error {
	files := maps.Clone(d.files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasPrefix(name, d.data+"/") })
	root := os.DirFS(d.mounted.root)
	err := fs.WalkDir(root, d.data, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[name], err = fs.ReadFile(root, name)
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // etcd may not have made its directory yet
		return err
	}
	d.files = files
	return nil
}
