// Oneprocess does the job of server, bridge and interact in one program, on any provider.
//
//	oneprocess [flags] [question]
package main

import (
	"context"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/examples/nanomcp/internal/top"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/tools"
)

func main() {
	cli.Main(func(ctx context.Context, model provider.Provider) error {
		registry, err := tools.NewRegistry(top.Tool(ctx))
		if err != nil {
			return err
		}
		agent := &harness.Agent{
			Provider: model, Tools: registry, Sampling: provider.Sampling{Temperature: new(0.0)},
			System: "You are an assistant for this machine. Look up its state with your tools, and answer from their results only. Never guess.",
		}
		return cli.Print(agent.Run(ctx, memory.New(), cli.Question("Get the top processes, and tell me which one uses the most CPU.")))
	})
}
