package shell_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/shell"
)

func Example() {
	sh, err := shell.New(nil)
	if err != nil {
		log.Fatal(err)
	}
	registry, err := tools.NewRegistry(sh.Tool()) // give it to a harness.Agent
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = sh.Close() }()

	results, _ := registry.Dispatch(context.Background(), []provider.ToolCall{
		{Name: shell.ToolName, Arguments: `{"command":"echo hello"}`},
		{Name: shell.ToolName, Arguments: `{"command":"mkdir made-by-the-example"}`},
	}, nil)
	fmt.Println(results[0].Status, results[1].Status)
	// Output: succeeded refused
}
