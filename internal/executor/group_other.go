//go:build !unix

package executor

import "os/exec"

// runAsGroup runs a program. Without process groups, cancelling ends only the program itself.
func runAsGroup(program *exec.Cmd) error { return program.Run() }
