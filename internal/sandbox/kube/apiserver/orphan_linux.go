package apiserver

import (
	"os/exec"
	"runtime"
	"syscall"
)

// dieWithParent has the kernel kill the command if this process is killed. The signal follows the thread that
// starts the command, so the goroutine keeps its thread until it calls the function returned.
func dieWithParent(cmd *exec.Cmd) (ended func()) {
	runtime.LockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return runtime.UnlockOSThread
}
