// Package shell is a tool that runs PowerShell or bash commands, each rated by [risk.Classify].
//
// Every command gets a fresh shell with no profile, no terminal and no input. The
// working folder carries over to the next command, and nothing else does.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// ToolName is the name of the tool. Its one argument is "command".
const ToolName = "run_command"

// Options configure a [Shell]. Nil means the defaults.
type Options struct {
	// Language is PowerShell on Windows and POSIX elsewhere, unless it is set.
	Language risk.Shell
	// Program replaces the shell on the PATH: pwsh or else powershell, or bash.
	Program string
	// Dir is the first working folder. The default is this process's.
	Dir string
	// Env is added, as "NAME=value", to this process's environment. Model keys, such
	// as OPENAI_* and *_API_KEY, are removed from that first.
	Env []string
	// Classifier has the rules for your own programs.
	Classifier *risk.Classifier

	// Timeout ends a command and all that it started. The default is 2 minutes.
	Timeout time.Duration
	// MaxOutput is how many bytes of a command's start and end the result keeps. The default is 16 KiB.
	MaxOutput int
	// Output, if set, receives all output as it is written, unescaped.
	Output io.Writer
}

// Shell runs one command at a time. Use one for each conversation, since it has a working folder.
type Shell struct {
	opts Options
	turn chan struct{} // held while a command runs

	mu     sync.Mutex
	dir    string
	spare  *process // started ahead, and waiting for its command
	closed bool
}

// New checks opts and returns their shell. It starts nothing. Close it when it is no longer needed.
func New(opts *Options) (*Shell, error) {
	s := &Shell{opts: *cmp.Or(opts, &Options{}), turn: make(chan struct{}, 1)}
	o := &s.opts
	if o.Language == 0 && runtime.GOOS == "windows" {
		o.Language = risk.PowerShell
	}
	o.Language, o.Timeout, o.MaxOutput = cmp.Or(o.Language, risk.POSIX), cmp.Or(o.Timeout, 2*time.Minute), cmp.Or(o.MaxOutput, 16<<10)
	if _, err := o.Language.MarshalText(); err != nil {
		return nil, fmt.Errorf("shell: %w", err)
	}
	if o.Timeout < 0 || o.MaxOutput < 0 {
		return nil, errors.New("shell: a limit is negative")
	}
	var err error
	if s.dir, err = filepath.Abs(o.Dir); err != nil || !isFolder(s.dir) {
		return nil, fmt.Errorf("shell: %q is not a folder", o.Dir)
	}
	return s, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Language returns the language of the shell's commands.
func (s *Shell) Language() risk.Shell { return s.opts.Language }

// Dir returns the folder in which the next command starts.
func (s *Shell) Dir() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dir
}

// Assess rates a command as the tool does. The Scope is the working folder.
func (s *Shell) Assess(command string) risk.Assessment {
	a := s.opts.Classifier.Classify(s.opts.Language, normal(command))
	a.Scope = s.Dir()
	return a
}

// normal is the text that is both rated and run.
func normal(command string) string { return strings.ReplaceAll(text.Trim(command), "\r\n", "\n") }

type arguments struct {
	Command string `json:"command" jsonschema:"minLength=1"`
}

// Tool returns the tool, which is the only way to run a command, and calls [Shell.Warm].
// Its result is the command's output. If the command fails, its error is an [*ExitError].
func (s *Shell) Tool() tools.Tool {
	_ = s.Warm() // a call reports it
	language := map[risk.Shell]string{risk.PowerShell: "PowerShell", risk.POSIX: "bash"}[s.opts.Language]
	description := fmt.Sprintf("Runs a %s command on this %s machine and returns its output. The working folder carries over to the next command; variables do not.", language, runtime.GOOS)
	tool := tools.Func(ToolName, description, risk.Low, func(ctx context.Context, a arguments) (string, error) { return s.run(ctx, normal(a.Command)) })
	// The shell's own timeout comes first, so that the output so far is kept.
	tool.Timeout, tool.Sequential = s.opts.Timeout+min(time.Minute, 1<<63-1-s.opts.Timeout), true
	return tools.Rate(tool, func(a arguments) risk.Assessment { return s.Assess(a.Command) })
}

// ExitError is a command that ended in failure. In PowerShell, Code is that of the
// last program, or 1 if the command wrote an error.
type ExitError struct {
	Code   int
	Output string
}

// Error has the code and the output.
func (e *ExitError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("exit code %d\n%s", e.Code, e.Output))
}

// Warm starts the process for the next command, so that PowerShell's half second
// of start-up passes while the model thinks. Each command then does so for the one after.
func (s *Shell) Warm() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return errClosed
	}
	if s.spare != nil && s.spare.ended() {
		s.spare.discard()
		s.spare = nil
	}
	if s.spare == nil {
		s.spare, err = start(&s.opts)
	}
	return err
}

var errClosed = errors.New("shell: it is closed")

// Close ends the waiting process. A command that is running goes on until its context ends.
func (s *Shell) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed = true; s.spare != nil {
		s.spare.discard()
		s.spare = nil
	}
	return nil
}

func (s *Shell) take() (*process, string, error) {
	if err := s.Warm(); err != nil {
		return nil, "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if gone := s.dir; !isFolder(gone) {
		for !isFolder(s.dir) && s.dir != filepath.Dir(s.dir) {
			s.dir = filepath.Dir(s.dir)
		}
		return nil, "", fmt.Errorf("nothing ran, because the working folder %s is gone; it is now %s", gone, s.dir)
	}
	p := s.spare
	if s.spare = nil; p == nil {
		return nil, "", errClosed
	}
	return p, s.dir, nil
}

func (s *Shell) run(ctx context.Context, command string) (string, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	p, dir, err := s.take()
	if err != nil {
		return "", err
	}
	defer func() {
		p.discard()
		_ = s.Warm() // the next call reports it
	}()
	ctx, cancel := context.WithTimeout(ctx, s.opts.Timeout)
	defer cancel()
	code, err := p.run(ctx, dir, command)
	output := p.output.String()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("%w: the command was ended after %v; its output so far:\n%s", err, s.opts.Timeout, output)
	case err != nil:
		return "", err
	}
	if last := p.lastFolder(); isFolder(last) {
		s.mu.Lock()
		s.dir = last
		s.mu.Unlock()
	}
	if code != 0 {
		return "", &ExitError{code, output}
	}
	return cmp.Or(output, "(exit code 0, no output)"), nil
}
