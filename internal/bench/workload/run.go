package workload

import (
	"cmp"
	"context"
	"fmt"
	"sync"
)

// batch makes one run, or all the parallel ones, and says how many it made.
func (w Workload) batch(agent Agent, want string) (int, error) {
	if w.Parallel == 0 {
		return 1, w.run(agent, want)
	}
	errs := make([]error, w.Parallel)
	var group sync.WaitGroup
	for i := range errs {
		group.Go(func() { errs[i] = w.run(agent, want) })
	}
	group.Wait()
	return w.Parallel, cmp.Or(errs...)
}

// run holds one conversation and checks it, so that no client is cheap by skipping work.
func (w Workload) run(agent Agent, want string) (err error) {
	var calls, deltas int
	var answer string
	ctx := context.WithValue(context.Background(), callsKey{}, &calls)
	if w.Chunks == 0 {
		answer, err = agent.Run(ctx)
	} else {
		answer, err = agent.Stream(ctx, func(text string) {
			if text != "" {
				deltas++
			}
		})
	}
	if err == nil && (answer != want || calls != w.Calls || deltas != w.Chunks) {
		return fmt.Errorf("got %d calls, %d deltas and %.60q (%d bytes); want %d, %d and %.60q (%d bytes)",
			calls, deltas, answer, len(answer), w.Calls, w.Chunks, want, len(want))
	}
	return err
}
