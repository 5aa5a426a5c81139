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
	"syscall"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// Main is [Run] with the flags that name a model, which it opens.
func Main(run func(ctx context.Context, model provider.Provider) error) {
	open := ModelFlags()
	Run(func(ctx context.Context) error {
		model, err := open(ctx)
		if err != nil {
			return err
		}
		return run(ctx, model)
	})
}

// ModelFlags declares the flags that name a model, and returns the function that opens it.
func ModelFlags() func(context.Context) (provider.Provider, error) {
	var choice modelFlags
	choice.register(flag.CommandLine)
	return choice.open
}

// Run reads the flags and calls run, whose context ends at Ctrl-C. It exits with 1 on an error.
func Run(run func(ctx context.Context) error) {
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx)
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
	Warn(result.Warnings)
	if err == nil {
		fmt.Println(text.Printable(text.Trim(result.Text)))
	}
	return err
}

// Warn prints the settings that the model did not take.
func Warn(warnings []string) {
	for _, warning := range warnings {
		Note("warning: %s", warning)
	}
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
		switch event := event.(type) {
		case harness.TextDelta:
			printed = true
			fmt.Print(text.Printable(event.Text))
		case harness.Done:
			Warn(event.Result.Warnings)
		}
	}
	return nil
}
