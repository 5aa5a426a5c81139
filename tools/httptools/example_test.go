package httptools_test

import (
	"context"
	"fmt"
	"log"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/httptools"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	// On the machine that has the tool:
	uptime := func(context.Context, struct{}) (string, error) { return "3 days", nil }
	server := &httptools.Server{Tools: must(tools.NewRegistry(tools.Func("uptime", "Time since boot.", risk.Low, uptime)))}
	listener := must(server.Listen("127.0.0.1:0"))
	go func() { _ = server.Serve(ctx, listener) }()

	// In the agent's program:
	client := &httptools.Client{URL: "http://" + listener.Addr().String()}
	registry := must(tools.NewRegistry(must(client.Tools(ctx, httptools.Allowed{Name: "uptime", Level: risk.Low}))...))
	fmt.Println(must(registry.Dispatch(ctx, []provider.ToolCall{{Name: "uptime"}}, nil))[0].Text)
	// Output: 3 days
}
