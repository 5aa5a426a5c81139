package otel

import (
	"context"
	"encoding/json"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/tools"
)

var errorTypes = []struct {
	err  error
	name string
}{
	{provider.ErrContextOverflow, "context_overflow"}, {provider.ErrFiltered, "filtered"}, {provider.ErrRefused, "refused"},
	{provider.ErrCutOff, "cut_off"}, {provider.ErrRateLimited, "rate_limited"}, {provider.ErrUnauthorized, "unauthorized"},
	{provider.ErrRetired, "retired"}, {provider.ErrUnavailable, "unavailable"}, {provider.ErrBadReply, "bad_reply"},
	{provider.ErrRejected, "rejected"}, {harness.ErrStepLimit, "step_limit"}, {harness.ErrTokenLimit, "token_limit"},
	{harness.ErrRepeating, "repeating"}, {harness.ErrInvalidAnswer, "invalid_answer"}, {memory.ErrBusy, "busy"},
	{context.Canceled, "cancelled"}, {context.DeadlineExceeded, "timeout"},
}

func errorType(err error) string {
	for _, known := range errorTypes {
		if errors.Is(err, known.err) {
			return known.name
		}
	}
	return "_OTHER"
}

// decision says who let a call through, or who stopped it.
func decision(status tools.Status, d *tools.Decision) string {
	switch {
	case d != nil && d.Allow:
		return "approved"
	case d != nil:
		return "denied"
	case status == tools.Refused, status == tools.Invalid:
		return "refused"
	default:
		return "allowed"
	}
}

func settings(req *provider.Request) (attrs []attribute.KeyValue) {
	s := req.Sampling
	if s.Temperature != nil {
		attrs = append(attrs, semconv.GenAIRequestTemperature(*s.Temperature))
	}
	if s.TopP != nil {
		attrs = append(attrs, semconv.GenAIRequestTopP(*s.TopP))
	}
	if s.Seed != nil {
		attrs = append(attrs, semconv.GenAIRequestSeedKey.Int64(*s.Seed))
	}
	if req.MaxOutputTokens > 0 {
		attrs = append(attrs, semconv.GenAIRequestMaxTokens(req.MaxOutputTokens))
	}
	if req.OutputSchema != nil {
		attrs = append(attrs, semconv.GenAIOutputTypeJSON)
	}
	if req.OnDelta != nil {
		attrs = append(attrs, semconv.GenAIRequestStream(true))
	}
	return attrs
}

func finishReason(reply provider.Message) string {
	if len(reply.Calls) > 0 {
		return "tool_call"
	}
	return "stop"
}

// message and part follow the conventions' JSON schemas. Images are left out.
type message struct {
	Role         provider.Role `json:"role"`
	Parts        []part        `json:"parts"`
	FinishReason string        `json:"finish_reason,omitempty"`
}

type part struct {
	Type      string  `json:"type"`
	Content   *string `json:"content,omitempty"`
	ID        string  `json:"id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Response  *string `json:"response,omitempty"`
}

func messageOf(m provider.Message) message {
	parts := []part{}
	if m.Reasoning != "" {
		parts = append(parts, part{Type: "reasoning", Content: &m.Reasoning})
	}
	if m.Role == provider.RoleTool {
		parts = append(parts, part{Type: "tool_call_response", ID: m.CallID, Response: &m.Text})
	} else if m.Text != "" {
		parts = append(parts, part{Type: "text", Content: &m.Text})
	}
	for _, call := range m.Calls {
		parts = append(parts, part{Type: "tool_call", ID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return message{Role: m.Role, Parts: parts}
}

func inputMessages(messages []provider.Message) attribute.KeyValue {
	list := make([]message, len(messages))
	for i, m := range messages {
		list[i] = messageOf(m)
	}
	return asJSON(semconv.GenAIInputMessagesKey, list)
}

func outputMessage(reply provider.Message) attribute.KeyValue {
	m := messageOf(reply)
	m.Role, m.FinishReason = provider.RoleAssistant, finishReason(reply)
	return asJSON(semconv.GenAIOutputMessagesKey, []message{m})
}

func instructions(system string) attribute.KeyValue {
	return asJSON(semconv.GenAISystemInstructionsKey, messageOf(provider.Message{Text: system}).Parts)
}

func asJSON[T message | part](key attribute.Key, list []T) attribute.KeyValue {
	encoded, _ := json.Marshal(list) // only strings
	return key.String(string(encoded))
}
