package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// grace is how long a tool may go on after its context ends. Go cannot stop a
// goroutine, so one that takes longer is left behind.
const grace = 2 * time.Second

type panicError struct {
	value string
	stack []byte
}

func (p *panicError) Error() string {
	return fmt.Sprintf("the tool panicked: %s\n%s", p.value, p.stack)
}

// execution is a call that runs on its own goroutine.
type execution struct {
	index   int // in its batch
	call    provider.ToolCall
	changes bool // it is above low
	act     action
	timeout time.Duration

	batchCtx context.Context
	done     chan<- finished
	reported atomic.Bool
}

// execute starts call i, whose result comes through b.done exactly once.
func (b *batch) execute(ctx context.Context, i int, r *ruling) {
	e := &execution{
		index: i, call: r.Call, changes: r.Assessment.Level > risk.Low, act: r.act,
		timeout: cmp.Or(max(r.tool.Timeout, 0), b.Limits.Timeout, defaultTimeout), batchCtx: ctx, done: b.done,
	}
	b.running++
	go e.run()
}

func (e *execution) run() {
	ctx, cancel := context.WithTimeout(e.batchCtx, e.timeout)
	stopWatching := context.AfterFunc(ctx, e.abandonLater)
	var result Result
	defer func() {
		if value := recover(); result.Status == "" { // a panic, or runtime.Goexit
			result = failure(e.call, Failed, &panicError{fmt.Sprint(value), debug.Stack()})
		}
		stopWatching()
		cancel()
		e.report(result)
	}()
	switch output, err := e.act(ctx); {
	case err == nil:
		result = Result{Call: e.call, Status: Succeeded, Text: output}
	case ctx.Err() != nil:
		result = e.interrupted()
	case e.changes && gaveUp(err):
		result = failure(e.call, Unknown, err)
	default:
		result = failure(e.call, Failed, err)
	}
}

func (e *execution) abandonLater() {
	time.AfterFunc(grace, func() { e.report(e.interrupted()) })
}

func (e *execution) report(result Result) {
	if !e.reported.Swap(true) {
		e.done <- finished{e.index, result}
	}
}

func (e *execution) interrupted() Result {
	status, err := Skipped, fmt.Errorf("the call was interrupted: %w", e.batchCtx.Err())
	if e.batchCtx.Err() == nil {
		status, err = Failed, fmt.Errorf("the call timed out after %v: %w", e.timeout, context.DeadlineExceeded)
	}
	if e.changes {
		status = Unknown
	}
	return failure(e.call, status, err)
}

// gaveUp reports whether the tool stopped waiting for something that may yet happen.
func gaveUp(err error) bool {
	var network interface{ Timeout() bool }
	return errors.Is(err, ErrUnknownOutcome) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) ||
		errors.As(err, &network) && network.Timeout()
}
