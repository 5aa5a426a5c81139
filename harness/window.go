package harness

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/window"
	"github.com/reins/reins/provider"
)

// Window says how a conversation is kept within the model's context window. The
// zero Window learns the size, and drops the oldest exchanges when it must.
//
// The system prompt and the current question are always sent, and a call is never
// parted from its result. The transcript itself keeps everything.
type Window struct {
	// Tokens is the size. Set it for a server that cuts a long request without
	// saying so, as Ollama does, or to spend less. If the provider or an overflow
	// shows a smaller size, that counts.
	Tokens int
	// Summarizer, if set, writes a summary of what is dropped, which is sent in its
	// place. If it fails, the run goes on without, and has a warning.
	Summarizer provider.Provider
}

const (
	lastResort = 8 // after so many overflows in a row, all that can go does
	// Up to this size, a reply is limited to the share that is kept for it.
	smallWindow = 16 << 10
	minOutput   = 128 // the lowest limit that is worth sending
)

// step is the requests for one reply. Its window is stored only with that reply,
// so a request that fails anyway costs the conversation nothing.
type step struct {
	*run
	at     ledger.Position // as stored
	window ledger.Window   // as sent
	gauge  window.Gauge
	size   int // of the window, in tokens, or zero

	bare      bool // the summary is kept, but not sent
	announced bool

	// What overflows have shown: the window's size, or else a guess at it.
	stated, guessed int
	overflows       int
	refused         refusal
}

// refusal is the last request that overflowed.
type refusal struct {
	err               *provider.Error
	size, from, limit int
}

func (r *run) newStep(at ledger.Position) *step {
	r.step = step{run: r, at: at, window: at.Window, gauge: window.Gauge{Size: at.Sent, Tokens: at.Counted}, size: smaller(r.agent.Window.Tokens, at.Window.Tokens)}
	return &r.step
}

// smaller returns the smaller of two sizes, of which zero is unknown.
func smaller(a, b int) int { return min(cmp.Or(a, b), cmp.Or(b, a)) }

// outputRoom is the tokens kept for the reply: at most half of what the system prompt and the tools leave.
func (s *step) outputRoom(fixed int) int {
	return min(cmp.Or(s.agent.MaxOutputTokens, min(s.size/4, smallWindow)), max(s.size-s.gauge.Estimate(fixed), 0)/2)
}

// outputLimit returns the limit to send with so many tokens of input, or zero.
func (s *step) outputLimit(input, room int) int {
	wanted := s.agent.MaxOutputTokens
	if input > s.size || wanted == 0 && s.size > smallWindow {
		return wanted // a server that takes more than the size has proved it wrong
	}
	left := s.size - input
	return min(cmp.Or(wanted, max(s.size/4, minOutput)), max(left*7/8, min(left, room), minOutput))
}

// show puts the window's messages in req, and returns its size.
func (s *step) show(req *provider.Request) int {
	w := s.window
	if s.bare {
		w.Summary = ""
	}
	req.Messages = w.View(s.at.Messages)
	return window.Size(req)
}

// estimate gives new images the benefit of the doubt, if the server can be relied on to object.
func (s *step) estimate(req *provider.Request, size int) int {
	if s.overflows == 0 && s.agent.Window.Tokens == 0 {
		size -= window.Doubt(req.Messages)
	}
	return s.gauge.Estimate(size)
}

// fit gives req its messages and its output limit, after moving the window if they would not fit.
func (s *step) fit(ctx context.Context, req *provider.Request) error {
	if s.size == 0 {
		req.Messages = s.window.View(s.at.Messages)
		return nil
	}
	fixed := window.Size(req)
	room, input := s.outputRoom(fixed), s.estimate(req, s.show(req))
	limit := s.outputLimit(input, room)
	limitAtFault := s.overflows == 1 && limit > 0 && limit < s.refused.limit
	if input > s.size-room || s.refused.size > 0 && !limitAtFault {
		plan := window.Plan{Position: s.at, Gauge: s.gauge, Fixed: fixed, Budget: s.size - room, Refused: s.refused.size}
		plan.Window = s.window
		if w, found := plan.LeaveOut(); found {
			// The overflow was the question's doing, so it says nothing of the rest.
			s.window, s.gauge, s.size = w, window.Gauge{Size: s.at.Sent, Tokens: s.at.Counted}, smaller(s.agent.Window.Tokens, cmp.Or(s.stated, s.at.Window.Tokens))
			s.guessed, s.refused.size, req.Messages = 0, 0, nil
			return s.fit(ctx, req)
		}
		size, err := s.shrink(ctx, req, &plan)
		if err != nil {
			return err
		}
		if limit = s.outputLimit(s.estimate(req, size), room); s.stuck(size) {
			if limit = s.lowerLimit(limit); limit == 0 {
				return s.tooLong(s.gauge.Estimate(size))
			}
		}
	}
	if req.MaxOutputTokens = limit; limit < s.agent.MaxOutputTokens {
		s.warn(ctx, fmt.Sprintf("MaxOutputTokens was lowered from %d to what the context window has room for", s.agent.MaxOutputTokens))
	}
	return nil
}

// shrink moves the window as planned, and returns the size of req.
func (s *step) shrink(ctx context.Context, req *provider.Request, plan *window.Plan) (int, error) {
	if s.agent.Window.Summarizer != nil {
		plan.Fixed += summarySize(s.size)
	}
	if s.overflows >= lastResort {
		plan.Budget = 0
	}
	before := s.window
	s.window = plan.Shrink()
	s.window.Summary = ""
	// Only the caller's size refuses a request unasked, since that server might cut it silently.
	least := s.gauge.Least(s.show(req) - window.Doubt(req.Messages))
	if setting := s.agent.Window.Tokens; setting > 0 && least > setting {
		return 0, s.tooLong(least)
	}
	s.window.Summary = s.summarize(ctx, before.Summary, window.Dropped(before, s.window, s.at.Messages), s.size)
	size := s.show(req)
	input := s.estimate(req, size)
	noRoom := s.guessed == 0 && input > s.size-minOutput || s.stuck(size) && s.lowerLimit(s.outputLimit(input, 0)) == 0
	if s.window.Summary != "" && !s.bare && noRoom {
		s.warn(ctx, "the summary was left out of a request that had no room for it")
		s.bare = true
		size = s.show(req)
	}
	return size, ctx.Err()
}

// stuck reports that a request has no less in it than the one that overflowed.
func (s *step) stuck(size int) bool {
	return s.refused.size > 0 && size >= s.refused.size && s.window.From == s.refused.from
}

// lowerLimit returns an output limit with which the request that overflowed may pass, or zero.
func (s *step) lowerLimit(limit int) int {
	o, before := s.refused.err.Overflow, s.refused.limit
	switch {
	case s.refused.err.Is(provider.ErrCutOff), o.Window > 0 && o.Input >= o.Window, before > 0 && before <= minOutput:
		return 0
	case before == 0:
		return limit
	case s.overflows == 1 && limit > 0 && limit < before:
		return limit
	}
	return max(smaller(limit, before/2), minOutput)
}

// tooLong returns the server's last word, if there is one, with advice that fits.
func (s *step) tooLong(input int) error {
	err := provider.Error{Message: fmt.Sprintf("it has about %d tokens, and Window.Tokens is %d", input, s.agent.Window.Tokens)}
	if s.refused.err != nil {
		err = *s.refused.err
	}
	if err.Is(provider.ErrCutOff) {
		err.Cause = provider.ErrCutOff
	}
	err.Kind = provider.ErrContextOverflow
	err.Overflow.Window, err.Overflow.Input = smaller(s.stated, s.agent.Window.Tokens), cmp.Or(err.Overflow.Input, input)
	err.Advice = "all else was dropped, so shorten the system prompt, the tools or the current exchange, or go on with new input"
	return &err
}

func (s *step) moved() bool { return !sameView(s.window, s.at.Window) }

func sameView(a, b ledger.Window) bool {
	return a.From == b.From && a.Summary == b.Summary && maps.Equal(a.Cuts, b.Cuts)
}

// announce tells of a move, once the server has taken the request.
func (s *step) announce(ctx context.Context) {
	if s.announced || !s.moved() {
		return
	}
	s.announced = true
	dropped, shortened := window.Dropped(s.at.Window, s.window, s.at.Messages), window.Shortened(s.window, s.at.Messages)
	s.result.Dropped += len(dropped)
	s.log(ctx, slog.LevelInfo, "the window moved", slog.Int("dropped", len(dropped)), slog.Int("shortened", shortened), slog.Int("window", s.size))
	if s.emit != nil {
		event := WindowMoved{Shortened: shortened, Summary: s.window.Summary, Tokens: s.size}
		for _, m := range dropped {
			event.Dropped = append(event.Dropped, m.Clone())
		}
		s.emit(event)
	}
}
