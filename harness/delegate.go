package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reins/reins/internal/nested"
	"github.com/reins/reins/internal/policy"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// AsTool returns a tool with which another Agent, the parent, gives this one a task.
// Each call is a new conversation that holds only the task, and its answer is the result.
//
// The agent keeps its records in the parent's transcript. It works under the stricter
// of the two policies, and with the parent's Approve, Limits and Observer in place of
// its own; its steps and tokens count as the parent's. An approval, a cancel, a limit
// or a failing server stops the parent too, and both go on when the parent is resumed. A
// refusal, a filter, an overflow or a cut-off reply is an error for the parent's model.
//
// The tool itself is low, since each call that the agent makes passes the gate. It has
// no timeout, and only an Agent can call it.
func (a *Agent) AsTool(name, description string) tools.Tool {
	return tools.Func(name, description, risk.Low, func(ctx context.Context, in assignment) (nested.Answer, error) {
		parent, ok := ctx.Value(runKey{}).(*run)
		if !ok {
			return "", fmt.Errorf("harness: the tool %q is an agent, which only an Agent can call", name)
		}
		if text.Trim(in.Task) == "" {
			return "", errors.New("the task is empty")
		}
		answer, err := parent.delegate(ctx, a, name, in.Task)
		if err != nil && !slices.ContainsFunc(outcomes, func(outcome error) bool { return errors.Is(err, outcome) }) {
			err = &nested.StoppedError{Err: fmt.Errorf("agent %s: %w", name, err)}
		}
		return nested.Answer(answer), err
	})
}

// outcomes end an agent's call, since resuming would meet them again.
var outcomes = []error{provider.ErrRefused, provider.ErrFiltered, provider.ErrCutOff, provider.ErrContextOverflow, tools.ErrUnknownOutcome}

type assignment struct {
	Task string `json:"task" jsonschema_description:"What to do, with every detail that is needed: the agent sees nothing else."`
}

// runKey finds, in a tool's context, the run that called it.
type runKey struct{}

// delegate runs or resumes the agent that serves the current call.
func (r *run) delegate(ctx context.Context, to *Agent, name, task string) (string, error) {
	if err := to.validateWithProvider(); err != nil {
		return "", err
	}
	lease, err := r.lease.Within(tools.CallID(ctx))
	if err != nil {
		return "", err
	}
	a, parent := *to, r.agent
	a.Name, a.Logger = cmp.Or(a.Name, name), cmp.Or(a.Logger, parent.Logger)
	a.Policy, a.Approve, a.Limits, a.Observer = policy.Stricter(a.Policy, parent.Policy), parent.Approve, parent.Limits, parent.Observer
	inner := &run{agent: &a, lease: lease, result: r.result, inner: true}
	if r.emit != nil {
		inner.emit = func(e Event) {
			switch e.(type) { // its text is no part of the parent's answer
			case ToolStarting, ToolFinished:
				r.emit(e)
			}
		}
	}
	var input []provider.Message
	if len(lease.Position().Messages) == 0 {
		input = append(input, provider.User(task))
	}
	err = inner.observed(ctx, input, func(ctx context.Context) error { return inner.converse(ctx, input) })
	r.result.Steps, r.result.Usage, r.result.Warnings = inner.result.Steps, inner.result.Usage, inner.result.Warnings
	if err == nil && lease.InDoubt() {
		err = fmt.Errorf("%w for a call that the agent made; it said %q", tools.ErrUnknownOutcome, inner.result.Text)
	}
	return inner.result.Text, err
}
