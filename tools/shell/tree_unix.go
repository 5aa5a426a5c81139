//go:build unix

package shell

import (
	"os/exec"
	"syscall"

	psutil "github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// tree is a process and all that it starts. It is a session of its own, which also
// keeps it from the terminal: a prompt for a password fails, and does not hang.
type tree struct{ leader int }

func startTree(cmd *exec.Cmd) (tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return tree{}, err
	}
	return tree{cmd.Process.Pid}, nil
}

// kill first stops the members, so that none starts another or loses its parent meanwhile.
func (t tree) kill() {
	_ = unix.Kill(-t.leader, unix.SIGSTOP)
	members := map[int]bool{t.leader: true}
	for round, found := 0, true; found && round < 20; round++ {
		found = false
		ids, _ := psutil.Pids()
		for _, id := range ids {
			session, _ := unix.Getsid(int(id))
			parent, _ := (&psutil.Process{Pid: id}).Ppid()
			if !members[int(id)] && (members[session] || members[int(parent)]) {
				members[int(id)], found = true, true
				_ = unix.Kill(int(id), unix.SIGSTOP)
			}
		}
	}
	_ = unix.Kill(-t.leader, unix.SIGKILL)
	for id := range members {
		_ = unix.Kill(id, unix.SIGKILL)
	}
}

func (tree) release() {}
