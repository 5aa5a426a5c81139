package openai

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

const (
	// Both are as llama.cpp build 9222 gives them for SmolLM3.
	lacksCalls  = `{"chat_template_caps":{"supports_tool_calls":false,"supports_tools":true}}`
	writtenCall = "\n<tool_call>\n{\"name\": \"f\", \"arguments\": {\"city\": \"Oslo\"}}\n</tool_call>"
)

// modelServer serves chat under root, and counts the requests for props.
func modelServer(t *testing.T, software, root string, props, chat http.Handler) (url string, asked *atomic.Int32) {
	asked = new(atomic.Int32)
	return testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Server", software); r.Method == http.MethodPost {
			chat.ServeHTTP(w, r)
			return
		}
		if asked.Add(1); r.URL.String() != root+"/props?model=m" {
			t.Errorf("asked for %s", r.URL)
		}
		props.ServeHTTP(w, r)
	})) + root, asked
}

func TestTemplateWithoutCalls(t *testing.T) {
	for _, place := range []struct{ root, version string }{{"", "/v1"}, {"", ""}, {"/llama", "/v1/"}, {"/llama", ""}} {
		testkit.BothWays(t, place.root+place.version, func(t *testing.T, streamed bool) {
			script := providertest.NewScript(providertest.Say(writtenCall), providertest.Say(writtenCall), providertest.Say("It is mild."))
			url, asked := modelServer(t, "llama.cpp", place.root, testkit.Body(200, lacksCalls), providertest.ChatHandler(script))
			chat := testkit.Must(NewChat(Config{BaseURL: url + place.version, Model: "m"}))
			req, shown := hello(), ""
			if streamed {
				req.OnDelta = func(d provider.Delta) { shown += d.Text }
			}
			reply := testkit.Must(chat.Generate(t.Context(), req)).Message
			if diff := cmp.Diff([]provider.ToolCall{{Name: "f", Arguments: `{"city": "Oslo"}`}}, reply.Calls); diff != "" || shown != "" {
				t.Fatalf("streamed %q, and the calls differ: %s", shown, diff)
			}

			reply.Calls[0].ID = "c1"
			req.Messages = append(req.Messages, reply, provider.Message{Role: provider.RoleTool, CallID: "c1", Text: "13 C"})
			testkit.Must(chat.Generate(t.Context(), req))
			sent := script.Requests()[2]
			if len(sent.Tools) > 0 || asked.Load() != 1 {
				t.Errorf("sent %d native tools, after asking %d times", len(sent.Tools), asked.Load())
			}
			testkit.Contains(t, sent.System, `"name": "get_time"`)
			testkit.Contains(t, sent.Messages[1].Text, strings.TrimSpace(writtenCall))
			testkit.Contains(t, sent.Messages[2].Text, "13 C")
		})
	}
}

func TestNativeToolsUnlessTheServerSaysOtherwise(t *testing.T) {
	for name, c := range map[string]struct {
		software string
		props    http.Handler
		asks     int32
	}{
		"another server":    {"uvicorn", testkit.Body(200, lacksCalls), 0},
		"a good template":   {"llama.cpp", testkit.Body(200, `{"chat_template_caps":{"supports_tool_calls":true}}`), 1},
		"a second template": {"llama.cpp", testkit.Body(200, `{"chat_template_tool_use":"x",`+lacksCalls[1:]), 1},
		"an old build":      {"llama.cpp", testkit.Body(200, `{"total_slots":1}`), 1},
		"a failure":         {"llama.cpp", testkit.Body(503, lacksCalls), 1},
		"a web page":        {"llama.cpp", testkit.Body(200, "<html>"), 1},
	} {
		url, asked := modelServer(t, c.software, "", c.props, testkit.Body(200, testkit.Plain(`"content":"<tool_call>{\"name\":\"f\",\"arguments\":{}}</tool_call>"`, "stop")))
		chat := testkit.Must(NewChat(Config{BaseURL: url + "/v1", Model: "m"}))
		if testkit.Must(chat.Generate(t.Context(), &provider.Request{Messages: hello().Messages})); asked.Load() > 0 {
			t.Errorf("%s: asked about a request without tools", name)
		}
		for range 2 {
			if calls := testkit.Must(chat.Generate(t.Context(), hello())).Message.Calls; len(calls) > 0 || asked.Load() != c.asks {
				t.Errorf("%s: got the calls %v, after asking %d times", name, calls, asked.Load())
			}
		}
	}
}

// A resumed run's first request has results, on which such a template may fail.
func TestTemplateThatRejectsResults(t *testing.T) {
	url, _ := modelServer(t, "llama.cpp", "", testkit.Body(200, lacksCalls), testkit.InTurn(
		testkit.Body(400, `{"error":{"message":"Conversation roles must alternate"}}`),
		providertest.ChatHandler(providertest.NewScript(providertest.Say("Done.")))))
	resp, err := testkit.Must(NewChat(Config{BaseURL: url + "/v1", Model: "m"})).Generate(t.Context(), &provider.Request{Messages: []provider.Message{
		provider.User("Go."),
		{Role: provider.RoleAssistant, Calls: []provider.ToolCall{{ID: "c1", Name: "f", Arguments: "{}"}}},
		{Role: provider.RoleTool, CallID: "c1", Text: "ok"},
	}})
	if err != nil || resp.Message.Text != "Done." {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func TestForcedChoiceWithPromptedTools(t *testing.T) {
	for _, c := range []struct {
		choice      provider.ToolChoice
		reply, call string
	}{
		{provider.Force("g"), `{"a":1}`, "g"},
		{provider.Force("f"), writtenCall, "f"},
		{provider.ToolChoice{Mode: provider.ToolsRequired}, writtenCall, "f"},
		{provider.Force("g"), writtenCall, ""},
		{provider.Force("g"), "I would rather not.", ""},
		{provider.ToolChoice{Mode: provider.ToolsRequired}, `{"a":1}`, ""},
	} {
		url := testkit.Serve(t, providertest.ResponsesHandler(providertest.NewScript(providertest.Say(c.reply))))
		req := hello()
		req.ToolChoice, req.OnDelta = c.choice, func(d provider.Delta) { t.Errorf("%+v: streamed %+v", c, d) }
		resp, err := testkit.Must(NewResponses(Config{BaseURL: url + "/v1", Model: "m", PromptedTools: true})).Generate(t.Context(), req)
		if c.call == "" && !errors.Is(err, provider.ErrBadReply) || c.call != "" && (err != nil || resp.Message.Calls[0].Name != c.call) {
			t.Errorf("%+v: got %+v, %v", c, resp, err)
		}
	}
}
