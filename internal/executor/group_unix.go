//go:build unix

package executor

import (
	"os/exec"
	"runtime"
	"sync/atomic"
	"syscall"
)

// runAsGroup runs a program in a process group of its own, so that cancelling it
// also reaches the JVM that a launcher script started.
func runAsGroup(program *exec.Cmd) error {
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// The system takes the thread that starts a program for its parent.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	endWithParent(program.SysProcAttr)
	var cancelled atomic.Bool
	program.Cancel = func() error {
		cancelled.Store(true)
		return syscall.Kill(-program.Process.Pid, syscall.SIGTERM)
	}
	err := program.Run()
	if cancelled.Load() {
		_ = syscall.Kill(-program.Process.Pid, syscall.SIGKILL) // fails if none is left
	}
	return err
}
