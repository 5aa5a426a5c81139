package providertest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// The chat request is declared here apart from provider/openai, so that one mistake cannot hide in both.
type chatRequest struct {
	Model    string        `json:"model"`
	Messages []chatMessage `json:"messages"`
	Tools    []struct {
		Type     string `json:"type"`
		Function struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			Parameters  json.RawMessage `json:"parameters"`
			Strict      bool            `json:"strict"`
		} `json:"function"`
	} `json:"tools"`
	ToolChoice     json.RawMessage `json:"tool_choice"`
	ResponseFormat *struct {
		Type       string `json:"type"`
		JSONSchema struct {
			Name   string          `json:"name"`
			Strict bool            `json:"strict"`
			Schema json.RawMessage `json:"schema"`
		} `json:"json_schema"`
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

func decodeStrictly[T any](data []byte, into *T) error {
	if !utf8.Valid(data) || !json.Valid(data) {
		return errors.New("invalid JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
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
		req.Tools = append(req.Tools, provider.Tool{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
	}
	if f := c.ResponseFormat; f != nil {
		if f.Type != "json_schema" || !text.IsName(f.JSONSchema.Name, text.MaxToolName) {
			return nil, errors.New("response_format must be a named json_schema")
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
	req.ToolChoice, err = toolChoice(c.ToolChoice)
	return req, cmp.Or(err, checkRequest(req))
}

func toolChoice(raw json.RawMessage) (provider.ToolChoice, error) {
	modes := map[string]provider.ToolMode{"": provider.ToolsAuto, `"auto"`: provider.ToolsAuto, `"none"`: provider.ToolsNone, `"required"`: provider.ToolsRequired}
	if mode, ok := modes[string(raw)]; ok {
		return provider.ToolChoice{Mode: mode}, nil
	}
	var named chatCall
	if decodeStrictly(raw, &named) != nil || named.Type != "function" || named.Function.Name == "" {
		return provider.ToolChoice{}, errors.New("invalid tool_choice")
	}
	return provider.Force(named.Function.Name), nil
}

func (c chatMessage) message() (provider.Message, error) {
	m := provider.Message{Role: provider.Role(c.Role), Reasoning: c.Reasoning, CallID: c.ToolCallID}
	for _, call := range c.ToolCalls {
		f := call.Function
		if call.Type != "function" || !text.IsName(f.Name, text.MaxToolName) {
			return m, fmt.Errorf("invalid tool call type %q or name %q", call.Type, f.Name)
		}
		if !strings.HasPrefix(strings.TrimSpace(f.Arguments), "{") || !json.Valid([]byte(f.Arguments)) {
			return m, fmt.Errorf("tool call '%s' has arguments that are not a JSON object", f.Name)
		}
		m.Calls = append(m.Calls, provider.ToolCall{ID: call.ID, Name: f.Name, Arguments: f.Arguments})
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
		mediaType, encoded, inline := strings.Cut(strings.TrimPrefix(part.ImageURL.URL, "data:"), ";base64,")
		switch {
		case part.Type == "text":
			m.Text += part.Text
		case part.Type != "image_url" || m.Role != provider.RoleUser:
			return m, fmt.Errorf("invalid content part %q", part.Type)
		case inline:
			data, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil {
				return m, err
			}
			m.Images = append(m.Images, provider.Image{Data: data, MediaType: mediaType})
		default:
			m.Images = append(m.Images, provider.Image{URL: part.ImageURL.URL})
		}
	}
	return m, err
}
