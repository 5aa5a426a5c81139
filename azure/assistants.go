package azure

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/provider"
)

// Assistants is a [provider.Provider] on threads and runs. Where the API is
// retired it gives [provider.ErrRetired]; replace [NewAssistants] with [NewResponses].
//
// The transcript, and not the thread, is the conversation. Each reply notes its
// thread and run, which the next request goes on with. If they no longer match
// the transcript, as after an expired run, a new thread is started from it.
// Threads are not deleted.
//
// A request's system prompt and tools, if it has any, replace the assistant's own.
// A run reports
// its usage only at its end, and MaxOutputTokens limits the whole run.
type Assistants struct{ threads *Threads }

// NewAssistants checks cfg and returns its provider. It sends nothing.
func NewAssistants(cfg Config) (*Assistants, error) {
	threads, err := NewThreads(cfg)
	if err != nil {
		return nil, err
	}
	if threads.assistantID == "" {
		return nil, missing("AssistantID", "ASSISTANT_ID")
	}
	return &Assistants{threads}, nil
}

// Generate asks the assistant for its next message. If ctx ends meanwhile, the run is cancelled.
func (a *Assistants) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	if req == nil || len(req.Messages) == 0 {
		return nil, errNoMessages
	}
	t := a.threads
	f := &follower{threads: t}
	if req.OnDelta != nil {
		f.onDelta = func(d provider.Delta) {
			if ctx.Err() == nil { // the stream outlives ctx for a moment
				req.OnDelta(d)
			}
		}
	}
	last, since := lastPlace(req.Messages)
	var err error
	switch {
	case last == nil:
	case len(last.Calls) > 0:
		err = a.answer(ctx, f, req, last, since)
	default:
		err = a.ask(ctx, f, req, last, since)
	}
	if f.run == nil && (err == nil || threadIsOfNoUse(err)) {
		if f.threadID, err = t.Create(ctx); err == nil {
			err = f.startWith(ctx, req, req.Messages)
		}
	}
	for retries := 0; ; retries++ {
		if err := t.abandonIfDone(ctx, f.run, err); err != nil {
			return nil, err
		}
		resp, failed := a.finish(ctx, f, req, last)
		// A new run that was throttled before it wrote anything leaves the thread fit for another.
		unwritten := f.run.Status == Failed && len(f.messages) == 0 && f.streamed.Len() == 0 && (last == nil || last.Run != f.run.ID)
		if !unwritten || !errors.Is(failed, provider.ErrRateLimited) || !httpapi.Backoff(ctx, retries, failed) {
			return resp, failed
		}
		f = &follower{threads: t, threadID: f.threadID, onDelta: f.onDelta}
		err = f.startWith(ctx, req, nil)
	}
}

var errMovedOn = errors.New("azure: the thread has messages that the transcript lacks")

func threadIsOfNoUse(err error) bool {
	failed, ok := errors.AsType[*provider.Error](err)
	return errors.Is(err, errMovedOn) || ok && (failed.Status == http.StatusNotFound || isLocked(failed) || strings.Contains(failed.Message, "tool outputs"))
}

// answer gives the waiting run its results. It leaves f without a run if that run cannot go on.
func (a *Assistants) answer(ctx context.Context, f *follower, req *provider.Request, last *place, since []provider.Message) error {
	waiting := &Run{ID: last.Run, ThreadID: last.Thread, Status: RequiresAction}
	made := req.Messages[len(req.Messages)-len(since)-1].Calls
	var results []provider.Message
	for i, id := range last.Calls { // a transcript may have given the calls other ids
		waiting.Calls = append(waiting.Calls, provider.ToolCall{ID: id})
		if at := slices.IndexFunc(since, func(m provider.Message) bool { return m.CallID == made[i].ID }); at >= 0 {
			results = append(results, provider.Message{CallID: id, Text: since[at].Text})
		}
	}
	if now, err := a.threads.refresh(ctx, waiting); err != nil || !now.waitsFor(waiting) { // it expired, or a fork has gone on with it
		return err
	}
	if len(results) != len(since) || len(results) != len(made) || last.Settings != digestSettings(req) || req.ToolChoice.Mode != provider.ToolsAuto {
		_ = a.threads.abandon(ctx, waiting, nil) // nothing will use its thread again
		return nil
	}
	f.threadID = last.Thread
	err := f.submit(ctx, waiting, results)
	if f.run == nil && ctx.Err() != nil {
		f.run = waiting // to be cancelled
	}
	return err
}

// ask starts another run on the thread, unless someone else has added to it.
func (a *Assistants) ask(ctx context.Context, f *follower, req *provider.Request, last *place, since []provider.Message) error {
	thread, err := route(last.Thread)
	if err != nil || len(since) == 0 {
		return nil
	}
	f.check = func() error {
		var newest page[wireMessage]
		_, err := get(ctx, a.threads, thread+"/messages", url.Values{"limit": {"1"}, "order": {"desc"}}, &newest)
		if err == nil && (len(newest.Data) == 0 || newest.Data[0].ID != last.Message) {
			return errMovedOn
		}
		return err
	}
	defer func() { f.check = nil }()
	f.threadID = last.Thread
	return f.startWith(ctx, req, since)
}

func (f *follower) startWith(ctx context.Context, req *provider.Request, messages []provider.Message) error {
	added := *req
	added.Messages = messages
	body, err := newRunRequest(&added)
	if err != nil {
		return err
	}
	return f.start(ctx, body)
}

// finish waits for the run to end or to make calls, and returns what it said since last.
func (a *Assistants) finish(ctx context.Context, f *follower, req *provider.Request, last *place) (*provider.Response, error) {
	t := a.threads
	here := place{Thread: f.threadID, Run: f.run.ID}
	if last != nil && last.Run == here.Run {
		here.Message = last.Message
	}
	run, err := t.poll(ctx, f.run, func(now *Run) bool { return now.Status == RequiresAction })
	if err != nil {
		return nil, t.abandon(ctx, f.run, err)
	}
	if f.run = run; !f.whole {
		if f.messages, err = t.messages(ctx, run, here.Message); run.failure != nil {
			err = nil // which says more
		}
	}
	var said string
	if err == nil {
		said, err = t.read(run, f.messages)
	}
	if err != nil && run.Status.Active() {
		return nil, t.abandon(ctx, run, err)
	} else if err != nil {
		return nil, err
	}
	if rest, ok := strings.CutPrefix(said, f.streamed.String()); ok {
		f.deliver(rest)
	}
	if n := len(f.messages); n > 0 {
		here.Message = f.messages[n-1].ID
	}
	reply := provider.Message{Role: provider.RoleAssistant, Text: said, Calls: run.Calls}
	reply.State = here.state(req, reply)
	return &provider.Response{Message: reply, Model: t.assistantID, Usage: run.Usage, Warnings: unsent(req)}, nil
}

func unsent(req *provider.Request) (warnings []string) {
	for name, set := range map[string]bool{
		"seed": req.Sampling.Seed != nil, "reasoning_effort": req.Sampling.ReasoningEffort != "", "the output schema": len(req.OutputSchema) > 0,
	} {
		if set {
			warnings = append(warnings, name+" was left out, because Assistants does not take it")
		}
	}
	slices.Sort(warnings)
	return warnings
}
