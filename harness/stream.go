package harness

import (
	"context"
	"iter"

	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// Event is a step of a streamed run: a [TextDelta], [ReasoningDelta],
// [ToolStarting], [ToolFinished], [WindowMoved], [Done] or [Stopped]. Later versions may add more.
type Event interface{ event() }

// TextDelta is a piece of the model's text. Text that comes before a tool call
// is streamed too, but is not part of the answer.
type TextDelta struct{ Text string }

// ReasoningDelta is a piece of the model's reasoning.
type ReasoningDelta struct{ Text string }

// ToolStarting says that a call passed the gate. Breaking out of the stream here keeps it from running.
type ToolStarting struct {
	Call       provider.ToolCall
	Assessment risk.Assessment
}

// ToolFinished carries a call's result, whether or not the call ran.
type ToolFinished struct{ Result tools.Result }

// WindowMoved says that the model is now sent less of the conversation. See [Window].
type WindowMoved struct {
	Dropped   []provider.Message // that have just left the window
	Shortened int                // how many results in the window are cut
	Summary   string             // that stands for all that has left it, if there is one
	Tokens    int                // the window's size
}

// Done is the last event of a run that answered.
type Done struct{ Result *Result }

// Stopped is the last event of a run that failed or suspended. It comes with the error.
type Stopped struct{ Result *Result }

func (TextDelta) event()      {}
func (ReasoningDelta) event() {}
func (ToolStarting) event()   {}
func (ToolFinished) event()   {}
func (WindowMoved) event()    {}
func (Done) event()           {}
func (Stopped) event()        {}

// Stream is [Agent.Run] with events. The run happens on the goroutine that ranges
// over them, and starts when it does. The last pair is [Done] and nil, or
// [Stopped] and the error. Breaking out of the loop is the same as a cancel.
func (a *Agent) Stream(ctx context.Context, t *memory.Transcript, input ...provider.Message) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		listening := true
		r := &run{agent: a, emit: func(e Event) {
			if listening && !yield(e, nil) {
				listening = false
				cancel()
			}
		}}
		switch result, err := r.do(ctx, t, input); {
		case !listening:
		case err != nil:
			yield(Stopped{result}, err)
		default:
			yield(Done{result}, nil)
		}
	}
}

func (r *run) forward(d provider.Delta) {
	if d.Reasoning != "" {
		r.emit(ReasoningDelta{d.Reasoning})
	}
	if d.Text != "" {
		r.streamed = true
		r.emit(TextDelta{d.Text})
	}
}
