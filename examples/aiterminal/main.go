// Aiterminal is a terminal in which you say what you want, and get a rated command.
//
//	aiterminal [-shell powershell|posix] [-auto-execute] [flags]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/atotto/clipboard"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/examples/internal/console"
	"github.com/reins/reins/harness/copilot"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

const help = `Say what you want to do, or:
  !run      run the last command; above low, it asks first
  !copy     copy the last command
  !history  list the commands so far
  exit      leave`

var (
	language    = console.ShellFlag()
	autoExecute = flag.Bool("auto-execute", false, "run low commands at once")
)

type terminal struct {
	pilot   *copilot.Copilot
	history []entry
	last    *copilot.Suggestion
}

type entry struct {
	request string
	*copilot.Suggestion
}

func main() {
	cli.Main(func(ctx context.Context, model provider.Provider) error {
		pilot, err := console.NewCopilot(model, *language)
		if err != nil {
			return err
		}
		defer func() { _ = pilot.Shell.Close() }()
		if err := pilot.Shell.Warm(); err != nil {
			console.Note(console.Yellow, "Commands cannot be run: %v", err)
		}
		pilot.Policy.Ask = risk.Critical

		// Ctrl-C is for what is running, and not for the terminal.
		ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		console.Note(console.Cyan, help)
		return (&terminal{pilot: pilot}).loop(ctx)
	})
}

func (t *terminal) loop(ctx context.Context) error {
	for {
		line, err := console.ReadLine(ctx, console.Paint(console.Green, "AI> "))
		if errors.Is(err, io.EOF) || ctx.Err() != nil || strings.EqualFold(line, "exit") {
			console.Note(console.Cyan, "Goodbye. Commands suggested: %d.", len(t.history))
			return nil
		}
		if err != nil {
			return err
		}
		turn, stop := signal.NotifyContext(ctx, os.Interrupt)
		if err := t.handle(turn, line); err != nil {
			console.Note(console.Red, "%v", err)
		}
		stop()
	}
}

func (t *terminal) handle(ctx context.Context, line string) (err error) {
	switch word := strings.ToLower(line); {
	case word == "":
	case word == "!history":
		t.list()
	case (word == "!run" || word == "!copy") && t.last == nil:
		return errors.New("there is no command yet; ask for one first")
	case word == "!run":
		return console.Execute(ctx, t.pilot, t.last)
	case word == "!copy":
		if err = clipboard.WriteAll(t.last.Command); err == nil {
			console.Note(console.Green, "Copied.")
		}
	case word[0] == '!':
		console.Note(console.Cyan, help)
	default:
		// After a failure there is no last command, so !run cannot run an older one by mistake.
		if t.last, err = console.Suggest(ctx, t.pilot, line); err != nil {
			return err
		}
		if t.history = append(t.history, entry{line, t.last}); *autoExecute && t.pilot.Policy.Decide(t.last.Risk) == risk.Run {
			return console.Execute(ctx, t.pilot, t.last)
		}
	}
	return err
}

func (t *terminal) list() {
	if len(t.history) == 0 {
		console.Note(console.Yellow, "No history yet.")
	}
	for i, e := range t.history {
		fmt.Printf("[%d] %s\n    %s [%s]\n", i+1, console.Paint(console.Grey, e.request), console.Command(e.Command), console.Level(e.Risk))
	}
}
