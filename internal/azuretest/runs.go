package azuretest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/reins/reins/provider"
)

type run struct {
	ID         string            `json:"id"`
	ThreadID   string            `json:"thread_id"`
	Status     string            `json:"status"`
	Required   *required         `json:"required_action"`
	LastError  *wireError        `json:"last_error"`
	Incomplete *incomplete       `json:"incomplete_details"`
	Metadata   map[string]string `json:"metadata"`
	Usage      *usage            `json:"usage"`

	thread  *thread
	request provider.Request
	before  int // the length of the thread's history when the run began
	spent   provider.Usage
	stop    context.CancelFunc
	events  []string
	changed chan struct{}
}

type required struct {
	Type   string `json:"type"`
	Submit struct {
		Calls []function `json:"tool_calls"`
	} `json:"submit_tool_outputs"`
}

// function is a tool, a choice of one, or a call.
type function struct {
	ID       string `json:"id,omitempty"`
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
		Arguments   string          `json:"arguments,omitempty"`
	} `json:"function"`
}

type incomplete struct {
	Reason string `json:"reason"`
}

type usage struct {
	Input  int `json:"prompt_tokens"`
	Output int `json:"completion_tokens"`
}

func (r *run) active() bool {
	return slices.Contains([]string{"queued", "in_progress", "requires_action", "cancelling"}, r.Status)
}

func emit[T any](r *run, name string, value T) {
	data, _ := json.Marshal(value)
	r.events = append(r.events, fmt.Sprintf("event: %s\ndata: %s\n\n", name, data))
	close(r.changed)
	r.changed = make(chan struct{})
}

func (r *run) become(status string) {
	if r.Status = status; status != "requires_action" {
		r.Required = nil
	}
	if !r.active() {
		r.Usage = &usage{r.spent.Input, r.spent.Output}
		r.stop()
		if last := len(r.thread.history) - 1; last >= r.before && len(r.thread.history[last].Calls) > 0 {
			r.thread.history = r.thread.history[:last] // calls that were never answered
		}
	}
	emit(r, "thread.run."+status, r)
}

type runRequest struct {
	AssistantID  string            `json:"assistant_id"`
	Instructions string            `json:"instructions"`
	Messages     []newMessage      `json:"additional_messages"`
	Tools        []function        `json:"tools"`
	ToolChoice   json.RawMessage   `json:"tool_choice"`
	Temperature  *float64          `json:"temperature"`
	TopP         *float64          `json:"top_p"`
	MaxTokens    int               `json:"max_completion_tokens"`
	Metadata     map[string]string `json:"metadata"`
	Stream       bool              `json:"stream"`
}

func (b *runRequest) request() provider.Request {
	req := provider.Request{
		System: b.Instructions, MaxOutputTokens: b.MaxTokens,
		Sampling: provider.Sampling{Temperature: b.Temperature, TopP: b.TopP},
	}
	for _, t := range b.Tools {
		req.Tools = append(req.Tools, provider.Tool{Name: t.Function.Name, Description: t.Function.Description, Schema: t.Function.Parameters})
	}
	var forced function
	if json.Unmarshal(b.ToolChoice, &forced) == nil {
		req.ToolChoice = provider.Force(forced.Function.Name)
	} else {
		req.ToolChoice.Mode = map[string]provider.ToolMode{`"none"`: provider.ToolsNone, `"required"`: provider.ToolsRequired}[string(b.ToolChoice)]
	}
	return req
}

func (s *threads) start(req *http.Request, th *thread, _ *run) (answer, *refusal) {
	body, refused := decode[runRequest](req)
	var added []provider.Message
	for _, n := range body.Messages {
		m, unfit := n.read()
		added, refused = append(added, m), cmp.Or(refused, unfit)
	}
	switch active := th.activeRun(); {
	case refused != nil:
		return nil, refused
	case body.AssistantID != Assistant:
		return nil, &refusal{http.StatusNotFound, fmt.Sprintf("No assistant found with id '%s'.", body.AssistantID)}
	case active != nil:
		return nil, invalid("Thread %s already has an active run %s.", th.id, active.ID)
	case len(added) > 32:
		return nil, invalid("Invalid 'additional_messages': array too long.")
	}
	for _, m := range added {
		th.add(m)
	}
	r := &run{
		ID: "run_" + rand.Text(), ThreadID: th.id, Metadata: body.Metadata,
		thread: th, request: body.request(), before: len(th.history), changed: make(chan struct{}),
	}
	th.runs = append(th.runs, r)
	return s.step(r, body.Stream), nil
}

func (s *threads) submit(req *http.Request, th *thread, r *run) (answer, *refusal) {
	body, refused := decode[struct {
		Outputs []struct {
			CallID string `json:"tool_call_id"`
			Output *string
		} `json:"tool_outputs"`
		Stream bool
	}](req)
	if refused != nil {
		return nil, refused
	}
	if r.Status != "requires_action" {
		return nil, invalid("Runs in status %q do not accept tool outputs.", r.Status)
	}
	var want, got []string
	var results []provider.Message
	size := 0
	for _, call := range r.Required.Submit.Calls {
		want = append(want, call.ID)
	}
	for _, o := range body.Outputs {
		if o.Output == nil {
			return nil, invalid("An output must be a string.")
		}
		got, size = append(got, o.CallID), size+len(*o.Output)
		results = append(results, provider.Message{Role: provider.RoleTool, CallID: o.CallID, Text: *o.Output})
	}
	if !slices.Equal(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))) {
		return nil, invalid("Expected tool outputs for call_ids %v, got %v", want, got)
	}
	if size >= 512_000 {
		return nil, invalid("'tool_outputs' too large: the combined tool outputs must be less than 512kb.")
	}
	th.history, r.request.ToolChoice = append(th.history, results...), provider.ToolChoice{}
	return s.step(r, body.Stream), nil
}

func (s *threads) cancelRun(_ *http.Request, _ *thread, r *run) (answer, *refusal) {
	if !r.active() || r.Status == "cancelling" {
		return nil, invalid("Cannot cancel run with status '%s'.", r.Status)
	}
	r.become("cancelling")
	s.working.Go(func() {
		time.Sleep(30 * time.Millisecond)
		s.mu.Lock()
		defer s.mu.Unlock()
		r.become("cancelled")
	})
	return plain(r), nil
}

// step has the model write its next message, whether or not the client stays.
func (s *threads) step(r *run, stream bool) answer {
	ctx, stop := context.WithCancel(s.ctx)
	r.stop, r.events = stop, nil
	r.become("queued")
	queued := plain(r)
	r.become("in_progress")
	req, id := r.request, "msg_"+rand.Text()
	req.Messages = slices.Clone(r.thread.history)
	if stream {
		req.OnDelta = func(d provider.Delta) {
			s.mu.Lock()
			defer s.mu.Unlock()
			type delta struct {
				Content []part `json:"content"`
			}
			emit(r, "thread.message.delta", struct {
				ID    string `json:"id"`
				Delta delta  `json:"delta"`
			}{id, delta{textPart(d.Text)}})
		}
	}
	s.working.Go(func() {
		resp, err := s.backend.Generate(ctx, &req)
		s.mu.Lock()
		defer s.mu.Unlock()
		if r.Status == "in_progress" {
			r.become(r.record(id, resp, err))
		}
	})
	if !stream {
		return queued
	}
	return func(w http.ResponseWriter, req *http.Request) { s.stream(w, req, r) }
}

// record adds the model's reply to the thread, and returns the run's next status.
func (r *run) record(id string, resp *provider.Response, err error) string {
	failed, _ := errors.AsType[*provider.Error](err)
	write := func(m provider.Message, change func(*message)) {
		added := r.thread.add(m)
		added.ID, added.RunID = id, r.ID
		change(added)
		emit(r, "thread.message."+added.Status, added)
	}
	cut := func(reason string) func(*message) {
		return func(m *message) { m.Status, m.Incomplete = "incomplete", &incomplete{reason} }
	}
	switch {
	case err == nil:
		r.spent = r.spent.Add(resp.Usage)
		if m := (provider.Message{Role: provider.RoleAssistant, Text: resp.Message.Text, Calls: resp.Message.Calls}); m.Text != "" {
			write(m, func(*message) {})
		} else {
			r.thread.history = append(r.thread.history, m)
		}
		return r.require(resp.Message.Calls)
	case errors.Is(err, provider.ErrCutOff):
		write(provider.Assistant(failed.Partial), cut("max_tokens"))
		r.Incomplete = &incomplete{"max_completion_tokens"}
		return "incomplete"
	case errors.Is(err, provider.ErrFiltered):
		write(provider.Assistant(failed.Partial), cut("content_filter"))
	case errors.Is(err, provider.ErrRefused):
		write(provider.Assistant(failed.Message), func(m *message) { m.Content = []part{{Type: "refusal", Refusal: failed.Message}} })
	case !errors.Is(err, provider.ErrBadReply):
		r.LastError = lastError(cmp.Or(failed, &provider.Error{Message: err.Error()}))
		return "failed"
	}
	return "completed"
}

func (r *run) require(calls []provider.ToolCall) string {
	if len(calls) == 0 {
		return "completed"
	}
	r.Required = &required{Type: "submit_tool_outputs"}
	for _, call := range calls {
		f := function{ID: call.ID, Type: "function"}
		f.Function.Name, f.Function.Arguments = call.Name, call.Arguments
		r.Required.Submit.Calls = append(r.Required.Submit.Calls, f)
	}
	return "requires_action"
}

func lastError(failed *provider.Error) *wireError {
	switch o := failed.Overflow; {
	case failed.Is(provider.ErrRateLimited):
		return &wireError{"rate_limit_exceeded", fmt.Sprintf("Rate limit is exceeded. Try again in %.0f seconds.", failed.RetryAfter.Seconds())}
	case failed.Is(provider.ErrUnauthorized):
		return &wireError{"invalid_api_key", failed.Message}
	case failed.Is(provider.ErrContextOverflow):
		return &wireError{"server_error", fmt.Sprintf("This model's maximum context length is %d tokens (%d in the messages, %d in the completion).", o.Window, o.Input, o.Output)}
	default:
		return &wireError{"server_error", failed.Message}
	}
}

func (s *threads) stream(w http.ResponseWriter, req *http.Request, r *run) {
	w.Header().Set("Content-Type", "text/event-stream")
	for sent := 0; req.Context().Err() == nil; {
		s.mu.Lock()
		events, changed, resting := r.events[min(sent, len(r.events)):], r.changed, !r.active() || r.Status == "requires_action"
		s.mu.Unlock()
		for _, event := range events {
			_, _ = fmt.Fprint(w, event)
		}
		if sent += len(events); resting {
			_, _ = fmt.Fprint(w, "event: done\ndata: [DONE]\n\n")
			return
		}
		_ = http.NewResponseController(w).Flush()
		select {
		case <-changed:
		case <-req.Context().Done():
		}
	}
}
