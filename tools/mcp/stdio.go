package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/childenv"
	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
)

const (
	stopGrace  = time.Second // for each way of asking a server to end
	stderrKept = 2 << 10
)

// Command is a server that runs as a child process. No shell reads it.
type Command struct {
	// Path is the program, which is looked up as by [exec.Command].
	Path string
	Args []string
	// Dir is its working folder; empty means this process's.
	Dir string
	// Env adds "NAME=value" pairs to the little that is inherited: the path, the home and temporary
	// folders, the locale, proxies and certificates. So pass the server's own keys here.
	Env []string
	// Stderr, if set, receives the server's log.
	Stderr io.Writer
	// Prefix, such as "files_", goes before each tool's name, to keep two servers' tools apart.
	Prefix string
}

// Start runs a server and lists its tools, within ctx's deadline or else two
// minutes. The server then runs until [Client.Close].
func Start(ctx context.Context, command Command) (*Client, error) {
	if command.Path == "" {
		return nil, errors.New("mcp: the Command needs a Path")
	}
	process, err := startChild(command)
	if err != nil {
		return nil, fmt.Errorf("mcp: starting %s: %w", command.Path, err)
	}
	c := &Client{server: filepath.Base(command.Path), prefix: command.Prefix, secrets: strings.NewReplacer(), child: process}
	heard := &recorder{}
	transport := &sdk.IOTransport{Reader: heard.tee(io.NopCloser(process.stdout)), Writer: process, MaxLineLength: httpapi.MaxReply}
	if err := c.open(ctx, transport, heard); err != nil {
		_ = process.Close()
		return nil, fmt.Errorf("mcp: starting %s: %w (%s)", command.Path, err, process.lastWords())
	}
	return c, nil
}

// child is a server's process. Writing feeds its input, and closing ends it.
type child struct {
	io.WriteCloser
	cmd    *exec.Cmd
	stdout *os.File
	stderr tail
	exited chan struct{}
	once   sync.Once
}

func startChild(command Command) (_ *child, err error) {
	cmd := exec.Command(command.Path, command.Args...)
	c := &child{cmd: cmd, stderr: tail{log: command.Stderr}, exited: make(chan struct{})}
	// Not StdoutPipe, which Wait would close on a last answer that is still unread.
	var output *os.File
	if c.stdout, output, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer func() { _ = output.Close() }()
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = command.Dir, childenv.Basic(command.Env...), output, &c.stderr
	cmd.SysProcAttr, cmd.WaitDelay = ownGroup(), stopGrace
	if c.WriteCloser, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		_ = c.stdout.Close()
		return nil, err
	}
	go func() {
		_ = cmd.Wait()
		kill(cmd.Process) // what it left behind
		close(c.exited)
	}()
	return c, nil
}

// Close ends the server's input, then asks it to stop, then kills it.
func (c *child) Close() error {
	c.once.Do(func() {
		_ = c.WriteCloser.Close()
		for _, insist := range []func(*os.Process){terminate, kill} {
			select {
			case <-c.exited:
			case <-time.After(stopGrace):
				insist(c.cmd.Process)
			}
		}
		<-c.exited
		_ = c.stdout.Close()
	})
	return nil
}

// lastWords tells how a closed child ended.
func (c *child) lastWords() string {
	log := strings.TrimSpace(text.Printable(strings.ToValidUTF8(string(c.stderr.kept), "")))
	if log == "" {
		return fmt.Sprintf("%v, with nothing on its standard error", c.cmd.ProcessState)
	}
	return fmt.Sprintf("%v; its standard error ends: %s", c.cmd.ProcessState, log)
}

// tail keeps the end of what is written to it, and passes all of it to log.
type tail struct {
	log  io.Writer
	kept []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.kept = append(t.kept, p...)
	t.kept = t.kept[max(0, len(t.kept)-stderrKept):]
	if t.log != nil {
		_, _ = t.log.Write(p) // a broken log must not break the server
	}
	return len(p), nil
}
