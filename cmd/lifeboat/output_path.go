package main

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/lifeboat/lifeboat/internal/failure"
)

// checkOutputPath finds out before the work that its result could not be written
// to path, and keeps that from replacing a device or a link such as /dev/stdout.
func checkOutputPath(flag, path string) error {
	const next = "Pass %s with the name of a file in a directory that exists and that you may write to."
	if path == "" || path == "-" {
		return failure.Usage("%s names no file", flag).Next(next, flag)
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return failure.Refused("%s is not a regular file", path).Next(next, flag)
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
