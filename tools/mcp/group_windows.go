package mcp

import (
	"os"
	"syscall"
)

// ownGroup keeps a Ctrl-C that is meant for one run from ending the server.
func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func terminate(*os.Process) {} // Windows has no such request
func kill(p *os.Process)    { _ = p.Kill() }
