package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// ErrNeedsApproval means that a call waits for a person's decision.
var ErrNeedsApproval = errors.New("a tool call needs approval")

// Options are the rules for one [Registry.Dispatch]. Nil means the defaults:
// low calls run, and the rest are refused.
type Options struct {
	Policy risk.Policy

	// Approve is asked when the policy says so. If it is nil, the batch suspends
	// when there is a Journal to resume from, and the call is refused when there is not.
	Approve Approver

	Journal Journal
	Limits  Limits
	Observe Observer
}

// Observer is told of each call once the gate has ruled on it, with the decision if a
// person made one. It returns the context for the tool, and a function that is called
// with the result, also if the call did not run. An unknown tool has no level.
type Observer func(context.Context, Request, *Decision) (context.Context, func(Result))

// Limits bound what tools may cost. A zero field takes its default.
type Limits struct {
	Timeout  time.Duration // for one call; default 2 minutes
	Output   int           // bytes of one result that are kept; default 32 KiB
	Parallel int           // low calls that run at once; default 8
}

const (
	defaultTimeout  = 2 * time.Minute
	defaultOutput   = 32 << 10
	defaultParallel = 8
)

// Validate reports an invalid policy or a negative limit.
func (o *Options) Validate() error {
	if l := o.Limits; l.Timeout < 0 || l.Output < 0 || l.Parallel < 0 {
		return fmt.Errorf("tools: negative limit in %+v", l)
	}
	return o.Policy.Validate()
}

// Request is a call that passed its schema and was rated. Its arguments are
// exactly what the tool will receive.
type Request struct {
	Call       provider.ToolCall
	Assessment risk.Assessment
}

// Decision is a person's answer to a [Request]. The zero Decision denies.
type Decision = risk.Decision

// Approver asks a person about one call. It is called on the goroutine of
// Dispatch, for one call at a time. An error stops the batch and leaves the call
// undecided; return [ErrNeedsApproval] to suspend it for a later decision.
type Approver func(context.Context, Request) (Decision, error)

// Journal keeps the progress of calls, so that a batch can be dispatched again
// after a suspension or a crash without repeating anything. Its methods are
// called on the goroutine of Dispatch, and an error from one stops the batch.
//
// A harness.Agent supplies its transcript as the Journal.
type Journal interface {
	// Recall returns what is on record about a call.
	Recall(ctx context.Context, req Request) (History, error)
	// Asked records that a call waits for a person. It may be repeated.
	Asked(ctx context.Context, req Request) error
	// Decided records the Approver's decision.
	Decided(ctx context.Context, req Request, d Decision) error
	// Started records that a call is about to run. If it fails, the call does not run.
	Started(ctx context.Context, req Request) error
	// Finished records final results, all or none. Its context is never cancelled.
	Finished(ctx context.Context, results ...Result) error
}

// History is what a [Journal] knows of a call that has no result yet.
type History struct {
	// Started is the level at which the call was started before, or zero.
	Started risk.Level
	// Decision is a denial of this call, or an unused approval of exactly these
	// arguments at this level and in this scope, or nil.
	Decision *Decision
	// Repeats reports that an earlier call with the same name and arguments has an unknown outcome.
	Repeats bool
}
