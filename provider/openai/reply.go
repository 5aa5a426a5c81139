package openai

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	json "github.com/goccy/go-json"

	"github.com/reins/reins/internal/sse"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

const (
	maxReply  = 32 << 20  // a plain reply, one event, or all that a stream's events carry
	maxStream = 128 << 20 // a stream with its framing; 128,000 tokens from Azure are about 45 MiB
)

// reply assembles the answer to one request. A plain reply is a stream of one chunk.
type reply struct {
	chat *Chat
	req  *provider.Request

	chunk                    chunk // reused
	text, reasoning, refusal strings.Builder
	reasoningField           string
	calls                    callAssembler
	usage                    provider.Usage
	size                     int

	promisedCalls bool
	ended         bool            // a finish reason came
	stopped       *provider.Error // the finish reason, if it was not a success
}

// read takes the body for what it is: servers answer a stream request with plain JSON, and the reverse.
func (r *reply) read(ctx context.Context, body io.ReadCloser) error {
	source := bufio.NewReaderSize(http.MaxBytesReader(nil, body, maxStream), 256)
	first, _, err := source.ReadRune()
	for err == nil && strings.ContainsRune("\uFEFF \t\r\n", first) {
		first, _, err = source.ReadRune()
	}
	if err != nil {
		return fmt.Errorf("the body is empty: %w", err)
	}
	_ = source.UnreadRune()
	switch first {
	case '{':
		return r.readPlain(source)
	case '<':
		return &provider.Error{Kind: provider.ErrBadReply, Message: "the server sent a web page", Advice: "check the base URL, which usually ends in /v1"}
	default:
		return r.readStream(ctx, source)
	}
}

func (r *reply) readPlain(source io.Reader) error {
	data, err := io.ReadAll(io.LimitReader(source, maxReply+1))
	if len(data) > maxReply {
		return errTooLong
	}
	if err != nil {
		return err
	}
	if err := r.add(data, true); err != nil {
		return err
	}
	if len(r.chunk.Choices) == 0 {
		return fmt.Errorf("it has no choices: %s", r.chat.api.Quote(string(data)))
	}
	return nil
}

var errTooLong = fmt.Errorf("it is over the limit of %d MiB", maxReply>>20)

func (r *reply) readStream(ctx context.Context, source io.Reader) error {
	for event, err := range sse.Events(source, maxReply) {
		switch {
		case err != nil:
			return err
		case ctx.Err() != nil: // what is already buffered would not notice
			return ctx.Err()
		case event.Type == "error":
			return r.chat.api.Failure(0, event.Data)
		case event.Type == "ping":
		case bytes.Equal(event.Data, []byte("[DONE]")):
			return nil
		default:
			// Reading goes on past the finish reason, because Azure's filter can block a reply after it.
			if err := r.add(event.Data, false); err != nil {
				return err
			}
		}
	}
	if !r.ended {
		return errors.New("the stream ended with neither a finish reason nor [DONE]")
	}
	return nil
}

func (r *reply) add(data []byte, plain bool) error {
	clear(r.chunk.Choices)
	r.chunk = chunk{Choices: r.chunk.Choices[:0]}
	if err := json.Unmarshal(data, &r.chunk); err != nil {
		return fmt.Errorf("%s, in: %s", r.chat.api.Quote(err.Error()), text.Excerpt(r.chat.api.Quote(string(data)), 200))
	}
	if r.chunk.isError() {
		return r.chat.api.Failure(0, data)
	}
	if u := r.chunk.Usage; u != nil && u.Input+u.Output > 0 { // a running total, never a part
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
	if m := choice.Message; m != nil && (plain || r.size == 0 && choice.Delta.empty()) {
		return r.addMessage(m, true)
	}
	return r.addMessage(&choice.Delta, plain)
}

func (r *reply) addMessage(m *wireMessage, wholeCalls bool) error {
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
	if r.size > maxReply {
		return errTooLong
	}
	r.refusal.WriteString(m.Refusal)
	r.deliver(provider.Delta{Reasoning: reasoning})
	r.deliver(provider.Delta{Text: string(m.Content)})
	return nil
}

func (r *reply) deliver(d provider.Delta) {
	if d.Text == "" && d.Reasoning == "" {
		return
	}
	r.text.WriteString(d.Text)
	r.reasoning.WriteString(d.Reasoning)
	if r.req.OnDelta != nil {
		r.req.OnDelta(d)
	}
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
func (r *reply) finish(reason string, data []byte) {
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
		r.stopped = &provider.Error{Kind: provider.ErrBadReply, Message: "the finish reason is " + r.chat.api.Quote(reason)}
	}
}

// response returns what was read, if it is a whole reply.
func (r *reply) response() (*provider.Response, error) {
	m := provider.Message{Role: provider.RoleAssistant, Text: r.text.String(), Reasoning: r.reasoning.String(), Calls: r.calls.list()}
	switch {
	case r.refusal.Len() > 0:
		return nil, r.withPartial(&provider.Error{Kind: provider.ErrRefused, Message: r.chat.api.Quote(r.refusal.String())})
	case r.stopped != nil:
		return nil, r.withPartial(r.stopped)
	case len(m.Calls) == 0 && r.promisedCalls && !strings.ContainsAny(m.Text, "{<"): // not even written as text
		return nil, r.withPartial(&provider.Error{Kind: provider.ErrBadReply, Message: "it ends for tool calls but has none"})
	case len(m.Calls) == 0 && text.Trim(m.Text) == "":
		return nil, r.withPartial(&provider.Error{Kind: provider.ErrBadReply, Message: "it has neither text nor calls"})
	}
	if r.reasoningField != "" && len(m.Calls) > 0 {
		m.State = provider.State{Owner: r.chat.stateOwner(), Data: r.reasoningField}
	}
	return &provider.Response{Message: m, Usage: r.usage}, nil
}

// broken describes a reply that could not be read to its end.
func (r *reply) broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = fmt.Errorf("the stream is over the limit of %d MiB", maxStream>>20)
	}
	failed, ok := errors.AsType[*provider.Error](err)
	if !ok {
		failed = &provider.Error{Kind: provider.ErrBadReply, Cause: err}
	}
	return r.withPartial(cmp.Or(r.stopped, failed))
}

func (r *reply) withPartial(failed *provider.Error) error {
	if failed.Usage = r.usage; !failed.Is(provider.ErrFiltered) {
		failed.Partial = r.text.String()
	}
	return failed
}
