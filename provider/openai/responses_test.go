package openai

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

func responsesWith(t testing.TB, h http.Handler) *Responses {
	return testkit.Must(NewResponses(Config{BaseURL: testkit.Serve(t, h) + "/v1/responses", Model: "m"}))
}

func TestResponsesConformance(t *testing.T) {
	providertest.TestProvider(t, func(t *testing.T, backend provider.Provider) provider.Provider {
		return responsesWith(t, providertest.ResponsesHandler(backend))
	})
}

func TestReasoningItemsGoBack(t *testing.T) {
	testkit.BothWays(t, "", func(t *testing.T, streamed bool) {
		script := providertest.NewScript(
			providertest.Reply{Reasoning: "Hmm.", Text: "Looking.", Calls: []provider.ToolCall{{ID: "a", Name: "f", Arguments: "{}"}}},
			providertest.Say("Same."), providertest.Say("Edited."), providertest.Say("Other."))
		model, req := responsesWith(t, providertest.ResponsesHandler(script)), hello()
		if streamed {
			req.OnDelta = func(provider.Delta) {}
		}
		req.Messages = append(req.Messages, testkit.Must(model.Generate(t.Context(), req)).Message, provider.Message{Role: provider.RoleTool, CallID: "a"})
		testkit.Contains(t, string(encoded(model, req, 0)), `"store":false`, `"id":"rs_`, `"id":"msg_`, `"id":"fc_`)
		testkit.Must(model.Generate(t.Context(), req))
		req.Messages[1].Text = "Look"
		testkit.Must(model.Generate(t.Context(), req))
		req.Messages[1].Text, model.owner = "Looking.", "another"
		testkit.Must(model.Generate(t.Context(), req))
		for i, want := range []string{"Hmm.", "", ""} {
			if got := script.Requests()[i+1].Messages[1].Reasoning; got != want {
				t.Errorf("request %d has the reasoning %q, want %q", i+2, got, want)
			}
		}
	})
}

const (
	hiItem    = `{"type":"message","id":"m","content":[{"type":"output_text","text":"Hi"}]}`
	hiDelta   = `{"type":"response.output_text.delta","delta":"Hi"}`
	completed = `{"type":"response.completed","response":{"status":"completed","output":[` + hiItem + `]}}`
)

func readResponses(body string) (*provider.Response, error) {
	model := testkit.Must(NewResponses(Config{BaseURL: "http://localhost", Model: "m"}))
	return model.receive(context.Background(), hello(), &http.Response{Body: io.NopCloser(strings.NewReader(body))})
}

var responsesBodies = map[string]struct {
	body, want string
	kind       error
}{
	"no deltas":           {body: testkit.Events(completed), want: "Hi"},
	"no final output":     {body: testkit.Events(`{"type":"response.output_item.done","item":`+hiItem+`}`, `{"type":"response.completed","response":{"status":"completed"}}`), want: "Hi"},
	"unknown things":      {body: testkit.Events(`{"type":"response.new","delta":[]}`, strings.Replace(completed, "[", `[{"type":"web_search_call","status":"in_progress"},`, 1)), want: "Hi"},
	"two messages":        {body: `{"status":"completed","output":[` + hiItem + `,` + hiItem + `]}`, want: "Hi\n\nHi"},
	"commentary":          {body: `{"status":"completed","output":[{"type":"message","phase":"commentary","content":[{"text":"Well."}]},` + hiItem + `]}`, want: "Hi"},
	"streamed commentary": {body: testkit.Events(`{"type":"response.output_item.added","item":{"phase":"commentary"}}`, `{"type":"response.output_text.delta","delta":"Well."}`, completed), want: "Hi"},
	"no last event":       {body: testkit.Events(hiDelta, "[DONE]"), kind: provider.ErrBadReply},
	"still queued":        {body: `{"status":"queued","output":[` + hiItem + `]}`, kind: provider.ErrBadReply},
	"half a call":         {body: `{"status":"completed","output":[{"type":"function_call","status":"incomplete","name":"f","arguments":"{}"}]}`, kind: provider.ErrBadReply},
	"cut in a call":       {body: `{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[{"type":"function_call","name":"f","arguments":"{}"}]}`, kind: provider.ErrCutOff},
	"error in a 200":      {body: `{"error":{"code":"context_length_exceeded","message":"Too long."}}`, kind: provider.ErrContextOverflow},
	"failed":              {body: testkit.Events(`{"type":"response.failed","response":{"status":"failed","error":null}}`), kind: provider.ErrUnavailable},
	"error after text":    {body: testkit.Events(hiDelta, `{"type":"error","code":"rate_limit_exceeded","message":"Slow."}`), kind: provider.ErrRateLimited, want: "Slow"},
	"blocked": {
		body: `{"status":"completed","content_filters":[{"blocked":true,"content_filter_results":{"hate":{"filtered":true}}}],"output":[` + hiItem + `]}`,
		kind: provider.ErrFiltered, want: "[hate]",
	},
}

func TestResponsesBodies(t *testing.T) {
	for name, c := range responsesBodies {
		resp, err := readResponses(c.body)
		if !errors.Is(err, c.kind) || err == nil && resp.Message.Text != c.want || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %+v, %v", name, resp, err)
		}
	}
}

func FuzzResponses(f *testing.F) {
	for _, c := range responsesBodies {
		f.Add(c.body)
	}
	f.Add(`{"status":"completed","output":[{"type":"reasoning","id":"r","encrypted_content":"x"},` + hiItem + `]}`)
	model := testkit.Must(NewResponses(Config{BaseURL: "http://localhost", Model: "m"}))
	f.Fuzz(func(t *testing.T, body string) {
		message := provider.Message{Role: provider.RoleAssistant, Text: "Hi", State: provider.State{Owner: model.owner, Data: body}}
		if resp, err := readResponses(body); err == nil {
			message = resp.Message
		}
		if err := model.encode(httpapi.NewBody(), &provider.Request{Messages: []provider.Message{message}}, 0); err != nil {
			t.Fatal(err)
		}
	})
}

func TestThrottlingInsideAStream(t *testing.T) {
	throttled := func(wait string) http.Handler {
		return testkit.Body(200, testkit.Events(`{"type":"response.failed","response":{"status":"failed","error":null}}`,
			`{"type":"error","error":{"code":"rate_limit_exceeded","message":"Please retry after `+wait+`."}}`))
	}
	if resp, err := responsesWith(t, testkit.InTurn(throttled("5ms"), testkit.Body(200, testkit.Events(completed)))).Generate(t.Context(), hello()); err != nil {
		t.Errorf("got %v, %v", resp, err)
	}
	for wait, want := range map[string]time.Duration{"5ms": 5 * time.Millisecond, "86400 seconds": 24 * time.Hour} {
		_, err := responsesWith(t, throttled(wait)).Generate(t.Context(), hello())
		if failed, ok := errors.AsType[*provider.Error](err); !ok || !failed.Is(provider.ErrRateLimited) || failed.RetryAfter != want {
			t.Errorf("%s: %v", wait, err)
		}
	}
}
