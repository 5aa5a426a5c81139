package providertest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/reins/reins/provider"
)

type responsesRequest struct {
	Model        string `json:"model"`
	Instructions string `json:"instructions"`
	Input        []item `json:"input"`
	Tools        []struct {
		Type string `json:"type"`
		functionTool
	} `json:"tools"`
	ToolChoice json.RawMessage `json:"tool_choice"`
	Text       *struct {
		Format struct {
			Type string `json:"type"`
			outputFormat
		} `json:"format"`
	} `json:"text"`
	Reasoning struct {
		Effort  string `json:"effort"`
		Summary string `json:"summary"`
	} `json:"reasoning"`
	MaxOutputTokens int      `json:"max_output_tokens"`
	Temperature     *float64 `json:"temperature"`
	TopP            *float64 `json:"top_p"`
	Include         []string `json:"include"`
	Store           *bool    `json:"store"`
	Stream          bool     `json:"stream"`
}

// item is an element of a request's input or a response's output.
type item struct {
	Type      string          `json:"type"`
	ID        string          `json:"id,omitempty"`
	Status    string          `json:"status,omitempty"`
	Role      string          `json:"role,omitempty"`
	Phase     string          `json:"phase,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	Summary   []part          `json:"summary,omitzero"`
	Encrypted string          `json:"encrypted_content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    *string         `json:"output,omitempty"`
}

type part struct {
	Type        string            `json:"type"`
	Text        string            `json:"text,omitempty"`
	Refusal     string            `json:"refusal,omitempty"`
	ImageURL    string            `json:"image_url,omitempty"`
	Detail      string            `json:"detail,omitempty"`
	Annotations []json.RawMessage `json:"annotations,omitzero"`
	Logprobs    []json.RawMessage `json:"logprobs,omitzero"`
}

func (r *responsesRequest) request() (*provider.Request, error) {
	if r.Model == "" {
		return nil, errors.New("missing required field: model")
	}
	req := &provider.Request{
		System: r.Instructions, MaxOutputTokens: r.MaxOutputTokens,
		Sampling: provider.Sampling{Temperature: r.Temperature, TopP: r.TopP, ReasoningEffort: r.Reasoning.Effort},
	}
	for _, t := range r.Tools {
		if t.Type != "function" || t.Strict == nil || t.Parameters == nil {
			return nil, errors.New("a tool must be a function, with strict and parameters")
		}
		req.Tools = append(req.Tools, t.tool())
	}
	if r.Text != nil {
		if err := r.Text.Format.check(r.Text.Format.Type); err != nil {
			return nil, err
		}
		req.OutputSchema = r.Text.Format.Schema
	}
	for i, it := range r.Input {
		if it.Type == "reasoning" && (i+1 == len(r.Input) || r.Input[i+1].ID == "") {
			return nil, fmt.Errorf("item '%s' of type 'reasoning' was provided without its required following item", it.ID)
		}
		var err error
		if req.Messages, err = it.addTo(req.Messages); err != nil {
			return nil, fmt.Errorf("input[%d]: %w", i, err)
		}
	}
	var err error
	req.ToolChoice, err = toolChoice(r.ToolChoice, func(named struct{ Type, Name string }) (string, string) { return named.Type, named.Name })
	return req, cmp.Or(err, checkRequest(req))
}

func (it item) addTo(messages []provider.Message) ([]provider.Message, error) {
	if it.Type == "function_call_output" && it.Output != nil {
		return append(messages, provider.Message{Role: provider.RoleTool, CallID: it.CallID, Text: *it.Output}), nil
	}
	role := provider.Role(cmp.Or(it.Role, "assistant"))
	if role != provider.RoleAssistant || len(messages) == 0 || messages[len(messages)-1].Role != role {
		messages = append(messages, provider.Message{Role: role})
	}
	switch m := &messages[len(messages)-1]; it.Type {
	case "reasoning":
		reasoning, ok := decrypt(it.Encrypted)
		if m.Reasoning += reasoning; !ok || it.Summary == nil {
			return nil, fmt.Errorf("item with id '%s' not found; items are not persisted", it.ID)
		}
		return messages, nil
	case "function_call":
		call := provider.ToolCall{ID: it.CallID, Name: it.Name, Arguments: it.Arguments}
		m.Calls = append(m.Calls, call)
		return messages, checkPastCall(call)
	case "message":
		return messages, readParts(it.Content, m)
	default:
		return nil, fmt.Errorf("invalid item %q", it.Type)
	}
}

var partsOf = map[provider.Role][]string{provider.RoleUser: {"input_text", "input_image"}, provider.RoleAssistant: {"output_text"}}

func readParts(content json.RawMessage, m *provider.Message) error {
	var plain string
	if json.Unmarshal(content, &plain) == nil {
		m.Text += plain
		return nil
	}
	var parts []part
	if err := decodeStrictly(content, &parts); err != nil {
		return err
	}
	for _, p := range parts {
		if !slices.Contains(partsOf[m.Role], p.Type) {
			return fmt.Errorf("invalid content part %q for the role %q", p.Type, m.Role)
		}
		if m.Text += p.Text; p.Type == "input_image" {
			image, err := readImage(p.ImageURL)
			if m.Images = append(m.Images, image); err != nil {
				return err
			}
		}
	}
	return nil
}
