package scratch

import (
	"errors"
	"fmt"
	"os"
)

// Create makes an empty file, and returns a path that opens it until Delete or Remove. Where the
// system allows, the file has no name in the directory, so it is gone as soon as the process is.
func (d *Dir) Create(name string) (string, error) {
	file, err := d.create(name)
	if err != nil {
		return "", err
	}
	return file.path, nil
}

// heldFile is a file that stays open for as long as its path must work.
type heldFile struct {
	*os.File
	path string
}

func (d *Dir) create(name string) (heldFile, error) {
	file, err := os.OpenFile(d.Path(name), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return heldFile{}, Explain(err)
	}
	held := heldFile{file, file.Name()}
	if d.nameless {
		held.path = descriptorPath(file)
		if err := os.Remove(file.Name()); err != nil {
			return heldFile{}, errors.Join(err, file.Close())
		}
	}
	d.files.Store(held.path, file)
	return held, nil
}

// Delete frees the space of a file that Create or Fill made.
func (d *Dir) Delete(path string) error {
	held, ok := d.files.LoadAndDelete(path)
	if !ok {
		return nil
	}
	file := held.(*os.File)
	if path == file.Name() {
		return errors.Join(file.Close(), os.Remove(path))
	}
	return file.Close()
}

func descriptorPath(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }

// opensUnlinked reports whether a file that has no name can be opened through /proc, as on Linux.
func (d *Dir) opensUnlinked() bool {
	trial, err := os.CreateTemp(d.path, "trial")
	if err != nil {
		return false
	}
	defer trial.Close()
	if os.Remove(trial.Name()) != nil {
		return false
	}
	again, err := os.OpenFile(descriptorPath(trial), os.O_RDWR, 0)
	return err == nil && again.Close() == nil
}
