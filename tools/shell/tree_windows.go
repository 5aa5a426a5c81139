package shell

import (
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

// tree is a process and all that it starts, as a job.
type tree struct{ job windows.Handle }

// startTree has no race with the process, which starts nothing before it has its command.
func startTree(cmd *exec.Cmd) (tree, error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return tree{}, err
	}
	t := tree{job}
	if err = cmd.Start(); err != nil {
		t.release()
		return tree{}, err
	}
	var assigned error
	if err = cmd.Process.WithHandle(func(handle uintptr) { assigned = windows.AssignProcessToJobObject(job, windows.Handle(handle)) }); err == nil {
		err = assigned
	}
	if err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		t.release()
	}
	return t, err
}

func (t tree) kill()    { _ = windows.TerminateJobObject(t.job, 1) }
func (t tree) release() { _ = windows.CloseHandle(t.job) }
