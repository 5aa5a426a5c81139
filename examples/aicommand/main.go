// Aicommand turns a request into a shell command, shows its risk, and can run it.
//
//	aicommand [-shell powershell|posix] [-execute] [-force] [flags] request
//
// With -execute, a low command runs, a medium one asks first, and the rest need -force.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/examples/internal/console"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

var (
	language = console.ShellFlag()
	execute  = flag.Bool("execute", false, "run the command: low at once, medium if you agree")
	force    = flag.Bool("force", false, "with -execute, run it unasked whatever its risk")
)

func main() {
	cli.Main(func(ctx context.Context, model provider.Provider) error {
		request := cli.Question("").Text
		if request == "" {
			return errors.New("usage: aicommand [-execute] [-force] request")
		}
		pilot, err := console.NewCopilot(model, *language)
		if err != nil {
			return err
		}
		defer func() { _ = pilot.Shell.Close() }()
		if *execute {
			_ = pilot.Shell.Warm() // a missing shell should not hide the suggestion
		}
		s, err := console.Suggest(ctx, pilot, request)
		if err != nil || !*execute {
			return err
		}
		if pilot.Policy.Decide(s.Risk) == risk.Refuse {
			if !*force {
				return fmt.Errorf("not run, because the risk is %v; add -force, or run it yourself", s.Risk)
			}
			console.Note(console.Red, "Warning: running a command of %v risk, because of -force.", s.Risk)
		}
		if *force {
			pilot.Policy.Run = risk.Critical
		}
		return console.Execute(ctx, pilot, s)
	})
}
