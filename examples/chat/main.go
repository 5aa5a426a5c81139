// Chat asks a model one question.
//
//	chat [flags] [question]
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
		agent := &harness.Agent{Provider: model}
		return cli.Print(agent.Run(ctx, memory.New(), cli.Question("What is the capital of Belgium?")))
	})
}
