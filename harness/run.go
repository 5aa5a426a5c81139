package harness

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"slices"
	"unicode/utf8"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/tools"
)

// run is one call of Run, Stream or Ask.
type run struct {
	agent  *Agent
	emit   func(Event)  // set by Stream
	answer *typedAnswer // set by Ask
	inner  bool         // the agent is a tool, whose replies nobody watches

	lease    *ledger.Lease
	result   Result
	step     step // the latest
	repeats  repeats
	streamed bool // the last reply's text went out as deltas
	toolsOff bool // the last request forbade calls
}

func (r *run) do(ctx context.Context, t *memory.Transcript, input []provider.Message) (*Result, error) {
	if err := r.agent.validateWithProvider(); err != nil {
		return &r.result, err
	}
	return &r.result, r.observed(ctx, input, func(ctx context.Context) error {
		return r.holding(ctx, t, func() error { return r.converse(ctx, input) })
	})
}

func (r *run) converse(ctx context.Context, input []provider.Message) error {
	if err := r.accept(ctx, input); err != nil {
		return err
	}
	return r.loop(ctx)
}

// holding does work under the transcript's lease.
func (r *run) holding(ctx context.Context, t *memory.Transcript, work func() error) (err error) {
	if t == nil {
		return errors.New("harness: the transcript is nil; use memory.New")
	}
	if r.lease, err = (*ledger.Transcript)(t).Acquire(ctx); err != nil {
		return err
	}
	defer r.lease.Release()

	if err = work(); errors.Is(err, ErrNeedsApproval) {
		var listErr error
		if r.result.Pending, listErr = t.Pending(context.WithoutCancel(ctx)); listErr != nil {
			err = errors.Join(err, listErr)
		}
	}
	return err
}

// accept adds input to the transcript, once whatever was left open is settled.
func (r *run) accept(ctx context.Context, input []provider.Message) error {
	at := r.lease.Position()
	if len(input) == 0 || r.retries(at, input) {
		return nil
	}
	records := make([]ledger.Record, 0, 1) // the usual one stays on the stack
	for _, m := range input {
		records = append(records, ledger.Record{Kind: ledger.KindInput, Message: m})
	}
	switch {
	case at.Waiting:
		return ErrNeedsApproval
	case at.Last == ledger.KindDecided:
		if err := r.dispatch(ctx, at.Open); err != nil {
			return err
		}
	}
	return r.lease.Abandon(ctx, records...)
}

// retries reports whether input is that of a run that did not reach an acceptable answer.
func (r *run) retries(at ledger.Position, input []provider.Message) bool {
	if at.Last == ledger.KindBlocked || at.InputEnd < len(input) || !slices.EqualFunc(input, at.Messages[at.InputEnd-len(input):at.InputEnd], sameInput) {
		return false
	}
	return !answered(at) || r.answer != nil && r.answer.read(at.Messages[len(at.Messages)-1].Text) != nil
}

func sameInput(a, b provider.Message) bool {
	return a.Role == b.Role && sameText(a.Text, b.Text) && a.CallID == b.CallID && slices.EqualFunc(a.Calls, b.Calls, sameCall) &&
		slices.EqualFunc(a.Images, b.Images, func(a, b provider.Image) bool { return a.URL == b.URL && bytes.Equal(a.Data, b.Data) })
}

func sameCall(a, b provider.ToolCall) bool {
	return a.ID == b.ID && sameText(a.Name, b.Name) && sameText(a.Arguments, b.Arguments)
}

// sameText allows for a journal, which holds invalid UTF-8 as U+FFFD.
func sameText(a, b string) bool {
	a, b = text.Trim(a), text.Trim(b)
	return a == b || !utf8.ValidString(a) && string([]rune(a)) == b
}

// answered reports whether the model has the last word. A message with calls never does: their results follow it.
func answered(at ledger.Position) bool {
	return len(at.Messages) > 0 && at.Messages[len(at.Messages)-1].Role == provider.RoleAssistant
}

func (r *run) loop(ctx context.Context) (err error) {
	for err == nil && r.result.Text == "" {
		switch at := r.lease.Position(); {
		case len(at.Messages) == 0:
			err = errors.New("harness: nothing to run: the transcript is empty and there is no input")
		case len(at.Open) > 0:
			err = r.dispatch(ctx, at.Open)
		case answered(at):
			err = r.conclude(ctx, at.Messages[len(at.Messages)-1].Text)
		default:
			err = r.generate(ctx, at)
		}
	}
	return err
}

func (r *run) conclude(ctx context.Context, answer string) error {
	if r.answer != nil {
		if problem := r.answer.read(answer); problem != nil {
			return r.correct(ctx, answer, problem)
		}
	}
	if r.emit != nil && !r.streamed {
		r.emit(TextDelta{answer})
	}
	r.result.Text = answer
	return nil
}

func (r *run) dispatch(ctx context.Context, calls []provider.ToolCall) error {
	a := r.agent
	offered := a.Tools
	if r.toolsOff || a.ToolChoice.Mode == provider.ToolsNone {
		offered = nil // not every server obeys the choice
	}
	opts := tools.Options{Policy: a.Policy, Approve: a.Approve, Journal: journal{r}, Limits: a.Limits.Tools}
	if a.Observer != nil {
		opts.Observe = a.Observer.Call
	}
	results, err := offered.Dispatch(context.WithValue(ctx, runKey{}, r), calls, &opts)
	r.repeats.add(results)
	if ctx.Err() != nil && r.lease.Position().Last == ledger.KindDecided { // or new input would take the decision as fresh
		err = errors.Join(err, r.lease.Keep(ctx, ledger.Record{Kind: ledger.KindCancelled}))
	}
	return err
}

func (r *run) log(ctx context.Context, level slog.Level, message string, attrs ...slog.Attr) {
	if r.agent.Logger != nil {
		r.agent.Logger.LogAttrs(ctx, level, message, attrs...)
	}
}
