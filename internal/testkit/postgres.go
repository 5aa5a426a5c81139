//go:build unix

package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
)

// Postgres is a real server of a test's own, on a socket in its folder.
type Postgres struct {
	URL string

	t           testing.TB
	bin, folder string
	owner       *syscall.Credential // the server will not run as root
}

// StartPostgres starts a server that stops when the test ends.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	found := Must(filepath.Glob("/usr/lib/postgresql/*/bin/initdb"))
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		Missing(t, "install PostgreSQL, so that initdb is on the PATH, to run this test")
	}
	p := &Postgres{t: t, bin: filepath.Dir(found[len(found)-1]), folder: Must(os.MkdirTemp("/tmp", "reins-pg"))} //nolint:usetesting // a socket's path must be short
	t.Cleanup(func() { _ = os.RemoveAll(p.folder) })
	if os.Getuid() == 0 {
		nobody := Must(user.Lookup("nobody"))
		p.owner = &syscall.Credential{Uid: uint32(Must(strconv.Atoi(nobody.Uid))), Gid: uint32(Must(strconv.Atoi(nobody.Gid)))}
		Must(0, os.Chown(p.folder, int(p.owner.Uid), -1))
	}
	p.URL = "postgres://reins@/postgres?host=" + p.folder
	p.run("initdb", "-U", "reins", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	p.run("pg_ctl", "start", "-l", "log", "-o", fmt.Sprintf("-c listen_addresses= -k %s", p.folder))
	t.Cleanup(func() { p.run("pg_ctl", "stop", "-m", "immediate") })
	return p
}

// Crash ends the server with no shutdown, and starts it again.
func (p *Postgres) Crash() { p.run("pg_ctl", "restart", "-l", "log", "-m", "immediate") }

func (p *Postgres) run(program string, args ...string) {
	cmd := exec.Command(filepath.Join(p.bin, program), append(args, "-D", filepath.Join(p.folder, "data"))...)
	cmd.Dir, cmd.SysProcAttr = p.folder, &syscall.SysProcAttr{Credential: p.owner}
	if output, err := cmd.CombinedOutput(); err != nil {
		p.t.Fatalf("%s: %v: %s", program, err, output)
	}
}
