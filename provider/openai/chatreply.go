package openai

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	json "github.com/goccy/go-json"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/sse"
	"github.com/reins/reins/provider"
)

// chatReply assembles the answer to one request. A plain reply is a stream of one chunk.
type chatReply struct {
	draft
	chunk          chunk     // reused
	choices        [1]choice // its room, which the decoder outgrows if it must
	reasoningField string
	calls          callAssembler
	size           int

	promisedCalls bool
	ended         bool // the reply was plain, or a finish reason or [DONE] came
}

func (c *Chat) receive(ctx context.Context, req *provider.Request, raw *http.Response) (*provider.Response, error) {
	r := chatReply{draft: draft{api: c.api, req: req}}
	if err := r.read(ctx, raw, &r); err != nil {
		return nil, err
	}
	calls := r.calls.list()
	if !r.ended {
		r.fail("the stream ended with neither a finish reason nor [DONE]")
	}
	if len(calls) == 0 && r.promisedCalls && !strings.ContainsAny(r.text.String(), "{<") { // not even written as text
		r.fail("it ends for tool calls but has none")
	}
	resp, err := r.response(calls)
	if err == nil && r.reasoningField != "" && len(calls) > 0 {
		resp.Message.State = provider.State{Owner: c.owner, Data: r.reasoningField}
	}
	return resp, err
}

func (r *chatReply) Whole(data []byte) error {
	r.ended = true
	if err := r.add(data, true); err != nil || len(r.chunk.Choices) > 0 {
		return err
	}
	return fmt.Errorf("it has no choices: %s", r.api.Quote(string(data)))
}

func (r *chatReply) Event(event sse.Event) (last bool, err error) {
	switch {
	case event.Type == "error":
		return true, r.api.Failure(0, event.Data)
	case event.Type == "ping":
		return false, nil
	case bytes.Equal(event.Data, []byte("[DONE]")):
		r.ended = true
		return true, nil
	default:
		// Reading goes on past the finish reason, because Azure's filter can block a reply after it.
		return false, r.add(event.Data, false)
	}
}

func (r *chatReply) add(data []byte, plain bool) error {
	r.choices[0], r.chunk = choice{}, chunk{Choices: r.choices[:0]}
	if err := httpapi.Decode(r.api, data, &r.chunk); err != nil {
		return err
	}
	if r.chunk.isError() {
		return r.api.Failure(0, data)
	}
	if u := &r.chunk.Usage; u.Input+u.Output > 0 { // a running total, never a part
		r.usage = provider.Usage{Input: u.Input, Output: u.Output, Cached: u.InputDetails.Cached, Reasoning: u.OutputDetails.Reasoning}
	}
	if len(r.chunk.Choices) == 0 {
		return nil
	}
	choice := &r.chunk.Choices[0]
	if choice.FinishReason != "" {
		r.finish(choice.FinishReason, data)
	}
	// Foundry Local's .NET servers fill in both message and delta, so only one is read.
	if m := &choice.Message; !m.empty() && (plain || r.size == 0 && choice.Delta.empty()) {
		return r.addMessage(m, true)
	}
	return r.addMessage(&choice.Delta, plain)
}

func (r *chatReply) addMessage(m *wireMessage, wholeCalls bool) error {
	reasoning := cmp.Or(m.ReasoningContent, m.Reasoning)
	if m.ReasoningContent != "" {
		r.reasoningField = "reasoning_content"
	} else if m.Reasoning != "" {
		r.reasoningField = "reasoning"
	}
	r.size += len(reasoning) + len(m.Content) + len(m.Refusal)
	for _, call := range m.ToolCalls {
		r.size += len(call.ID) + len(call.Function.Name) + len(call.Function.Arguments)
		if err := r.calls.add(call, wholeCalls, r.req.Tools); err != nil {
			return err
		}
	}
	if r.size > httpapi.MaxReply {
		return httpapi.ErrTooLong
	}
	r.refusal.WriteString(m.Refusal)
	r.deliver(provider.Delta{Reasoning: reasoning})
	r.deliver(provider.Delta{Text: string(m.Content)})
	return nil
}

// finishReasons maps a reason to its kind of error, or to nil for a whole reply.
// One that is not listed, such as vLLM's "abort", is not trusted.
var finishReasons = map[string]error{
	"stop": nil, "tool_calls": nil, "function_call": nil, "tool_call": nil, "tool_use": nil,
	"eos": nil, "eos_token": nil, "end_turn": nil, "stop_sequence": nil, "complete": nil,
	"length": provider.ErrCutOff, "max_tokens": provider.ErrCutOff, "model_length": provider.ErrCutOff,
	"content_filter": provider.ErrFiltered, "refusal": provider.ErrRefused,
}

// finish notes a finish reason. A later success never wipes a failure.
func (r *chatReply) finish(reason string, data []byte) {
	r.ended, r.promisedCalls = true, r.promisedCalls || reason == "tool_calls"
	kind, known := finishReasons[strings.ToLower(reason)]
	switch {
	case errors.Is(kind, provider.ErrFiltered):
		r.stopped = &provider.Error{Kind: kind}
		var filtered filterResults
		if json.Unmarshal(data, &filtered) == nil && len(filtered.Choices) > 0 {
			r.stopped.Categories = filtered.Choices[0].Results.Blocked()
		}
	case r.stopped != nil:
	case kind != nil:
		r.stopped = &provider.Error{Kind: kind}
	case !known:
		r.fail("the finish reason is " + r.api.Quote(reason))
	}
}
