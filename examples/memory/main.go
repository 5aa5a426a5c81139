// Memory asks two questions, the second of which makes sense only after the first.
// The model remembers nothing: the transcript is sent again each time.
//
//	memory [flags]
package main

import (
	"context"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
)

func main() {
	cli.Main(func(ctx context.Context, model provider.Provider) error {
		agent := &harness.Agent{Provider: model, System: "You explain physics to the general public."}
		transcript := memory.New()
		for _, question := range []string{
			"Explain quantum computing in everyday words, in under 200 of them.",
			"Now explain it to a 5 year old.",
		} {
			cli.Note("\n> %s", question)
			if err := cli.PrintStream(agent.Stream(ctx, transcript, provider.User(question))); err != nil {
				return err
			}
		}
		return nil
	})
}
