package openai

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

// picky rejects each request for which complaint gives an error, and records them all.
func picky(sent *[]string, complaint func(body string) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := testkit.Must(io.ReadAll(r.Body))
		*sent, r.Body = append(*sent, string(body)), io.NopCloser(bytes.NewReader(body))
		script := providertest.NewScript(providertest.Say("Hi."))
		switch said := complaint(string(body)); {
		case said != "":
			testkit.Body(400, `{"error":`+said+`}`)(w, r)
		case strings.HasSuffix(r.URL.Path, responsesPath):
			providertest.ResponsesHandler(script).ServeHTTP(w, r)
		default:
			providertest.ChatHandler(script).ServeHTTP(w, r)
		}
	}
}

func rejects(part, said string) func(string) string {
	return func(body string) string {
		if strings.Contains(body, part) {
			return said
		}
		return ""
	}
}

const (
	fixedTemperature = `{"message":"Unsupported value: 'temperature' does not support 0.5 with this model. Only the default (1) value is supported.","param":"temperature","code":"unsupported_value"}`
	toolsOrReasoning = `{"message":"Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.","param":"reasoning_effort","code":null}`
)

func TestAdaptsOnceAndSaysSo(t *testing.T) {
	for name, c := range map[string]struct {
		complaint            func(string) string
		responses, maxTokens bool
		noEffort             bool
		extra                int // rejections beyond the first
		keeps, warning       string
	}{
		"old version": {complaint: rejects("max_completion_tokens", `{"message":"Unrecognized request argument supplied: max_completion_tokens","param":null,"code":null}`), keeps: `"max_tokens":99`},
		"new model": {
			complaint: rejects(`"max_tokens"`, `{"message":"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.","param":"max_tokens","code":"unsupported_parameter"}`),
			maxTokens: true, keeps: `"max_completion_tokens":99`,
		},
		"stream options": {complaint: rejects("stream_options", `{"message":"Unknown parameter: 'stream_options'.","param":"stream_options"}`), keeps: `"stream":true`},
		"temperature":    {complaint: rejects("temperature", fixedTemperature), keeps: `"top_p"`, warning: "temperature was left out"},
		"top_p":          {complaint: rejects("top_p", `{"message":"Unsupported parameter: 'top_p' is not supported with this model."}`), responses: true, keeps: `"temperature"`, warning: "top_p"},
		"no reasoning":   {complaint: rejects("reasoning_effort", `{"message":"Unrecognized request argument supplied: reasoning_effort"}`), warning: `"high" was left out`},
		"no reasoning in Responses": {
			complaint: rejects(`"effort"`, `{"message":"Unsupported parameter: 'reasoning.effort' is not supported with this model.","param":"reasoning.effort"}`),
			responses: true, warning: `"high" was left out`,
		},
		"tools or reasoning":  {complaint: rejects(`"high"`, toolsOrReasoning), keeps: `"reasoning_effort":"none"`, warning: "use Responses"},
		"tools or any effort": {complaint: rejects("reasoning_effort", toolsOrReasoning), extra: 1, keeps: `"tools"`, warning: `"high" was left out`},
		"tools need none": {noEffort: true, keeps: `"reasoning_effort":"none"`, warning: "use Responses", complaint: func(body string) string {
			return map[bool]string{false: toolsOrReasoning}[strings.Contains(body, `"none"`)]
		}},
		"unverified":      {complaint: rejects("summary", `{"message":"Your organization must be verified.","param":"reasoning.summary","code":"unsupported_value"}`), responses: true, keeps: `"effort":"high"`},
		"encryption":      {complaint: rejects("encrypted", `{"message":"Encrypted content is not supported with this model.","param":"include"}`), responses: true},
		"dated Responses": {complaint: rejects("encrypted", `{"message":"Invalid value: 'reasoning.encrypted_content'.","param":"include[0]"}`), responses: true},
		"foreign reasoning": {
			complaint: rejects(`"rs_1"`, `{"message":"It could not be verified.","code":"invalid_encrypted_content"}`),
			responses: true, keeps: "Earlier", warning: "earlier reasoning",
		},
		"strict": {complaint: rejects(`"strict":true`, `{"message":"Invalid schema for response_format 'answer': too many parameters."}`), keeps: `"strict":false`, warning: "strict"},
		"schema": {complaint: rejects("json_schema", `{"message":"Invalid parameter: 'response_format' of type 'json_schema' is not supported with this model."}`), warning: "schema was left out"},
	} {
		t.Run(name, func(t *testing.T) {
			var sent []string
			cfg := Config{BaseURL: testkit.Serve(t, picky(&sent, c.complaint)), Model: "m", Dialect: Dialect{MaxTokens: c.maxTokens, StrictOutput: true}}
			model := provider.Provider(testkit.Must(NewChat(cfg)))
			req := hello()
			req.MaxOutputTokens, req.OnDelta, req.OutputSchema = 99, func(provider.Delta) {}, json.RawMessage(`{"type":"object","properties":{}}`)
			if req.Sampling = (provider.Sampling{Temperature: new(0.5), TopP: new(0.5)}); !c.noEffort {
				req.Sampling.ReasoningEffort = "high"
			}
			if c.responses {
				items := testkit.Must(NewResponses(cfg))
				earlier := provider.Assistant("Earlier")
				if model = items; name == "foreign reasoning" {
					earlier.State = provider.State{Owner: items.owner, Data: `[{"type":"reasoning","id":"rs_1","encrypted":"x"},{"type":"message","id":"m","end":7}]`}
				}
				req.Messages = append(req.Messages, earlier, provider.User("Again."))
			}
			for i := range 3 {
				if i > 0 && name == "foreign reasoning" { // it is said once
					c.warning = ""
				}
				resp, err := model.Generate(t.Context(), req)
				if err != nil {
					t.Fatal(err)
				}
				if said := strings.Join(resp.Warnings, "\n"); (said == "") != (c.warning == "") || !strings.Contains(said, c.warning) {
					t.Errorf("the warnings are %q", said)
				}
			}
			if testkit.Contains(t, sent[len(sent)-1], c.keeps); len(sent) != 4+c.extra {
				t.Errorf("%d requests were sent", len(sent))
			}
		})
	}
}

func TestLessonsHoldOnlyWhereTheyApply(t *testing.T) {
	var sent []string
	chat := chatWith(t, picky(&sent, func(body string) string {
		if strings.Contains(body, `"tools"`) {
			return rejects(`"high"`, toolsOrReasoning)(body)
		}
		return ""
	}))
	req := hello()
	req.Sampling.ReasoningEffort = "high"
	testkit.Must(chat.Generate(t.Context(), req))
	req.Tools = nil
	if resp := testkit.Must(chat.Generate(t.Context(), req)); resp.Warnings != nil || !strings.Contains(sent[2], `"high"`) {
		t.Errorf("without tools it sent %s", sent[2])
	}
}

func TestMistakesAreNotAdaptedAway(t *testing.T) {
	for said, requests := range map[string]int{
		`{"message":"Invalid 'temperature': decimal above maximum value.","param":"temperature","code":"decimal_above_max_value"}`:       1,
		`{"message":"Invalid value: 'hgih'. Supported values are: 'low' and 'high'.","param":"reasoning_effort","code":"invalid_value"}`: 1,
		`{"message":"max_tokens is too large: 99. This model supports at most 9.","param":"max_tokens"}`:                                 1,
		fixedTemperature: 2, // still rejected after the change
	} {
		var sent []string
		chat, req := chatWith(t, picky(&sent, rejects("", said))), hello()
		req.MaxOutputTokens, req.Sampling = 99, provider.Sampling{Temperature: new(5.0), ReasoningEffort: "hgih"}
		if _, err := chat.Generate(t.Context(), req); !errors.Is(err, provider.ErrRejected) || len(sent) != requests || chat.lessons.recall(req) != 0 {
			t.Errorf("%s: %v after %d requests", said, err, len(sent))
		}
	}
}

func TestLessonsDoNotSpread(t *testing.T) {
	var sent []string
	const invalid = `{"message":"Invalid schema for response_format 'answer': in ('properties','temperature'), it is not supported."}`
	complaint := rejects("odd", invalid)
	chat := chatWith(t, picky(&sent, func(body string) string { return complaint(body) }))
	req := hello()
	req.MaxOutputTokens, req.Sampling.Temperature, req.OutputSchema = 9, new(0.5), json.RawMessage(`{"title":"odd"}`)
	testkit.Must(chat.Generate(t.Context(), req))
	req.OutputSchema = json.RawMessage(`{"title":"fine"}`)
	for _, name := range []string{"max_completion_tokens", "max_tokens"} { // the deployment's model changes
		complaint = rejects(name, `{"message":"Unsupported parameter: '`+name+`'."}`)
		testkit.Must(chat.Generate(t.Context(), req))
		testkit.Contains(t, sent[len(sent)-1], "fine", "temperature")
	}
	if chat.lessons.recall(req) != 0 {
		t.Error("a change is still made")
	}
}
