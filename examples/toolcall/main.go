// Toolcall answers a question about an Azure virtual network from a tool's result.
//
//	toolcall [flags] [question]
package main

import (
	"context"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

type vnet struct {
	VnetName      string `jsonschema_description:"The virtual network's name"`
	ResourceGroup string `jsonschema_description:"The resource group that holds it"`
}

type peering struct {
	vnet
	PeeringStatus string
}

// peeringStatus simulates Azure, so that the example needs no subscription.
func peeringStatus(_ context.Context, v vnet) (peering, error) {
	result := peering{v, "Connected"}
	cli.Note("Get-VnetPeeringStatus(%q, %q) = %s", v.VnetName, v.ResourceGroup, result.PeeringStatus)
	return result, nil
}

func main() {
	cli.Main(func(ctx context.Context, model provider.Provider) error {
		registry, err := tools.NewRegistry(
			tools.Func("Get-VnetPeeringStatus", "Gets the peering status of an Azure virtual network.", risk.Low, peeringStatus))
		if err != nil {
			return err
		}
		agent := &harness.Agent{
			Provider: model,
			System: "You are an assistant for Azure infrastructure. Look up the state of a resource with your tools, " +
				"and answer from their results only. Never guess.",
			Tools: registry,
			// Left to choose, a small model may invent a status. This binds only its first reply.
			ToolChoice: provider.Force("Get-VnetPeeringStatus"),
			Sampling:   provider.Sampling{Temperature: new(0.0)},
		}
		return cli.Print(agent.Run(ctx, memory.New(), cli.Question("Is the hub-vnet in rg-network-prod peered correctly?")))
	})
}
