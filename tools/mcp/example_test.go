package mcp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/mcp"
)

func Example() {
	check := func(err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	// One program serves a registry.
	type machine struct {
		Name string `json:"name"`
	}
	served, err := tools.NewRegistry(tools.Func("status", "A machine's status.", risk.Low,
		func(_ context.Context, m machine) (string, error) { return m.Name + " is running", nil }))
	check(err)
	server := &mcp.Server{Tools: served}
	l, err := server.Listen("127.0.0.1:0")
	check(err)
	go func() { check(server.Serve(ctx, l)) }()

	// Another picks the tools that its model may call.
	client, err := mcp.Connect(ctx, mcp.Endpoint{URL: "http://" + l.Addr().String() + "/mcp", Prefix: "vm_"})
	check(err)
	defer func() { check(client.Close()) }()
	allowed, err := client.Tools(mcp.Allowed{Name: "status", Level: risk.Low})
	check(err)
	reg, err := tools.NewRegistry(allowed...)
	check(err)

	results, err := reg.Dispatch(ctx, []provider.ToolCall{{ID: "1", Name: "vm_status", Arguments: `{"name":"web-1"}`}}, nil)
	check(err)
	fmt.Println(results[0].Text)
	// Output: web-1 is running
}
