package project_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/reins/reins/azure"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/azuretest"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/httptools"
	"github.com/reins/reins/tools/mcp"
)

// grow times a feature at a size and at ten times that, to show a cost that grows faster than its input.
func grow(b *testing.B, name string, size int, prepare func(b *testing.B, size int) func()) {
	for _, size := range []int{size, 10 * size} {
		b.Run(fmt.Sprint(name, "=", size), func(b *testing.B) {
			for once := prepare(b, size); b.Loop(); {
				once()
			}
		})
	}
}

// always is a model with one reply, which it streams a word at a time.
type always string

func (a always) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	return providertest.NewScript(providertest.Say(string(a))).Generate(ctx, &provider.Request{Messages: history(1), OnDelta: req.OnDelta})
}

func history(messages int) []provider.Message {
	list := make([]provider.Message, messages|1)
	for i := range list {
		if list[i] = provider.User(fmt.Sprintf("How much of its disk does web-%d use today?", i)); i%2 == 1 {
			list[i] = provider.Assistant("About two thirds, and it is growing slowly.")
		}
	}
	return list
}

// The stand-in runs in this process, so its time is included.
func BenchmarkProviders(b *testing.B) {
	for name, open := range map[string]func(azure.Config) provider.Provider{
		"Chat":       func(cfg azure.Config) provider.Provider { return testkit.Must(azure.NewChat(cfg)) },
		"Responses":  func(cfg azure.Config) provider.Provider { return testkit.Must(azure.NewResponses(cfg)) },
		"Assistants": func(cfg azure.Config) provider.Provider { return testkit.Must(azure.NewAssistants(cfg)) },
	} {
		ask := func(b *testing.B, messages, words int) func() {
			server := azuretest.New(b, always(strings.Repeat("word ", words)))
			model := open(azure.Config{Endpoint: server.URL, APIKey: azuretest.Key, Deployment: "gpt", AssistantID: azuretest.Assistant})
			req := &provider.Request{Messages: history(messages), OnDelta: func(provider.Delta) {}}
			return func() { testkit.Must(model.Generate(b.Context(), req)) }
		}
		grow(b, name+"/messages", 100, func(b *testing.B, size int) func() { return ask(b, size, 1) })
		grow(b, name+"/chunks", 2000, func(b *testing.B, size int) func() { return ask(b, 1, size) })
	}
}

func BenchmarkTranscript(b *testing.B) {
	for name, tokens := range map[string]int{"whole": 0, "windowed": 4096} {
		grow(b, name+"/messages", 1000, func(b *testing.B, size int) func() {
			agent, input := &harness.Agent{Provider: always("Fine."), Window: harness.Window{Tokens: tokens}}, history(size)
			return func() { // a run for every turn
				transcript := memory.New()
				for i := 0; i < len(input); i += 2 {
					testkit.Must(agent.Run(b.Context(), transcript, input[i]))
				}
			}
		})
	}
}

type remoteServer interface {
	Listen(addr string) (net.Listener, error)
	Serve(ctx context.Context, l net.Listener) error
}

func serve(b *testing.B, server remoteServer) string {
	listener := testkit.Must(server.Listen("127.0.0.1:0"))
	go func() { _ = server.Serve(b.Context(), listener) }()
	return "http://" + listener.Addr().String()
}

func BenchmarkRemoteTools(b *testing.B) {
	limits := tools.Limits{Output: 16 << 20}
	for name, connect := range map[string]func(*testing.B, *tools.Registry) ([]tools.Tool, error){
		"HTTP": func(b *testing.B, reg *tools.Registry) ([]tools.Tool, error) {
			client := &httptools.Client{URL: serve(b, &httptools.Server{Tools: reg, Limits: limits})}
			return client.Tools(b.Context(), httptools.Allowed{Name: "read", Level: risk.Low})
		},
		"MCP": func(b *testing.B, reg *tools.Registry) ([]tools.Tool, error) {
			client := testkit.Must(mcp.Connect(b.Context(), mcp.Endpoint{URL: serve(b, &mcp.Server{Tools: reg, Limits: limits})}))
			b.Cleanup(func() { _ = client.Close() })
			return client.Tools(mcp.Allowed{Name: "read", Level: risk.Low})
		},
	} {
		call := func(b *testing.B, size int) func() {
			result := strings.Repeat("a \"log\" line, ok\n", size/17)
			served := testkit.Must(tools.NewRegistry(tools.Func("read", "", risk.Low, func(context.Context, struct{}) (string, error) { return result, nil })))
			reg := testkit.Must(tools.NewRegistry(testkit.Must(connect(b, served))...))
			return func() {
				if got := testkit.Must(reg.Dispatch(b.Context(), []provider.ToolCall{{Name: "read"}}, &tools.Options{Limits: limits}))[0]; got.Text != result {
					b.Fatalf("got %d bytes, and %v", len(got.Text), got.Err)
				}
			}
		}
		grow(b, name+"/bytes", 2000, call)
		grow(b, name+"/bytes", 1_000_000, call)
	}
}
