package executor

import "syscall"

// endWithParent stops the program if the daemon is killed, so that the job does
// not run twice at once when it resumes.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }
