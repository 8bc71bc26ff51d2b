package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

const dirVariable = "LIFEBOAT_SANDBOX_DIR"

// What a sandbox keeps in its directory. It touches nothing else there.
const (
	envFile        = "env"
	kubeconfigFile = "kubeconfig"
	identityFile   = "archive-key.txt"
	controlFile    = "control"
	lockFile       = "sandbox.lock"
	etcdDir        = "sandbox-etcd"
)

// home is the directory through which the other commands find a sandbox that is up.
type home struct{ dir string }

func defaultDir() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		return cmp.Or(os.Getenv(dirVariable), ".lifeboat-sandbox")
	}
	return cmp.Or(os.Getenv(dirVariable), filepath.Join(cache, "lifeboat-sandbox"))
}

func (h *home) path(name string) string { return filepath.Join(h.dir, name) }

// claim takes the directory for this process, and returns the function that clears it again. What a killed
// sandbox left is removed; somebody else's files are not.
func (h *home) claim() (release func(), err error) {
	if h.dir, err = filepath.Abs(h.dir); err != nil {
		return nil, err
	}
	if err := h.checkUnused(); err != nil {
		return nil, err
	}
	_, missing := os.Stat(h.dir)
	if err := os.MkdirAll(h.dir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; choose another --dir", err)
	}
	lock, err := os.OpenFile(h.path(lockFile), os.O_CREATE|os.O_RDWR, 0o600)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --dir", err)
	}
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		_ = lock.Close()
		return nil, fmt.Errorf("a sandbox is already up in %s; run 'lifeboat-sandbox down', or choose another --dir", h.dir)
	}
	h.clear()
	return func() {
		h.clear()
		_, _ = os.Remove(lock.Name()), lock.Close()
		if missing != nil {
			_ = os.Remove(h.dir) // stays if the user has put something there
		}
	}, nil
}

func ownFiles() []string {
	return []string{envFile, kubeconfigFile, identityFile, controlFile, etcdDir}
}

// checkUnused refuses a directory in which the sandbox would overwrite a file that no sandbox wrote.
func (h *home) checkUnused() error {
	if _, err := os.Lstat(h.path(lockFile)); err == nil {
		return nil
	}
	for _, name := range ownFiles() {
		if _, err := os.Lstat(h.path(name)); err == nil {
			return fmt.Errorf("%s exists and is not a sandbox's; choose another --dir", h.path(name))
		}
	}
	return nil
}

func (h *home) clear() {
	for _, name := range ownFiles() {
		_ = os.RemoveAll(h.path(name))
	}
}

// write makes a private file appear whole, since scripts wait for it.
func (h *home) write(name string, body []byte) error {
	f, err := os.CreateTemp(h.dir, "."+name)
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(body)
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), h.path(name))
}
