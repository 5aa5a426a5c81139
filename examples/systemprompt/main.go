// Systemprompt shapes a model's behaviour with a system prompt, and streams the answer.
//
//	systemprompt [flags] [question]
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
		agent := &harness.Agent{
			Provider: model,
			System:   "You help people write PowerShell. Show code only when you are asked for it.",
			Sampling: provider.Sampling{Temperature: new(0.2)}, // code needs little chance
		}
		question := cli.Question("Write a PowerShell script that lists all the files in a given directory.")
		return cli.PrintStream(agent.Stream(ctx, memory.New(), question))
	})
}
