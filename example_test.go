package reins_test

import (
	"context"
	"fmt"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

func Example() {
	type vnet struct {
		Name string `json:"name"`
	}
	registry, err := tools.NewRegistry(tools.Func("peering_status", "Peering status of a virtual network.", risk.Low,
		func(_ context.Context, v vnet) (string, error) {
			fmt.Println("looking up", v.Name)
			return "Connected", nil
		}))
	if err != nil {
		panic(err)
	}
	// A script stands in for foundrylocal.Open(ctx, "qwen3.5-4b", nil).
	model := providertest.NewScript(providertest.Call("peering_status", `{"name":"hub-vnet"}`), providertest.Say("Yes, it is connected."))

	agent := &harness.Agent{Provider: model, System: "Answer from tool results only.", Tools: registry}
	result, err := agent.Run(context.Background(), memory.New(), provider.User("Is hub-vnet peered correctly?"))
	if err != nil {
		panic(err)
	}
	fmt.Println(result.Text)
	// Output:
	// looking up hub-vnet
	// Yes, it is connected.
}
