package azure

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/internal/textcalls"
	"github.com/reins/reins/provider"
)

// The service's limits.
const (
	maxMessages    = 32      // in one request
	maxMessageText = 256_000 // characters, which bytes never undercount
	maxOutputs     = 500_000 // bytes of all outputs together; the limit is 512 KB
)

// settings are what a run fixes when it starts.
type settings struct {
	Instructions string     `json:"instructions,omitempty"`
	Tools        []wireTool `json:"tools,omitempty"`
	Temperature  *float64   `json:"temperature,omitempty"`
	TopP         *float64   `json:"top_p,omitempty"`
	MaxTokens    int        `json:"max_completion_tokens,omitempty"`
}

type runRequest struct {
	AssistantID string `json:"assistant_id"`
	settings
	ToolChoice json.RawMessage `json:"tool_choice,omitempty"`
	Messages   []newMessage    `json:"additional_messages,omitempty"`
	// Metadata has a tag by which the run is found if the answer to this request is lost.
	Metadata metadata `json:"metadata"`
	Stream   bool     `json:"stream,omitempty"`
}

type wireTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
	} `json:"function"`
}

func function(t provider.Tool) wireTool {
	w := wireTool{Type: "function"}
	w.Function.Name, w.Function.Description, w.Function.Parameters = t.Name, t.Description, t.Schema
	return w
}

func settingsOf(req *provider.Request) settings {
	s := settings{Instructions: req.System, Temperature: req.Sampling.Temperature, TopP: req.Sampling.TopP, MaxTokens: req.MaxOutputTokens}
	for _, t := range req.Tools {
		if len(t.Schema) == 0 {
			t.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		s.Tools = append(s.Tools, function(t))
	}
	return s
}

func newRunRequest(req *provider.Request) (*runRequest, error) {
	r := &runRequest{settings: settingsOf(req), Stream: req.OnDelta != nil}
	switch choice := req.ToolChoice; {
	case choice.Mode == provider.ToolsRequired && choice.Name != "":
		r.ToolChoice, _ = json.Marshal(function(provider.Tool{Name: choice.Name}))
	case choice.Mode == provider.ToolsRequired:
		r.ToolChoice = json.RawMessage(`"required"`)
	case choice.Mode == provider.ToolsNone:
		r.ToolChoice = json.RawMessage(`"none"`)
	}
	// A thread takes calls and results only from its own runs, so earlier ones are text.
	for _, m := range textcalls.History(req).Messages {
		if m.Role != provider.RoleUser && m.Role != provider.RoleAssistant {
			return nil, fmt.Errorf("azure: a message has the role %q, not user, assistant or tool", m.Role)
		}
		for len(m.Text) > maxMessageText {
			head := text.Head(m.Text, maxMessageText)
			r.Messages, m.Text = append(r.Messages, newMessage{m.Role, quote(head)}), m.Text[len(head):]
		}
		content, err := contentOf(m)
		if err != nil {
			return nil, fmt.Errorf("azure: %w", err)
		}
		r.Messages = append(r.Messages, newMessage{m.Role, content})
	}
	return r, nil
}

var errNoMessages = errors.New("azure: the request has no messages")

type newMessage struct {
	Role    provider.Role   `json:"role"`
	Content json.RawMessage `json:"content"`
}

func contentOf(m provider.Message) (json.RawMessage, error) {
	if len(m.Images) == 0 {
		return quote(m.Text), nil
	}
	var parts []json.RawMessage
	if m.Text != "" {
		parts = append(parts, fmt.Appendf(nil, `{"type":"text","text":%s}`, quote(m.Text)))
	}
	for _, image := range m.Images {
		if err := image.Validate(); err != nil {
			return nil, err
		}
		parts = append(parts, fmt.Appendf(nil, `{"type":"image_url","image_url":{"url":%s}}`, quote(image.AsURL())))
	}
	return json.Marshal(parts)
}

func quote(s string) json.RawMessage {
	quoted, _ := json.Marshal(s)
	return quoted
}

type submission struct {
	Outputs []toolOutput `json:"tool_outputs"`
	Stream  bool         `json:"stream,omitempty"`
}

type toolOutput struct {
	CallID string `json:"tool_call_id"`
	Output string `json:"output"`
}

// newSubmission pairs each call with its one result, and cuts the longest results until all fit.
func newSubmission(calls []provider.ToolCall, results []provider.Message) (*submission, error) {
	texts := make(map[string]string, len(results))
	for _, result := range results {
		texts[result.CallID] = result.Text
	}
	if len(texts) != len(results) || len(results) != len(calls) {
		return nil, fmt.Errorf("azure: the run has %d calls, and each needs exactly one result", len(calls))
	}
	s := &submission{Outputs: make([]toolOutput, len(calls))}
	bySize := make([]*toolOutput, len(calls))
	for i, call := range calls {
		output, ok := texts[call.ID]
		if !ok {
			return nil, fmt.Errorf("azure: the call %q has no result", call.ID)
		}
		s.Outputs[i], bySize[i] = toolOutput{call.ID, strings.ToValidUTF8(output, "\uFFFD")}, &s.Outputs[i]
	}
	slices.SortFunc(bySize, func(a, b *toolOutput) int { return cmp.Compare(len(a.Output), len(b.Output)) })
	left := maxOutputs
	for i, o := range bySize {
		const note = 100 // what text.Cap adds
		if share := left / (len(bySize) - i); len(o.Output) > share {
			o.Output = text.Cap(o.Output, max(share-note, 0))
		}
		left -= len(o.Output)
	}
	return s, nil
}
