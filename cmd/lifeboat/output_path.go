package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/lifeboat/lifeboat/internal/etcddata/embedded"
	"github.com/lifeboat/lifeboat/internal/failure"
	"github.com/lifeboat/lifeboat/internal/text"
)

// outputKind is a kind of file that a command writes.
type outputKind struct {
	name string
	// is tells such a file by its start and its size.
	is func(head []byte, size int64) bool
}

var (
	snapshotOutput = outputKind{"an etcd snapshot file", embedded.IsSnapshot}
	pageOutput     = outputKind{"one of lifeboat's pages", func(head []byte, _ int64) bool { return text.IsPage(head) }}
)

// checkOutputPath finds out before the work that its result could not be written to path. The result may replace
// only an empty file or one of its own kind: never a key, a configuration, a device or a link such as /dev/stdout.
func checkOutputPath(flag, path string, kind outputKind) error {
	const next = "Pass %s with the name of a file in a directory that exists and that you may write to."
	if path == "" || path == "-" {
		return failure.Usage("%s names no file", flag).Next(next, flag)
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return failure.Refused("%s is not a regular file", path).Next(next, flag)
	}
	if !kind.mayReplace(path) {
		return failure.Refused("%s exists, and is not %s, so it is not replaced", path, kind.name).
			Next("Pass %s with another name, or move that file away.", flag)
	}
	dir := filepath.Dir(path)
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return failure.Refused("there is no directory %s", dir).Next(next, flag)
	}
	trial, err := os.CreateTemp(dir, ".lifeboat-")
	if err != nil {
		return failure.Refused("cannot write in %s: %w", dir, err).Next(next, flag)
	}
	return errors.Join(trial.Close(), os.Remove(trial.Name()))
}

func (k outputKind) mayReplace(path string) bool {
	info, err := os.Stat(path)
	if err != nil || info.Size() == 0 {
		return true
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, err := io.ReadAll(io.LimitReader(file, 1024))
	return err == nil && k.is(head, info.Size())
}

// sameFile reports whether two paths lead to one file.
func sameFile(a, b string) bool {
	first, errFirst := os.Stat(a)
	second, errSecond := os.Stat(b)
	return errFirst == nil && errSecond == nil && os.SameFile(first, second)
}
