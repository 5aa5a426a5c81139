// Server offers this machine's five busiest processes at /tools/get_top_processes.
//
//	server [-addr 127.0.0.1:1337]
//
// An address that other machines can reach needs a token in TOOLS_HTTP_TOKEN.
package main

import (
	"context"
	"flag"
	"os"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/examples/nanomcp/internal/top"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/httptools"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:1337", "the address to listen on; any but loopback needs $TOOLS_HTTP_TOKEN")
	cli.Run(func(ctx context.Context) error {
		registry, err := tools.NewRegistry(top.Tool(ctx))
		if err != nil {
			return err
		}
		server := &httptools.Server{Tools: registry, Token: os.Getenv("TOOLS_HTTP_TOKEN")}
		listener, err := server.Listen(*addr)
		if err != nil {
			return err
		}
		cli.Note("Serving http://%s/tools", listener.Addr())
		return server.Serve(ctx, listener)
	})
}
