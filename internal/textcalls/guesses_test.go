package textcalls

import (
	"context"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
)

func TestGuessedCallsWait(t *testing.T) {
	req := request(provider.Assistant("Perhaps Quito?"), provider.User("Compare Oslo, São Paulo and web-12."),
		provider.Message{Role: provider.RoleTool, Text: `{"replicas":6,"log":"/etc/app.conf"}`})
	for arguments, kept := range map[string]int{
		`{"s":"oslo"}`: 3,
		`{"s":"SÃO PAULO","n":6,"b":true,"o":null}`: 3,
		`{"a":["web-12",{"unheard":"Oslo"}]}`:       3,
		`{}`:                                        3,
		`{"s":"/etc/app.conf","t":"Oslo and app.conf"}`: 3,
		`{"s":"/etc/app.conf/log"}`:                     1,
		`{"s":"web-6"}`:                                 1,
		`{"n":2}`:                                       1,
		`{"s":"Quito"}`:                                 1,
		`{"s":"oslo_replicas"}`:                         1,
		`{"s":"Oslo","a":["Oslo","the city"]}`:          1,
	} {
		reply := tagged + `<tool_call>{"name":"f","arguments":` + arguments + `}</tool_call><tool_call>{"name":"g","arguments":{}}</tool_call>`
		answer := func(context.Context, *provider.Request) (*provider.Response, error) {
			return &provider.Response{Message: provider.Assistant(reply)}, nil
		}
		prompted := testkit.Must(Generate(t.Context(), req, Prompt(req), answer)).Message.Calls
		native := testkit.Must(Generate(t.Context(), req, req, answer)).Message.Calls
		if len(prompted) != kept || len(native) != 3 {
			t.Errorf("%s: %d calls with prompted tools and %d without, want %d and 3", arguments, len(prompted), len(native), kept)
		}
	}
}
