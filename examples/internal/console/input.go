package console

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"github.com/reins/reins/internal/text"
)

var (
	lines  = bufio.NewReader(os.Stdin)
	editor = term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keys{}, os.Stderr}, "")
)

// keys turns Ctrl-C, which the editor would take for the end of input, into an empty line.
type keys struct{}

func (keys) Read(p []byte) (int, error) {
	const endClearEnter = "\x05\x15\r"
	n, err := os.Stdin.Read(p[:max(len(p)/len(endClearEnter), 1)])
	return copy(p, bytes.ReplaceAll(p[:n], []byte("\x03"), []byte(endClearEnter))), err
}

// ReadLine returns the next line of standard input, with editing and history on a terminal.
func ReadLine(ctx context.Context, prompt string) (string, error) {
	if !isTerminal(os.Stdin) || !isTerminal(os.Stderr) {
		fmt.Fprint(os.Stderr, prompt)
		return await(ctx, readPlain)
	}
	saved, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return "", err
	}
	defer func() { _ = term.Restore(int(os.Stdin.Fd()), saved) }()
	if width, height, err := term.GetSize(int(os.Stderr.Fd())); err == nil && width > 0 {
		_ = editor.SetSize(width, height)
	}
	editor.SetPrompt(prompt)
	return await(ctx, editor.ReadLine)
}

func readPlain() (string, error) {
	line, err := lines.ReadString('\n')
	if line != "" {
		return line, nil
	}
	return "", err
}

type input struct {
	line string
	err  error
}

// reading is a read that outlived its context. The next takes its line.
var reading chan input

func await(ctx context.Context, read func() (string, error)) (string, error) {
	if reading == nil {
		reading = make(chan input, 1)
		go func(done chan input) {
			line, err := read()
			done <- input{text.Trim(line), err}
		}(reading)
	}
	select {
	case got := <-reading:
		reading = nil
		return got.line, got.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
