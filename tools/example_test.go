package tools_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

type machine struct {
	Name string `json:"name" jsonschema_description:"The machine's name"`
}

func status(_ context.Context, m machine) (string, error)  { return m.Name + " is running", nil }
func restart(_ context.Context, m machine) (string, error) { return m.Name + " restarted", nil }

func Example() {
	registry, err := tools.NewRegistry(
		tools.Func("status", "State of a machine.", risk.Low, status),
		tools.Func("restart", "Restarts a machine.", risk.High, restart),
	)
	if err != nil {
		panic(err)
	}
	results, err := registry.Dispatch(context.Background(), []provider.ToolCall{
		{ID: "1", Name: "status", Arguments: `{"name":"web-1"}`},
		{ID: "2", Name: "status", Arguments: `{}`},
		{ID: "3", Name: "restart", Arguments: `{"name":"web-1"}`},
	}, nil)
	if err != nil {
		panic(err)
	}
	for _, result := range results {
		fmt.Println(result.Text)
	}
	// Output:
	// web-1 is running
	// Error: invalid arguments for status: missing properties: 'name'. Nothing ran. Do not apologise. Reply with only the corrected tool call, and guess no value.
	// Refused: the policy does not allow a call of high risk. Nothing ran. Do not try again; tell the user.
}

func ExampleRate() {
	registry, err := tools.NewRegistry(tools.Rate(
		tools.Func("restart", "Restarts a machine.", risk.Medium, restart),
		func(m machine) risk.Assessment {
			if strings.HasPrefix(m.Name, "prod-") {
				return risk.Assessment{Level: risk.Critical}
			}
			return risk.Assessment{Level: risk.Medium}
		}))
	if err != nil {
		panic(err)
	}
	results, _ := registry.Dispatch(context.Background(), []provider.ToolCall{
		{ID: "1", Name: "restart", Arguments: `{"name":"test-1"}`},
		{ID: "2", Name: "restart", Arguments: `{"name":"prod-1"}`},
	}, &tools.Options{Policy: risk.Policy{Run: risk.Medium}})
	fmt.Println(results[0].Status, results[1].Status)
	// Output: succeeded refused
}
