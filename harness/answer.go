package harness

import (
	"context"
	"slices"

	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
)

// Answer takes calls that came from elsewhere through the agent's gate, with t as
// their record, and returns a result for each. It asks no model, and needs no Provider.
//
// Calls that t already has are resumed, so after a crash or [ErrNeedsApproval] the
// same calls give their results, and none runs again unless it is low and was
// interrupted. Their ids must be unique in t, and be 1 to 40 letters, digits, '_' or '-'.
// Other calls are new input, as for [Agent.Run]: they wait until those that are pending have been decided.
func (a *Agent) Answer(ctx context.Context, t *memory.Transcript, calls []provider.ToolCall) (results []provider.Message, err error) {
	if err := a.validate(); err != nil || len(calls) == 0 {
		return nil, err
	}
	r := &run{agent: a}
	err = r.observed(ctx, nil, func(ctx context.Context) error {
		return r.holding(ctx, t, func() (err error) {
			results, err = r.answerCalls(ctx, calls)
			return err
		})
	})
	return results, err
}

func (r *run) answerCalls(ctx context.Context, calls []provider.ToolCall) ([]provider.Message, error) {
	at := lastWithCalls(r.lease.Position().Messages, calls)
	if at < 0 {
		if err := r.accept(ctx, []provider.Message{{Role: provider.RoleAssistant, Calls: calls}}); err != nil {
			return nil, err
		}
		at = lastWithCalls(r.lease.Position().Messages, calls)
	}
	if now := r.lease.Position(); len(now.Open) > 0 && at+len(calls) == len(now.Messages)-1 {
		if err := r.dispatch(ctx, now.Open); err != nil {
			return nil, err
		}
	}
	return slices.Clone(r.lease.Position().Messages[at+1:][:len(calls)]), nil
}

func lastWithCalls(messages []provider.Message, calls []provider.ToolCall) int {
	for i, m := range slices.Backward(messages) {
		if slices.EqualFunc(calls, m.Calls, sameCall) {
			return i
		}
	}
	return -1
}
