package shell

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// process is a shell that reads one command from its input, runs it and ends.
type process struct {
	launcher
	cmd    *exec.Cmd
	tree   tree
	input  io.WriteCloser
	output *capped
	folder string // made when a command comes, for the file in which it reports its working folder
	done   chan struct{}
	used   bool
}

func start(opts *Options) (*process, error) {
	p := &process{launcher: launchers[opts.Language], output: &capped{limit: opts.MaxOutput, stream: opts.Output}, done: make(chan struct{})}
	program, err := p.find(opts.Program)
	if err != nil {
		return nil, err
	}
	p.folder = filepath.Join(os.TempDir(), "reins-shell-"+rand.Text())
	p.cmd = exec.Command(program, p.arguments(p.report())...)
	p.cmd.Dir, p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = os.TempDir(), environment(opts.Env), p.output, p.output
	p.cmd.WaitDelay = 200 * time.Millisecond // a program left in the background keeps the pipe open
	if p.input, err = p.cmd.StdinPipe(); err == nil {
		p.tree, err = startTree(p.cmd)
	}
	if err != nil {
		return nil, fmt.Errorf("shell: %w", err)
	}
	go func() {
		defer close(p.done)
		_ = p.cmd.Wait() // the exit code says what matters
	}()
	return p, nil
}

func (p *process) report() string { return filepath.Join(p.folder, "pwd") }

func (p *process) lastFolder() string {
	written, _ := os.ReadFile(p.report()) // a shell that was replaced or killed writes none
	return strings.TrimSuffix(string(written), "\n")
}

func (p *process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

func (p *process) run(ctx context.Context, dir, command string) (code int, _ error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	if err := os.Mkdir(p.folder, 0o700); err != nil {
		return 0, err
	}
	p.used = true
	go func() {
		_, _ = io.WriteString(p.input, p.message(dir, command)) // if it has ended, its output says why
		_ = p.input.Close()
	}()
	select {
	case <-p.done:
		return p.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		p.tree.kill()
		<-p.done
		return 0, ctx.Err()
	}
}

// discard leaves alone what a finished command put in the background.
func (p *process) discard() {
	if !p.used && !p.ended() {
		_ = p.cmd.Process.Kill()
	}
	<-p.done
	p.tree.release()
	_ = os.RemoveAll(p.folder)
}
