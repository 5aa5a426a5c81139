package harness

import (
	"cmp"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/window"
	"github.com/reins/reins/provider"
)

// minGuess is the smallest window that is believed without the server's word.
const minGuess = 1024

// learn notes what a failure shows of the window, and reports whether it was an overflow.
func (s *step) learn(req *provider.Request, failed *provider.Error) bool {
	o, sent := failed.Overflow, window.Size(req)
	switch {
	case failed.Is(provider.ErrCutOff) && filledWindow(failed.Usage, req.MaxOutputTokens):
		o = provider.Overflow{Window: failed.Usage.Total(), Input: failed.Usage.Input}
	case !failed.Is(provider.ErrContextOverflow):
		return false
	case o.Input <= 0:
		o.Input = max(s.gauge.Estimate(sent), o.Window-req.MaxOutputTokens+1)
	}
	if o.Window > 0 {
		s.stated, s.guessed, s.size = o.Window, 0, smaller(s.agent.Window.Tokens, o.Window)
	} else { // all that is known is that this was too much
		quarters := 3 - min(s.overflows/3, 1) // halving, if three small steps were not enough
		s.guessed = smaller(s.size, max(o.Input*quarters/4+min(req.MaxOutputTokens, s.agent.MaxOutputTokens), 1))
		s.size = s.guessed
	}
	s.overflows++
	s.gauge, s.refused = window.Gauge{Size: sent, Tokens: o.Input}, refusal{failed, sent, s.window.From, req.MaxOutputTokens}
	return true
}

// filledWindow tells a reply that ran into the end of the window from one that reached
// a limit, the request's or the server's own. Servers report both alike, so it goes by
// which number is round.
func filledWindow(u provider.Usage, limit int) bool {
	return u.Input > u.Output && (u.Total()+1)%256 <= 2 && u.Output != limit && u.Output%128 != 0 && u.Output%50 != 0
}

// proven returns the window to store with a reply to a request of this size.
func (s *step) proven(resp *provider.Response, sent int) ledger.Window {
	w, setting := s.window, s.agent.Window.Tokens
	// A server may enforce less than it advertises, so only a change in that undoes what an overflow taught.
	given, accepted := smaller(setting, resp.ContextWindow), resp.Usage.Input
	if resp.Model != s.at.Model || given != 0 && given != w.Setting {
		w.Tokens, w.Setting = 0, given
	} else {
		accepted = max(accepted, s.at.Counted)
	}
	if w.Tokens = cmp.Or(s.stated, w.Tokens); s.guessed > 0 {
		// The guess was made from an estimate, which the reply's count corrects.
		guess := max(s.guessed, window.Gauge{Size: sent, Tokens: resp.Usage.Input}.Estimate(s.refused.size)*3/4)
		room := cmp.Or(min(s.agent.MaxOutputTokens, accepted), min(accepted/3+1, smallWindow))
		w.Tokens = smaller(w.Tokens, max(guess, accepted+room, minGuess))
	}
	if resp.Usage.Total() > w.Tokens { // the server has just taken more
		w.Tokens = 0
	}
	if w.Tokens = smaller(w.Tokens, resp.ContextWindow); w.Tokens == 0 {
		w.Setting = 0
	} else if given != 0 {
		w.Setting = given
	}
	if size := smaller(setting, w.Tokens); s.overflows == 0 && (size == 0 || size > s.size) { // the move was for a size that no longer holds
		w.From, w.Summary, w.Cuts = s.at.Window.From, s.at.Window.Summary, s.at.Window.Cuts
	}
	return w
}
