package openai

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	sdk "github.com/openai/openai-go/v3"
	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
)

// TestRecordings replays real traffic. It is well-formed, so openai-go's own reading is the oracle.
func TestRecordings(t *testing.T) {
	var files []string
	for _, folder := range []string{"llama-cpp", "azure-chat"} {
		files = append(files, testkit.Must(filepath.Glob(testkit.Shared(t, "data/recordings/"+folder+"/*.json")))...)
	}
	if len(files) < 16 {
		t.Fatalf("found %d recordings", len(files))
	}
	for _, file := range files {
		var recording struct{ Exchanges []struct{ Response string } }
		if err := json.Unmarshal(testkit.Must(os.ReadFile(file)), &recording); err != nil {
			t.Fatal(err)
		}
		for _, exchange := range recording.Exchanges {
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
	want := &provider.Response{Message: provider.Assistant(m.Content), Usage: provider.Usage{
		Input: int(u.PromptTokens), Output: int(u.CompletionTokens),
		Cached: int(u.PromptTokensDetails.CachedTokens), Reasoning: int(u.CompletionTokensDetails.ReasoningTokens),
	}}
	for _, call := range m.ToolCalls {
		want.Message.Calls = append(want.Message.Calls, provider.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return want
}

func TestRequestsFitTheSpecs(t *testing.T) {
	object := json.RawMessage(`{"type":"object","properties":{"a":{"type":"string"}}}`)
	full := provider.Request{
		System: "Be brief.", Tools: []provider.Tool{{Name: "f", Description: "Does f.", Schema: object}},
		OutputSchema: object, MaxOutputTokens: 100, OnDelta: func(provider.Delta) {},
		Sampling: provider.Sampling{Temperature: new(0.0), TopP: new(0.9), Seed: new(int64(7)), ReasoningEffort: "low"},
		Messages: []provider.Message{
			{Role: provider.RoleUser, Text: "Look \xff.", Images: []provider.Image{{URL: "https://example.com/a.png"}, {Data: []byte("GIF89a")}}},
			{Role: provider.RoleAssistant, Calls: []provider.ToolCall{{ID: "a", Name: "f", Arguments: "garbage"}}},
			{Role: provider.RoleTool, CallID: "a", Text: "No."},
			provider.Assistant("Sorry."), provider.User("Again."),
		},
	}
	requests := []provider.Request{{Messages: hello().Messages}}
	for _, choice := range []provider.ToolChoice{{}, {Mode: provider.ToolsNone}, {Mode: provider.ToolsRequired}, provider.Force("f")} {
		full.ToolChoice = choice
		requests = append(requests, full)
	}
	for file, name := range map[string]string{
		"openai-openapi.json": "CreateChatCompletionRequest", "azure-v1.json": "AzureCreateChatCompletionRequest",
		"azure-2025-03-01-preview.json": "createChatCompletionRequest",
	} {
		spec := requestSchema(t, testkit.Shared(t, "data/specs/"+file), name)
		fits := func(body []byte) error {
			var value any
			return cmp.Or(json.Unmarshal(body, &value), spec.Validate(value))
		}
		for _, req := range requests {
			body := testkit.Must(offline.encode(nil, &req))
			if err := fits(body); err != nil {
				t.Errorf("%s rejects %s: %#v", file, body, err)
			}
			if fits(bytes.ReplaceAll(body, []byte(`"role":"user"`), []byte(`"role":7`))) == nil {
				t.Errorf("%s accepts anything", file)
			}
		}
	}
}

func requestSchema(t *testing.T, file, name string) *jsonschema.Schema {
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft2019
	if err := compiler.AddResource("spec://spec.json", bytes.NewReader(testkit.Must(os.ReadFile(file)))); err != nil {
		t.Fatal(err)
	}
	spec, err := compiler.Compile("spec://spec.json#/components/schemas/" + name)
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return spec
}
