//go:build unix

package mcp_test

import (
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/reins/reins/internal/testkit"
)

func TestCloseEndsAStubbornLauncherAndItsChildren(t *testing.T) {
	// Every process holds the pipe open, so it ends only when all of them have.
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	pipe := testkit.Must(os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0))
	defer func() { _ = pipe.Close() }()

	command := self("serve")
	command.Path, command.Args = "sh", []string{"-c", `trap "" TERM; exec 3>"$1"; sleep 60 & "$0"; sleep 60`, command.Path, path}
	c, began := start(t, command), time.Now()
	if err := c.Close(); err != nil {
		t.Error(err)
	}
	if _, _ = io.ReadAll(pipe); time.Since(began) > 20*time.Second {
		t.Error("a process outlived Close")
	}
}
