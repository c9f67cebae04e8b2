//go:build unix && !linux

package executor

import "syscall"

// endWithParent does nothing: only Linux offers it.
func endWithParent(*syscall.SysProcAttr) {}
