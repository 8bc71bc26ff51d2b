//go:build !linux

package apiserver

import "os/exec"

// dieWithParent does nothing: only Linux can tie a command's life to its parent's.
func dieWithParent(*exec.Cmd) (ended func()) { return func() {} }
