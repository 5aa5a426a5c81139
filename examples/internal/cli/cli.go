// Package cli is what the examples share: their flags, and their way of printing and exiting.
package cli

import (
	"context"
	"flag"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"strings"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// Main reads the flags, opens the model they name, and calls run. It exits with 1 on an error.
func Main(run func(ctx context.Context, model provider.Provider) error) {
	var choice modelFlags
	choice.register(flag.CommandLine)
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	model, err := choice.open(ctx)
	if err == nil {
		err = run(ctx, model)
	}
	stop()
	if err != nil {
		Note("error: %v", err)
		os.Exit(1)
	}
}

// Question returns the command line's words, or fallback if there are none.
func Question(fallback string) provider.Message {
	if asked := text.Trim(strings.Join(flag.Args(), " ")); asked != "" {
		return provider.User(asked)
	}
	return provider.User(fallback)
}

// Note prints a line on standard error. Like all that this package prints, it cannot drive the terminal.
func Note(format string, args ...any) {
	fmt.Fprintln(os.Stderr, text.Printable(fmt.Sprintf(format, args...)))
}

// Print prints a run's answer on standard output, or returns its error.
func Print(result *harness.Result, err error) error {
	if err == nil {
		fmt.Println(text.Printable(text.Trim(result.Text)))
	}
	return err
}

// PrintStream prints a run's text as it arrives, and returns its error.
func PrintStream(events iter.Seq2[harness.Event, error]) error {
	printed := false
	defer func() {
		if printed {
			fmt.Println()
		}
	}()
	for event, err := range events {
		if err != nil {
			return err
		}
		if delta, ok := event.(harness.TextDelta); ok {
			printed = true
			fmt.Print(text.Printable(delta.Text))
		}
	}
	return nil
}
