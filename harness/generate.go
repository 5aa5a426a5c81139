package harness

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/internal/window"
	"github.com/reins/reins/provider"
)

// generate gets one reply, sending less after each overflow.
func (r *run) generate(ctx context.Context, at ledger.Position) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.checkLimits(); err != nil {
		return err
	}
	s := r.newStep(at)
	for {
		req := r.request(at)
		if err := s.fit(ctx, req); err != nil {
			return s.fail(ctx, err)
		}
		if forward := req.OnDelta; forward != nil && s.moved() {
			req.OnDelta = func(d provider.Delta) {
				s.announce(ctx)
				forward(d)
			}
		}
		r.result.Steps++
		resp, err := r.agent.Provider.Generate(ctx, req)
		if err == nil {
			return s.reply(ctx, req, resp)
		}
		failed := r.count(err)
		if failed != nil && failed.Is(provider.ErrFiltered) && failed.Param == provider.ParamPrompt {
			return errors.Join(err, s.block(ctx))
		}
		if failed == nil || !s.learn(req, failed) || r.streamed || s.overflows > 2*lastResort {
			return s.fail(ctx, err)
		}
		if err := ctx.Err(); err != nil {
			return s.fail(ctx, err)
		}
	}
}

func (s *step) reply(ctx context.Context, req *provider.Request, resp *provider.Response) error {
	if resp == nil || text.Trim(resp.Message.Text) == "" && len(resp.Message.Calls) == 0 {
		return &provider.Error{Kind: provider.ErrBadReply, Message: "the provider returned neither text nor calls"}
	}
	s.result.Usage = s.result.Usage.Add(resp.Usage)
	for _, warning := range resp.Warnings {
		s.warn(ctx, warning)
	}
	s.log(ctx, slog.LevelDebug, "model replied", slog.Int("step", s.result.Steps),
		slog.Int("calls", len(resp.Message.Calls)), slog.Int("tokens", resp.Usage.Total()))

	reply := ledger.Record{Kind: ledger.KindReply, Message: resp.Message, Model: resp.Model, Usage: resp.Usage, Sent: window.Size(req)}
	reply.Message.Role = provider.RoleAssistant
	// A whole reply has been paid for, so it is kept even after a cancel.
	if err := s.store(ctx, s.proven(resp, reply.Sent), reply); err != nil {
		return err
	}
	s.announce(ctx)
	return nil
}

// block notes a filter's refusal. The move is stored too, since its summary may be what is withheld next.
func (s *step) block(ctx context.Context) error {
	s.window.Cuts = maps.Clone(s.at.Window.Cuts) // a new one may be of a question that is withheld
	maps.DeleteFunc(s.window.Cuts, func(index, _ int) bool { return index < s.window.From })
	if err := s.store(ctx, s.window, ledger.Record{Kind: ledger.KindBlocked}); err != nil {
		return err
	}
	s.announce(ctx)
	return nil
}

// fail returns err. Of the step, it keeps only a size that the server has shown.
func (s *step) fail(ctx context.Context, err error) error {
	w := s.at.Window
	if s.stated == 0 || s.stated == w.Tokens {
		return err
	}
	w.Tokens = s.stated
	if unrecorded := s.lease.Keep(ctx, ledger.Record{Kind: ledger.KindWindow, Window: w}); unrecorded != nil {
		return errors.Join(err, unrecorded)
	}
	return err
}

// store appends a record, after w if that is new.
func (s *step) store(ctx context.Context, w ledger.Window, record ledger.Record) error {
	if stored := s.at.Window; w.Tokens == stored.Tokens && w.Setting == stored.Setting && sameView(w, stored) {
		return s.lease.Keep(ctx, record)
	}
	return s.lease.Keep(ctx, ledger.Record{Kind: ledger.KindWindow, Window: w}, record)
}

// count adds what a failed request cost, and returns its error if it is the provider's.
func (r *run) count(err error) *provider.Error {
	failed, ok := errors.AsType[*provider.Error](err)
	if ok {
		r.result.Usage = r.result.Usage.Add(failed.Usage)
	}
	return failed
}

func (r *run) warn(ctx context.Context, warning string) {
	if !slices.Contains(r.result.Warnings, warning) {
		r.result.Warnings = append(r.result.Warnings, warning)
		r.log(ctx, slog.LevelWarn, warning)
	}
}

func (r *run) request(at ledger.Position) *provider.Request {
	a := r.agent
	req := &provider.Request{
		System: a.System, Tools: a.Tools.List(),
		ToolChoice: a.ToolChoice, Sampling: a.Sampling, MaxOutputTokens: a.MaxOutputTokens,
	}
	if req.ToolChoice.Mode == provider.ToolsRequired && len(at.Messages) > at.InputEnd {
		req.ToolChoice = provider.ToolChoice{} // or the model could never answer
	}
	if r.answer != nil {
		r.answer.shape(req)
	}
	r.toolsOff = req.ToolChoice.Mode == provider.ToolsNone
	if r.streamed = false; r.emit != nil && !r.inner {
		req.OnDelta = r.forward
	}
	return req
}
