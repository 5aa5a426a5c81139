package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reins/reins/internal/nested"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// Dispatch takes calls through the gate and runs those that pass. It returns one
// result for each call, in call order, also beside an error.
//
// Neighbouring low calls run in parallel. The others run one at a time, and
// nothing overtakes a call that runs or waits. After an [Unknown] outcome the
// rest are [Skipped].
//
// A bad call or a failing tool is a result, not an error. The error is the
// context's, the Approver's, the Journal's or [ErrNeedsApproval]. The calls that
// it left undone are Skipped but not recorded as finished, so dispatch them
// again to resume.
//
// When its context ends, a tool has two more seconds to return its result.
func (r *Registry) Dispatch(ctx context.Context, calls []provider.ToolCall, opts *Options) ([]Result, error) {
	b := batch{registry: r, calls: calls, results: make([]Result, len(calls)), done: make(chan finished, len(calls))}
	if opts != nil {
		b.Options = *opts
	}
	err := b.Validate()
	for i := 0; err == nil && i < len(calls) && b.results[i].Status == ""; i++ {
		err = b.advance(ctx, i)
	}
	err = cmp.Or(err, b.wait(ctx, 0), ctx.Err())
	for i, call := range calls {
		if b.results[i].Status == "" {
			b.results[i] = failure(call, Skipped, err)
		}
		b.report(i)
	}
	return b.results, err
}

// batch is the state of one Dispatch. Only that goroutine touches it; tools report through done.
type batch struct {
	Options
	registry *Registry
	calls    []provider.ToolCall
	results  []Result
	running  int
	done     chan finished
	observed map[int]func(Result) // by call, what Observe returned, until it is called
}

type finished struct {
	index  int
	result Result
}

// advance settles call i, or starts it beside its low neighbours.
func (b *batch) advance(ctx context.Context, i int) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	r, err := b.rule(ctx, b.calls[i])
	if err != nil {
		return err
	}
	beside := 0 // how many calls may run beside this one
	if r.Assessment.Level <= risk.Low && !r.ask && !r.sequential() {
		beside = cmp.Or(b.Limits.Parallel, defaultParallel) - 1
	}
	if err := cmp.Or(b.wait(ctx, beside), ctx.Err()); err != nil {
		return err
	}
	if r.ask {
		if err := b.ask(ctx, i, &r); err != nil {
			return err
		}
	}
	callCtx := b.observe(ctx, i, &r)
	if r.status != "" {
		return b.finish(ctx, i, failure(r.Call, r.status, r.cause))
	}
	if b.Journal != nil && !r.resumes {
		if err := b.Journal.Started(ctx, r.Request); err != nil {
			return err
		}
	}
	if callCtx = context.WithValue(callCtx, callIDKey{}, r.Call.ID); r.tool.isAgent {
		return b.delegate(callCtx, i, &r)
	}
	if b.execute(callCtx, i, &r); beside == 0 {
		return b.wait(ctx, 0)
	}
	return nil
}

// delegate runs an agent on this goroutine and with no timeout, since it may wait for a person.
func (b *batch) delegate(ctx context.Context, i int, r *ruling) error {
	answer, err := r.act(ctx)
	switch stopped, ok := errors.AsType[*nested.StoppedError](err); {
	case ok:
		return stopped.Err
	case errors.Is(err, ErrUnknownOutcome):
		return b.finish(ctx, i, failure(r.Call, Unknown, err))
	case err != nil:
		return b.finish(ctx, i, failure(r.Call, Failed, err))
	default:
		return b.finish(ctx, i, Result{Call: r.Call, Status: Succeeded, Text: answer})
	}
}

// ask gets a decision on call i into r, or suspends the batch.
func (b *batch) ask(ctx context.Context, i int, r *ruling) error {
	decision, err := Decision{}, ErrNeedsApproval
	if b.Approve != nil {
		decision, err = b.Approve(ctx, r.Request)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, ErrNeedsApproval) && b.Journal != nil:
		return b.suspend(ctx, r.Request, b.calls[i+1:])
	case err != nil:
		return fmt.Errorf("tools: asking for approval of %s: %w", r.Call.Name, err)
	}
	r.obey(decision)
	if b.Journal == nil {
		return nil
	}
	return b.Journal.Decided(ctx, r.Request, decision)
}

// suspend also asks about the later calls, so that a person sees the whole plan at once.
func (b *batch) suspend(ctx context.Context, first Request, later []provider.ToolCall) error {
	if err := b.Journal.Asked(ctx, first); err != nil {
		return err
	}
	for _, call := range later {
		r, err := b.rule(ctx, call)
		if err == nil && r.ask {
			err = b.Journal.Asked(ctx, r.Request)
		}
		if err != nil {
			return err
		}
	}
	return ErrNeedsApproval
}

// wait records results until at most n calls are running.
func (b *batch) wait(ctx context.Context, n int) (err error) {
	for b.running > n || len(b.done) > 0 {
		f := <-b.done
		b.running--
		if f.result.Status == Skipped { // a cancelled low call stays open, to run again
			b.results[f.index] = f.result
			continue
		}
		err = cmp.Or(err, b.finish(ctx, f.index, f.result))
	}
	return err
}

func (b *batch) finish(ctx context.Context, i int, result Result) error {
	result.Text = strings.ToValidUTF8(text.Cap(result.Text, cmp.Or(b.Limits.Output, defaultOutput)), "\uFFFD")
	b.results[i] = result
	b.report(i)
	end := i + 1
	if result.Status == Unknown { // the later calls may depend on this one
		for ; end < len(b.calls); end++ {
			b.results[end] = failure(b.calls[end], Skipped, errors.New("an earlier call has an unknown outcome"))
		}
	}
	if b.Journal == nil {
		return nil
	}
	return b.Journal.Finished(context.WithoutCancel(ctx), b.results[i:end]...)
}

func (b *batch) observe(ctx context.Context, i int, r *ruling) context.Context {
	if b.Observe == nil {
		return ctx
	}
	if b.observed == nil {
		b.observed = map[int]func(Result){}
	}
	req := r.Request
	req.Assessment.Level = cmp.Or(req.Assessment.Level, b.registry.Level(req.Call.Name))
	ctx, b.observed[i] = b.Observe(ctx, req, r.decision)
	return ctx
}

// report gives the Observer the result of call i, once.
func (b *batch) report(i int) {
	if end := b.observed[i]; end != nil {
		delete(b.observed, i)
		end(b.results[i])
	}
}
