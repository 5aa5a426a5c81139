package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// Server offers tools to MCP clients, and takes each call through [tools.Registry.Dispatch].
//
// A low tool is listed as read-only, and one that is high or above as destructive.
// Clients decide by these hints whether to ask their user, so a call that is rated
// above what they say needs Approve, even if Policy would run it.
type Server struct {
	Tools *tools.Registry
	// Name is what clients are told the server is called; default "reins".
	Name string
	// Token, if set, must come with each HTTP request as a bearer token.
	Token string

	// Policy, Approve and Limits are as in [tools.Options]: by default, low calls
	// run and the rest are refused. Approve may be called concurrently.
	Policy  risk.Policy
	Approve tools.Approver
	Limits  tools.Limits
}

// ServeStdio answers on standard input and output until the input or ctx ends,
// which also cancels the calls that are running. Nothing else may use those two.
func (s *Server) ServeStdio(ctx context.Context) error {
	server, err := s.build(ctx)
	if err != nil {
		return err
	}
	err = server.Run(ctx, &sdk.IOTransport{Reader: os.Stdin, Writer: os.Stdout, MaxLineLength: httpapi.MaxReply})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("mcp: %w", err)
	}
	return nil
}

// build returns a server whose calls are cancelled when lifetime ends.
func (s *Server) build(lifetime context.Context) (_ *sdk.Server, err error) {
	if err := (&tools.Options{Policy: s.Policy, Limits: s.Limits}).Validate(); err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	defer func() {
		if problem := recover(); problem != nil { // how the SDK rejects a schema
			err = fmt.Errorf("mcp: %v", problem)
		}
	}()
	server := sdk.NewServer(implementation(cmp.Or(s.Name, "reins")),
		&sdk.ServerOptions{Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}}})
	for _, t := range s.Tools.List() {
		level := s.Tools.Level(t.Name)
		hints := &sdk.ToolAnnotations{ReadOnlyHint: level == risk.Low, DestructiveHint: new(level >= risk.High)}
		server.AddTool(&sdk.Tool{Name: t.Name, Description: t.Description, InputSchema: t.Schema, Annotations: hints},
			func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				defer context.AfterFunc(lifetime, cancel)()
				return s.call(ctx, req.Params), nil
			})
	}
	return server, nil
}

func (s *Server) call(ctx context.Context, params *sdk.CallToolParamsRaw) *sdk.CallToolResult {
	call := provider.ToolCall{ID: "call_" + rand.Text(), Name: params.Name, Arguments: string(params.Arguments)}
	results, _ := s.Tools.Dispatch(ctx, []provider.ToolCall{call}, &tools.Options{Policy: s.policy(params), Approve: s.Approve, Limits: s.Limits})
	answer := &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: results[0].Text}}}
	if status := results[0].Status; status != tools.Succeeded {
		answer.IsError, answer.Meta = true, sdk.Meta{statusKey: string(status)}
	}
	return answer
}

// policy keeps a call within what its client can have agreed to.
func (s *Server) policy(params *sdk.CallToolParamsRaw) risk.Policy {
	if given, ok := params.Meta[levelKey]; ok {
		var most risk.Level
		if name, _ := given.(string); most.UnmarshalText([]byte(name)) != nil {
			most = risk.Nothing
		}
		return policy.UpTo(s.Policy, most)
	}
	hinted := s.Tools.Level(params.Name)
	if hinted == risk.High {
		hinted = risk.Critical // both are "destructive"
	}
	whole := policy.UpTo(s.Policy, risk.Critical)
	return risk.Policy{Run: policy.UpTo(s.Policy, hinted).Run, Ask: max(whole.Run, whole.Ask)}
}
