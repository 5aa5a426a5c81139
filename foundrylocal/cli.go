package foundrylocal

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/reins/reins/internal/text"
)

const (
	maxOutput    = 16 << 20
	pollInterval = 100 * time.Millisecond

	installAdvice = `install it with "winget install Microsoft.FoundryLocal" on Windows, ` +
		`"brew install microsoft/foundrylocal/foundrylocal" on macOS, ` +
		`or from https://github.com/microsoft/Foundry-Local/releases`
)

// cli is Microsoft's foundry command.
type cli struct {
	path  string
	group string // "server", or "service" up to 0.8
}

// findCLI returns the first foundry command that reports a status, and that status.
// The name alone proves nothing: Ethereum's toolchain has it too.
func findCLI(ctx context.Context, given string) (*cli, status, error) {
	candidates := []string{given}
	if given == "" {
		candidates = nil
		for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
			if filepath.IsAbs(dir) { // never one that merely lies in the working folder
				candidates = append(candidates, filepath.Join(dir, "foundry"))
			}
		}
	}
	problem := fmt.Sprintf("there is no %s", cmp.Or(given, "foundry command in PATH"))
	for _, candidate := range candidates {
		path, err := exec.LookPath(candidate)
		if err != nil {
			continue
		}
		for _, group := range [...]string{"server", "service"} {
			c := &cli{path, group}
			found, err := c.status(ctx)
			if !errors.Is(err, errForeign) {
				return c, found, err
			}
			if group == "server" {
				problem = err.Error()
			}
		}
	}
	return nil, status{}, fmt.Errorf("%w: %s; %s", ErrNotInstalled, problem, installAdvice)
}

// process is a running command. Its output goes to a file and not a pipe, because
// any command may start the daemon, which inherits it: a pipe would never reach
// its end, and closing one could kill the daemon.
type process struct {
	cmd    *exec.Cmd
	file   *os.File
	output strings.Builder
	exited chan struct{}
	err    error // set once exited is closed
}

func (c *cli) launch(args ...string) (*process, error) {
	sink, err := os.CreateTemp("", "reins-foundry-*.log")
	if err != nil {
		return nil, fmt.Errorf("foundrylocal: %w", err)
	}
	p := &process{cmd: exec.Command(c.path, args...), exited: make(chan struct{})}
	p.cmd.Stdout, p.cmd.Stderr = sink, sink
	if p.file, err = os.Open(sink.Name()); err == nil {
		err = p.cmd.Start()
	}
	if _ = sink.Close(); err != nil {
		_, _ = p.file.Close(), os.Remove(sink.Name())
		return nil, fmt.Errorf("foundrylocal: %w", err)
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// read returns the output that is new.
func (p *process) read() string {
	before := p.output.Len()
	_, _ = io.Copy(&p.output, io.LimitReader(p.file, int64(maxOutput-before))) // what cannot be read will not parse
	return p.output.String()[before:]
}

func (p *process) close() { _, _ = p.file.Close(), os.Remove(p.file.Name()) }

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// result returns the plain output of a process that has exited, and its failure if any.
func (p *process) result() (string, error) {
	p.read()
	output := plain(p.output.String())
	var reply struct {
		Error   *commandError
		Success *bool
		Message string
	}
	decodeJSON(output, &reply)
	failed := reply.Error
	if failed == nil && (p.err != nil || reply.Success != nil && !*reply.Success) {
		failed = &commandError{Message: cmp.Or(reply.Message, text.Cap(text.Trim(output), 600), fmt.Sprint(p.err))}
	}
	if failed == nil {
		return output, nil
	}
	failed.command = strings.Join(p.cmd.Args[1:], " ")
	return output, failed
}

// run waits for a command. watch, if set, gets its output as it comes.
func (c *cli) run(ctx context.Context, watch func(string), args ...string) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	p, err := c.launch(args...)
	if err != nil {
		return "", err
	}
	defer p.close()
	for running := true; running; {
		select {
		case <-ctx.Done():
			p.kill()
			return "", fmt.Errorf("foundrylocal: foundry %s: %w", strings.Join(args, " "), ctx.Err())
		case <-p.exited:
			running = false
		case <-time.After(pollInterval):
		}
		if watch != nil {
			watch(p.read())
		}
	}
	return p.result()
}

func (c *cli) runJSON(ctx context.Context, args ...string) (string, error) {
	return c.run(ctx, nil, append(args, "--output", "json")...)
}

// commandError is a failure that the CLI reported. Only its JSON form has a Code.
type commandError struct {
	Code, Message, Hint string
	command             string
}

func (e *commandError) Error() string {
	return fmt.Sprintf("foundrylocal: foundry %s: %s", e.command, text.Line(e.Message+" "+e.Hint, 1000))
}

var escapeCodes = regexp.MustCompile(`\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b]*(?:\a|\x1b\\))|\x{FEFF}`)

// plain removes terminal codes, and makes each redrawn progress line a line of its own.
func plain(output string) string {
	return strings.ReplaceAll(escapeCodes.ReplaceAllString(output, ""), "\r", "\n")
}

// decodeJSON reads into v every JSON object that begins a line, skipping the log lines around them.
func decodeJSON[T any](output string, v *T) {
	for output != "" {
		output = strings.TrimLeft(output, " \t\n")
		if strings.HasPrefix(output, "{") {
			decoder := json.NewDecoder(strings.NewReader(output))
			err := decoder.Decode(v)
			if errors.Is(err, io.ErrUnexpectedEOF) {
				return
			}
			read := decoder.InputOffset()
			if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
				read = max(syntax.Offset-2, 0) // up to the line that the fault may have begun
			}
			output = output[read:]
		}
		_, output, _ = strings.Cut(output, "\n")
	}
}
