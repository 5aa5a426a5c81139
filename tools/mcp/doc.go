// Package mcp uses the tools of a Model Context Protocol server, and serves a
// [tools.Registry] as one, over standard input and output or streamable HTTP.
//
// [Start] or [Connect] reaches a server, and [Client.Tools] picks what the model
// may call. [Server] takes each call through [tools.Registry.Dispatch].
package mcp

import sdk "github.com/modelcontextprotocol/go-sdk/mcp"

// Keys in _meta for what MCP has no word for. Other peers ignore them.
const (
	levelKey  = "reins/level"  // in a call: refuse it if it is rated higher
	statusKey = "reins/status" // in a failed result: its tools.Status
)

func implementation(name string) *sdk.Implementation {
	return &sdk.Implementation{Name: name, Version: "1"}
}
