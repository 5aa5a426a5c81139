package harness

import (
	"cmp"
	"errors"
	"fmt"
	"hash/maphash"

	"github.com/reins/reins/tools"
)

// The errors of a run that reached one of its [Limits]. The transcript stays
// valid, and running it again goes on with a fresh allowance.
var (
	ErrStepLimit  = errors.New("harness: the step limit was reached")
	ErrTokenLimit = errors.New("harness: the token budget is spent")
	ErrRepeating  = errors.New("harness: the model is repeating itself")
)

// Limits bound one run. A zero field takes its default.
type Limits struct {
	// Steps is the most requests to the model. The default is 100. A request that
	// overflows the window is still sent again with less.
	Steps int
	// Tokens is a budget of input plus output, as the server counts them. No
	// request starts once it is spent. The default is no budget.
	Tokens int
	// Repeats is how many steps may make the same call and get the same result,
	// with nothing new learnt in between. The default is 5.
	Repeats int
	// Attempts is how many answers [Ask] checks before it gives up. The default is 3.
	Attempts int
	// Tools bounds each call's time and output.
	Tools tools.Limits
}

const (
	defaultSteps    = 100
	defaultRepeats  = 5
	defaultAttempts = 3
)

// checkLimits is called before each request, when every call has its result.
func (r *run) checkLimits() error {
	limits := r.agent.Limits
	switch {
	case r.result.Steps >= cmp.Or(limits.Steps, defaultSteps):
		return fmt.Errorf("%w: no answer after %d steps; raise Limits.Steps or run again", ErrStepLimit, r.result.Steps)
	case limits.Tokens > 0 && r.result.Usage.Total() >= limits.Tokens:
		return fmt.Errorf("%w: %d of %d; raise Limits.Tokens or run again", ErrTokenLimit, r.result.Usage.Total(), limits.Tokens)
	case r.repeats.most > 1 && r.repeats.most >= cmp.Or(limits.Repeats, defaultRepeats):
		return fmt.Errorf("%w: it called %q %d times with the same arguments and result; raise Limits.Repeats if it is meant to poll",
			ErrRepeating, r.repeats.tool, r.repeats.most)
	default:
		return nil
	}
}

// repeats finds loops, including those that alternate between calls. Anything new
// restarts the count, so running the same test after each of many edits is no loop.
type repeats struct {
	seen map[uint64]tally // by exchange

	most int // the highest current tally
	tool string
}

// tally is in how many steps an exchange came. It is current while nothing new has been seen.
type tally struct{ steps, seen int }

var exchangeSeed = maphash.MakeSeed()

// add counts the exchanges of one step.
func (r *repeats) add(results []tools.Result) {
	if r.seen == nil {
		r.seen = map[uint64]tally{}
	}
	step := map[uint64]string{}
	for _, result := range results {
		exchange := [...]string{result.Call.Name, result.Call.Arguments, result.Text}
		if result.Status == tools.Invalid {
			exchange[2] = "" // the same bad call can be explained in more than one way
		}
		key := maphash.Comparable(exchangeSeed, exchange)
		step[key] = result.Call.Name
		if _, known := r.seen[key]; !known {
			r.seen[key], r.most = tally{}, 0
		}
	}
	for key, tool := range step {
		t := r.seen[key]
		if t.seen != len(r.seen) {
			t = tally{seen: len(r.seen)}
		}
		if t.steps++; t.steps > r.most {
			r.most, r.tool = t.steps, tool
		}
		r.seen[key] = t
	}
}
