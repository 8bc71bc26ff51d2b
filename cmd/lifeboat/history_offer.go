package main

import (
	"os"
	"time"
)

// The commands that history and undelete offer must repeat the flags that they need to read the same source.

func (o objectOptions) identityFlag() []string {
	if o.identity == "" {
		return nil
	}
	return fileFlag("--identity", o.identity)
}

func (o objectOptions) encryptionFlag() []string { return fileFlag("--encryption-config", o.keysFile) }

// fileFlag returns a flag with its file, or nothing for no file. A pipe cannot be read twice, so it gets a placeholder.
func fileFlag(flag, name string) []string {
	if name == "" {
		return nil
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		name = "FILE"
	}
	return []string{flag, name}
}

// timeFlag returns a flag with its time, or nothing for no time.
func timeFlag(flag string, at time.Time) []string {
	if at.IsZero() {
		return nil
	}
	return []string{flag, at.UTC().Format(time.RFC3339)}
}
