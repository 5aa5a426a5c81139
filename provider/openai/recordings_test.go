package openai

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	sdk "github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/responses"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
)

// TestRecordings replays real traffic. It is well-formed, so openai-go's own reading is the oracle.
func TestRecordings(t *testing.T) {
	recordings := testkit.Recordings(t, "llama-cpp", 6)
	maps.Copy(recordings, testkit.Recordings(t, "azure-chat", 10))
	for file, exchanges := range recordings {
		for _, exchange := range exchanges {
			got, err := chatWith(t, testkit.Body(200, exchange.Response)).Generate(t.Context(), hello())
			if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if (got.Message.Reasoning != "") != strings.Contains(exchange.Response, "reasoning_content") {
				t.Errorf("%s: the reasoning is %q", file, got.Message.Reasoning)
			}
			got.Message.Reasoning, got.Message.State = "", provider.State{}
			if diff := gocmp.Diff(readWithSDK(t, exchange.Response), got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", file, diff)
			}
		}
	}
}

func readWithSDK(t *testing.T, body string) *provider.Response {
	var all sdk.ChatCompletionAccumulator
	if strings.HasPrefix(body, "{") {
		if err := json.Unmarshal([]byte(body), &all.ChatCompletion); err != nil {
			t.Fatal(err)
		}
	}
	for line := range strings.Lines(body) {
		var chunk sdk.ChatCompletionChunk
		if data, ok := strings.CutPrefix(line, "data: {"); ok && json.Unmarshal([]byte("{"+data), &chunk) == nil {
			all.AddChunk(chunk)
		}
	}
	m, u := all.Choices[0].Message, all.Usage
	want := &provider.Response{Model: "m", Message: provider.Assistant(m.Content), Usage: provider.Usage{
		Input: int(u.PromptTokens), Output: int(u.CompletionTokens),
		Cached: int(u.PromptTokensDetails.CachedTokens), Reasoning: int(u.CompletionTokensDetails.ReasoningTokens),
	}}
	for _, call := range m.ToolCalls {
		want.Message.Calls = append(want.Message.Calls, provider.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return want
}

func TestResponsesRecordings(t *testing.T) {
	for file, exchanges := range testkit.Recordings(t, "azure-responses", 10) {
		for _, exchange := range exchanges {
			var streamed provider.Delta
			req := hello()
			req.OnDelta = func(d provider.Delta) {
				streamed.Text, streamed.Reasoning = streamed.Text+d.Text, streamed.Reasoning+d.Reasoning
			}
			got, err := responsesWith(t, testkit.Body(200, exchange.Response)).Generate(t.Context(), req)
			if err != nil {
				t.Fatalf("%s: %v", file, err)
			}
			if streamed != (provider.Delta{Text: got.Message.Text, Reasoning: got.Message.Reasoning}) {
				t.Errorf("%s: the deltas add up to %q", file, streamed)
			}
			if (got.Message.State.Data != "") != strings.Contains(exchange.Response, `"encrypted_content"`) {
				t.Errorf("%s: the state is %q", file, got.Message.State)
			}
			got.Message.State = provider.State{}
			if diff := gocmp.Diff(readResponseWithSDK(t, exchange.Response), got); diff != "" {
				t.Errorf("%s (-want +got):\n%s", file, diff)
			}
		}
	}
}

func readResponseWithSDK(t *testing.T, body string) *provider.Response {
	if !strings.HasPrefix(body, "{") {
		body = body[strings.LastIndex(body, "\ndata: ")+7:]
	} else {
		body = `{"response":` + body + `}`
	}
	var last responses.ResponseCompletedEvent
	if err := json.Unmarshal([]byte(body), &last); err != nil {
		t.Fatal(err)
	}
	u := last.Response.Usage
	want := &provider.Response{Model: "m", Message: provider.Assistant(last.Response.OutputText()), Usage: provider.Usage{
		Input: int(u.InputTokens), Output: int(u.OutputTokens),
		Cached: int(u.InputTokensDetails.CachedTokens), Reasoning: int(u.OutputTokensDetails.ReasoningTokens),
	}}
	var summaries []string
	for _, item := range last.Response.Output {
		if call := item.AsFunctionCall(); item.Type == "function_call" {
			want.Message.Calls = append(want.Message.Calls, provider.ToolCall{ID: call.CallID, Name: call.Name, Arguments: call.Arguments})
		}
		for _, summary := range item.Summary {
			summaries = append(summaries, summary.Text)
		}
	}
	want.Message.Reasoning = strings.Join(summaries, "\n\n")
	return want
}

func TestRequestsFitTheSpecs(t *testing.T) {
	object := json.RawMessage(`{"type":"object","properties":{"a":{"type":"string"}}}`)
	cfg := Config{BaseURL: "http://localhost", Model: "gpt-4o", Dialect: Dialect{StrictOutput: true}}
	chat, items := testkit.Must(NewChat(cfg)), testkit.Must(NewResponses(cfg))
	kept := provider.State{Owner: items.owner, Data: `[{"type":"reasoning","id":"rs","encrypted":"x"},{"type":"message","id":"msg","end":3},{"type":"function_call","id":"fc"}]`}
	full := provider.Request{
		System: "Be brief.", Tools: []provider.Tool{{Name: "f", Description: "Does f.", Schema: object}},
		OutputSchema: object, MaxOutputTokens: 100, OnDelta: func(provider.Delta) {},
		Sampling: provider.Sampling{Temperature: new(0.0), TopP: new(0.9), Seed: new(int64(7)), ReasoningEffort: "low"},
		Messages: []provider.Message{
			{Role: provider.RoleUser, Text: "Look \xff.", Images: []provider.Image{{URL: "https://example.com/a.png"}, {Data: []byte("GIF89a")}}},
			{Role: provider.RoleAssistant, Text: "So.", State: kept, Calls: []provider.ToolCall{{ID: "a", Name: "f", Arguments: "garbage"}}},
			{Role: provider.RoleTool, CallID: "a", Text: "No."},
			provider.Assistant("Sorry."), provider.User("Again."),
		},
	}
	requests := []provider.Request{{Messages: hello().Messages}}
	for _, choice := range []provider.ToolChoice{{}, {Mode: provider.ToolsNone}, {Mode: provider.ToolsRequired}, provider.Force("f")} {
		full.ToolChoice = choice
		requests = append(requests, full)
	}
	// The specs say oneOf of forms that overlap.
	anyOf := []string{`"oneOf"`, `"anyOf"`}
	for _, c := range []struct {
		protocol   protocol
		file, name string
		patches    []string
	}{
		{chat, "openai-openapi.json", "CreateChatCompletionRequest", nil},
		{chat, "azure-v1.json", "AzureCreateChatCompletionRequest", nil},
		{chat, "azure-2025-03-01-preview.json", "createChatCompletionRequest", nil},
		{chat, "azure-2024-10-21.yaml", "createChatCompletionRequest", []string{`"required":["type","name"]`, `"required":["name"]`}},
		{items, "openai-openapi.json", "CreateResponse", anyOf},
		{items, "azure-v1.json", "AzureCreateResponse", nil},
		// The recordings show calls accepted without an id.
		{items, "azure-2025-03-01-preview.json", "createResponse", append([]string{`"id","type","call_id"`, `"type","call_id"`}, anyOf...)},
	} {
		fits := testkit.Spec(t, c.file, c.name, c.patches...)
		var learnt change
		if c.name == "createResponse" { // this version has no encrypted reasoning, which one rejection teaches
			learnt = noEncryptedReasoning | noPastReasoning
		}
		for _, req := range requests {
			body := encoded(c.protocol, &req, learnt)
			if err := fits(body); err != nil {
				t.Errorf("%s rejects %s: %.1500s", c.file, body, fmt.Sprintf("%#v", err))
				break
			}
			if fits(bytes.ReplaceAll(body, []byte(`"model":"gpt-4o"`), []byte(`"temperature":"hot"`))) == nil && req.System == "" {
				t.Errorf("%s accepts anything", c.file)
			}
		}
	}
}
