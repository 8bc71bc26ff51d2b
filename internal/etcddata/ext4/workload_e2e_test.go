//go:build e2e && linux

package ext4_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// stamped returns data that compresses well, yet has no two KiB alike.
func stamped(label string, size int) []byte {
	data := bytes.Repeat([]byte{'.'}, size)
	for off := 0; off < size; off += 1024 {
		copy(data[off:], fmt.Sprint(label, "@", off))
	}
	return data
}

func (l *lab) path(name string) string { return filepath.Join(l.dir, name) }

// writeAt writes to a file, which it creates if need be, and syncs it.
func (l *lab) writeAt(name string, data []byte, off int64) error {
	if err := os.MkdirAll(filepath.Dir(l.path(name)), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(l.path(name), os.O_CREATE|os.O_WRONLY, 0o640)
	if err != nil {
		return err
	}
	_, err = f.WriteAt(data, off)
	return errors.Join(err, f.Sync(), f.Close())
}

func (l *lab) write(name string, size int) { check(l, l.writeAt(name, stamped(name, size), 0)) }

// commit ends the running transaction.
func (l *lab) commit() { check(l, l.writeAt("commits", []byte("x"), l.size("commits"))) }

func (l *lab) size(name string) int64 {
	if info, err := os.Stat(l.path(name)); err == nil {
		return info.Size()
	}
	return 0
}

// fill writes a file over every free block.
func (l *lab) fill(name string) {
	for off := int64(0); ; off += 64 << 10 {
		err := l.writeAt(name, stamped(fmt.Sprint(name, off), 64<<10), off)
		if errors.Is(err, syscall.ENOSPC) {
			return
		}
		check(l, err)
	}
}

// populate writes one of each ordinary kind of file.
func (l *lab) populate() {
	l.write("state", 100)
	l.write("empty", 0)
	l.write("data/member/snap/db", 700<<10+17)
	check(l, l.writeAt("sparse", stamped("sparse", 5000), 300<<10))
	check(l, os.Truncate(l.path("sparse"), 400<<10))
	check(l, os.Link(l.path("state"), l.path("data/hard")))
	check(l, os.Symlink("data/member", l.path("short")))
	check(l, os.Symlink(strings.Repeat("./", 40)+"../state", l.path("data/long")))
	l.commit()
}

// crowd fills a directory with empty files that have long names.
func (l *lab) crowd(dir string, count int) {
	check(l, os.Mkdir(l.path(dir), 0o700))
	for i := range count {
		check(l, os.WriteFile(l.path(fmt.Sprintf("%s/%0240d", dir, i)), nil, 0o600))
	}
	l.commit()
}

// preallocate makes a file as etcd makes its WAL, over blocks that hold an older file's data.
func (l *lab) preallocate(name string) {
	l.fill("stale")
	check(l, os.Remove(l.path("stale")))
	l.run("sync", "-f", l.dir)
	l.run("fallocate", "-l", "2M", l.path(name))
	l.write(name, 10<<10)
	check(l, l.writeAt(name, stamped("island", 100), 1<<20))
}

// captureUnderLoad copies the volume while a writer appends, syncs and renames, once it has done so often enough.
func (l *lab) captureUnderLoad(rounds int) {
	warm, stop, done := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() { done <- l.load(rounds, warm, stop) }()
	defer func() {
		close(stop)
		check(l, <-done)
	}()
	select {
	case <-warm:
		l.capture()
	case err := <-done:
		done <- err
	}
}

func (l *lab) load(rounds int, warm chan<- struct{}, stop <-chan struct{}) error {
	for i := 0; ; i++ {
		if i == rounds {
			close(warm)
		}
		select {
		case <-stop:
			return nil
		default:
		}
		record := stamped(fmt.Sprint("record", i), 300)
		err := errors.Join(
			l.writeAt("load/log", record, int64(i%1000*len(record))),
			l.writeAt("load/next", record, 0),
			os.Rename(l.path("load/next"), l.path(fmt.Sprint("load/", i%7))))
		if err != nil {
			return err
		}
	}
}
