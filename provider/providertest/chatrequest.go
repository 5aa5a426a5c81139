package providertest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/reins/reins/provider"
)

// The chat request is declared here apart from provider/openai, so that one mistake cannot hide in both.
type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Tools    []struct {
		Type     string       `json:"type"`
		Function functionTool `json:"function"`
	} `json:"tools"`
	ToolChoice     json.RawMessage `json:"tool_choice"`
	ResponseFormat *struct {
		Type       string       `json:"type"`
		JSONSchema outputFormat `json:"json_schema"`
	} `json:"response_format"`
	MaxCompletionTokens int      `json:"max_completion_tokens"`
	MaxTokens           int      `json:"max_tokens"`
	Temperature         *float64 `json:"temperature"`
	TopP                *float64 `json:"top_p"`
	Seed                *int64   `json:"seed"`
	ReasoningEffort     string   `json:"reasoning_effort"`
	Stream              bool     `json:"stream"`
	StreamOptions       *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
}

type chatMessage struct {
	Role       string          `json:"role,omitempty"`
	Content    json.RawMessage `json:"content,omitempty"`
	Reasoning  string          `json:"reasoning_content,omitempty"`
	Refusal    string          `json:"refusal,omitempty"`
	ToolCalls  []chatCall      `json:"tool_calls,omitempty"`
	ToolCallID string          `json:"tool_call_id,omitempty"`
}

type chatCall struct {
	Index    *int         `json:"index,omitempty"`
	ID       string       `json:"id,omitempty"`
	Type     string       `json:"type,omitempty"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments"`
}

type functionTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	Strict      *bool           `json:"strict"`
}

func (f functionTool) tool() provider.Tool {
	return provider.Tool{Name: f.Name, Description: f.Description, Schema: f.Parameters}
}

func (c *chatRequest) request() (*provider.Request, error) {
	switch {
	case c.Model == "":
		return nil, errors.New("missing required field: model")
	case c.Tools != nil && len(c.Tools) == 0, len(c.Tools) > 128:
		return nil, errors.New("tools must have 1 to 128 items")
	case c.ToolChoice != nil && c.Tools == nil:
		return nil, errors.New("tool_choice is only allowed with tools")
	case c.StreamOptions != nil && !c.Stream:
		return nil, errors.New("stream_options is only allowed with stream")
	}
	req := &provider.Request{
		MaxOutputTokens: cmp.Or(c.MaxCompletionTokens, c.MaxTokens),
		Sampling:        provider.Sampling{Temperature: c.Temperature, TopP: c.TopP, Seed: c.Seed, ReasoningEffort: c.ReasoningEffort},
	}
	for _, t := range c.Tools {
		if t.Type != "function" {
			return nil, fmt.Errorf("invalid tool type %q", t.Type)
		}
		req.Tools = append(req.Tools, t.Function.tool())
	}
	if f := c.ResponseFormat; f != nil {
		if err := f.JSONSchema.check(f.Type); err != nil {
			return nil, err
		}
		req.OutputSchema = f.JSONSchema.Schema
	}
	for i, wire := range c.Messages {
		m, err := wire.message()
		switch {
		case err != nil:
			return nil, fmt.Errorf("messages[%d]: %w", i, err)
		case i == 0 && m.Role == "system":
			req.System = m.Text
		default:
			req.Messages = append(req.Messages, m)
		}
	}
	var err error
	req.ToolChoice, err = toolChoice(c.ToolChoice, func(named chatCall) (string, string) { return named.Type, named.Function.Name })
	return req, cmp.Or(err, checkRequest(req))
}

// toolChoice reads a mode, or a Forced from which read takes the type and the name.
func toolChoice[Forced any](raw json.RawMessage, read func(Forced) (kind, name string)) (provider.ToolChoice, error) {
	modes := map[string]provider.ToolMode{"": provider.ToolsAuto, `"auto"`: provider.ToolsAuto, `"none"`: provider.ToolsNone, `"required"`: provider.ToolsRequired}
	if mode, ok := modes[string(raw)]; ok {
		return provider.ToolChoice{Mode: mode}, nil
	}
	var forced Forced
	err := decodeStrictly(raw, &forced)
	kind, name := read(forced)
	if err != nil || kind != "function" || name == "" {
		return provider.ToolChoice{}, errors.New("invalid tool_choice")
	}
	return provider.Force(name), nil
}

func (c chatMessage) message() (provider.Message, error) {
	m := provider.Message{Role: provider.Role(c.Role), Reasoning: c.Reasoning, CallID: c.ToolCallID}
	for _, call := range c.ToolCalls {
		past := provider.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments}
		if call.Type != "function" {
			return m, fmt.Errorf("invalid tool call type %q", call.Type)
		}
		if err := checkPastCall(past); err != nil {
			return m, err
		}
		m.Calls = append(m.Calls, past)
	}
	if c.Content == nil && len(m.Calls) > 0 || json.Unmarshal(c.Content, &m.Text) == nil {
		return m, nil
	}
	var parts []struct {
		Type     string               `json:"type"`
		Text     string               `json:"text"`
		ImageURL struct{ URL string } `json:"image_url"`
	}
	err := decodeStrictly(c.Content, &parts)
	for _, part := range parts {
		switch {
		case part.Type == "text":
			m.Text += part.Text
		case part.Type != "image_url" || m.Role != provider.RoleUser:
			return m, fmt.Errorf("invalid content part %q", part.Type)
		default:
			image, err := readImage(part.ImageURL.URL)
			if m.Images = append(m.Images, image); err != nil {
				return m, err
			}
		}
	}
	return m, err
}
