package azure

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// Threads is a client for threads and runs: Azure OpenAI's Assistants API, or
// the classic agents of a Foundry project if the endpoint is one. It is for
// programs that share a thread; an agent needs only [Assistants].
//
// A request that creates something is sent again only if it certainly had no
// effect. Threads is safe for concurrent use.
type Threads struct {
	api, once   *httpapi.Client // with and without retries
	assistantID string
	advise      func(error) error
}

// NewThreads checks cfg and returns its client. It sends nothing. Only [Threads.Start] needs an AssistantID.
func NewThreads(cfg Config) (*Threads, error) {
	c, err := connect(cfg)
	if err != nil {
		return nil, err
	}
	api := httpapi.New(c.threadsBase(), c.credential, cfg.HTTPClient).WithHeader("OpenAI-Beta", "assistants=v2")
	return &Threads{api: api, once: api.Once(), assistantID: text.Trim(cfg.AssistantID), advise: c.advise}, nil
}

// Create returns the id of a new thread. To reopen a thread, keep its id.
func (t *Threads) Create(ctx context.Context) (string, error) {
	var thread struct{ ID string }
	if err := create(ctx, t, "threads", struct{}{}, &thread); err != nil {
		return "", err
	}
	_, err := route(thread.ID)
	return thread.ID, err
}

// Start adds req's messages to a thread and starts a run, in one step unless
// there are over 32. What req leaves unset, the assistant's own settings decide.
// OnDelta, the output schema, the seed and the reasoning effort are not used.
// If ctx ends meanwhile, the run is cancelled.
func (t *Threads) Start(ctx context.Context, threadID string, req *provider.Request) (*Run, error) {
	if req == nil || len(req.Messages) == 0 {
		return nil, errNoMessages
	}
	body, err := newRunRequest(req)
	if err != nil {
		return nil, err
	}
	body.Stream = false
	f := follower{threads: t, threadID: threadID}
	err = f.start(ctx, body)
	return f.run, t.abandonIfDone(ctx, f.run, err)
}

func (f *follower) start(ctx context.Context, body *runRequest) error {
	t := f.threads
	thread, err := route(f.threadID)
	if err != nil {
		return err
	}
	if body.AssistantID, body.Metadata.Tag = t.assistantID, rand.Text(); t.assistantID == "" {
		return missing("AssistantID", "ASSISTANT_ID")
	}
	if f.check != nil && len(body.Messages) > maxMessages {
		return errMovedOn // no check would hold for that many requests
	}
	for ; len(body.Messages) > maxMessages; body.Messages = body.Messages[1:] {
		if err := create(ctx, t, thread+"/messages", body.Messages[0], new(struct{})); err != nil {
			return err
		}
	}
	for retries := 0; ctx.Err() == nil; retries++ {
		if f.check != nil {
			if err := f.check(); err != nil {
				return err
			}
		}
		err = follow(ctx, f, thread+"/runs", body)
		if f.run != nil {
			return nil // a stream that broke is followed by polling
		}
		if !httpapi.NeverArrived(err) {
			looking, stop := afterwards(ctx)
			defer stop()
			if latest, _ := t.Latest(looking, f.threadID); latest != nil && latest.tag == body.Metadata.Tag {
				f.run = latest
				return nil
			}
			return err
		}
		if !httpapi.Backoff(ctx, retries, err) {
			return err
		}
	}
	return ctx.Err()
}

// Latest returns the newest run of a thread, or nil if it has none. No other run can be active.
func (t *Threads) Latest(ctx context.Context, threadID string) (*Run, error) {
	thread, err := route(threadID)
	if err != nil {
		return nil, err
	}
	var runs page[wireRun]
	if _, err := get(ctx, t, thread+"/runs", url.Values{"limit": {"1"}, "order": {"desc"}}, &runs); err != nil || len(runs.Data) == 0 {
		return nil, err
	}
	return runs.Data[0].run(t.api, threadID), nil
}

func (t *Threads) refresh(ctx context.Context, run *Run) (*Run, error) {
	path, err := route(run.ThreadID, run.ID)
	if err != nil {
		return nil, err
	}
	var wire wireRun
	pollAfter, err := get(ctx, t, path, nil, &wire)
	if err != nil {
		return nil, err
	}
	fresh := wire.run(t.api, run.ThreadID)
	fresh.ID, fresh.pollAfter = run.ID, pollAfter
	return fresh, nil
}

// Submit answers all the calls of a run that requires action. Each needs one
// message with its CallID. Results are cut to fit the service's 512 KB, longest
// first. Calling it again after an error never answers a call twice.
func (t *Threads) Submit(ctx context.Context, run *Run, results []provider.Message) (*Run, error) {
	f := follower{threads: t, threadID: run.ThreadID}
	err := f.submit(ctx, run, results)
	return f.run, err
}

func (f *follower) submit(ctx context.Context, run *Run, results []provider.Message) error {
	path, err := route(run.ThreadID, run.ID)
	if err != nil {
		return err
	}
	body, err := newSubmission(run.Calls, results)
	if err != nil {
		return err
	}
	body.Stream = f.onDelta != nil
	for retries := 0; ; retries++ {
		if err = follow(ctx, f, path+"/submit_tool_outputs", body); f.run != nil {
			return nil
		}
		if !httpapi.NeverArrived(err) {
			now, lookErr := f.threads.refresh(ctx, run)
			if lookErr != nil {
				return err
			}
			if !now.waitsFor(run) {
				f.run = now
				return nil
			}
		}
		if !httpapi.Backoff(ctx, retries, err) {
			return err
		}
	}
}

// Wait polls a run until it ends or has calls to answer. A run that has calls
// already is polled until someone else has answered them. The pause between polls
// grows from 20 ms to a second.
//
// If ctx ends or polling fails, the run is cancelled, so that the thread is not
// left locked. A run that turns out to have completed is returned all the same.
func (t *Threads) Wait(ctx context.Context, run *Run) (*Run, error) {
	now, err := t.poll(ctx, run, func(now *Run) bool { return now.Status == RequiresAction && !now.waitsFor(run) })
	if err == nil {
		return now, nil
	}
	return t.salvage(ctx, run, err)
}

// poll returns run once it has ended or is as wanted.
func (t *Threads) poll(ctx context.Context, run *Run, wanted func(*Run) bool) (_ *Run, err error) {
	for began := time.Now(); run.Status.Active() && !wanted(run); {
		// In proportion to the time so far, so that polling adds at most a sixth to it.
		pause := max(min(time.Since(began)/6, time.Second), 20*time.Millisecond, min(run.pollAfter, 8*time.Second))
		if err := httpapi.Sleep(ctx, pause); err != nil {
			return nil, err
		}
		if run, err = t.refresh(ctx, run); err != nil {
			return nil, err
		}
	}
	return run, nil
}

// Cancel stops a run and waits until its thread is free. A run that has ended is no error.
func (t *Threads) Cancel(ctx context.Context, run *Run) error {
	_, err := t.cancel(ctx, run)
	return err
}

func (t *Threads) cancel(ctx context.Context, run *Run) (*Run, error) {
	path, err := route(run.ThreadID, run.ID)
	if err != nil {
		return nil, err
	}
	var wire wireRun
	err = post(ctx, t, t.api, path+"/cancel", struct{}{}, &wire)
	now := &Run{ID: run.ID, ThreadID: run.ThreadID, Status: wire.Status}
	if err != nil { // as it is for a run that has ended, or is being cancelled
		if now, _ = t.refresh(ctx, run); now == nil || now.Status.Active() && now.Status != Cancelling {
			return nil, err
		}
	}
	return t.poll(ctx, now, func(*Run) bool { return false })
}

// salvage cancels a run that nobody will follow, and returns why, unless the run has completed.
func (t *Threads) salvage(ctx context.Context, run *Run, why error) (*Run, error) {
	ctx, stop := afterwards(ctx)
	defer stop()
	switch ended, err := t.cancel(ctx, run); {
	case err != nil: // not wrapped, so that the error's kind stays that of why
		return nil, errors.Join(why, fmt.Errorf("azure: the run %s may still lock its thread: %s", run.ID, err.Error()))
	case ended.Status == Completed:
		return ended, nil
	default:
		return nil, why
	}
}

// abandon is salvage for a caller that has no use for the run.
func (t *Threads) abandon(ctx context.Context, run *Run, why error) error {
	_, err := t.salvage(ctx, run, why)
	return cmp.Or(err, why)
}

func (t *Threads) abandonIfDone(ctx context.Context, run *Run, err error) error {
	switch {
	case ctx.Err() == nil:
		return err
	case run == nil:
		return ctx.Err()
	default:
		return t.abandon(ctx, run, ctx.Err())
	}
}

// cleanupTime is how long a cancelled caller waits for the service to be left in order.
const cleanupTime = 10 * time.Second

func afterwards(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), cleanupTime)
}
