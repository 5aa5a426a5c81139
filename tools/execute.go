package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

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

// execute runs a call on its own goroutine, and calls report exactly once.
func execute(ctx context.Context, r ruling, timeout time.Duration, report func(Result)) {
	timeout = cmp.Or(max(r.tool.Timeout, 0), timeout, defaultTimeout)
	callCtx, cancel := context.WithTimeout(ctx, timeout)

	var once sync.Once
	interrupted := func() Result {
		status, err := Skipped, fmt.Errorf("the call was interrupted: %w", ctx.Err())
		if ctx.Err() == nil {
			status, err = Failed, fmt.Errorf("the call timed out after %v: %w", timeout, context.DeadlineExceeded)
		}
		if r.Assessment.Level > risk.Low {
			status = Unknown
		}
		return failure(r.Call, status, err)
	}
	stopWatching := context.AfterFunc(callCtx, func() {
		time.AfterFunc(grace, func() { once.Do(func() { report(interrupted()) }) })
	})

	go func() {
		var result Result
		defer func() {
			if value := recover(); result.Status == "" { // a panic, or runtime.Goexit
				result = failure(r.Call, Failed, &panicError{fmt.Sprint(value), debug.Stack()})
			}
			stopWatching()
			cancel()
			once.Do(func() { report(result) })
		}()
		switch output, err := r.act(callCtx); {
		case err == nil:
			result = Result{Call: r.Call, Status: Succeeded, Text: output}
		case callCtx.Err() != nil:
			result = interrupted()
		case r.Assessment.Level > risk.Low && gaveUp(err):
			result = failure(r.Call, Unknown, err)
		default:
			result = failure(r.Call, Failed, err)
		}
	}()
}

// gaveUp reports whether the tool stopped waiting for something that may yet happen.
func gaveUp(err error) bool {
	var network interface{ Timeout() bool }
	return errors.Is(err, ErrUnknownOutcome) || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) ||
		errors.As(err, &network) && network.Timeout()
}
