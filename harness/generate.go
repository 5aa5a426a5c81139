package harness

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/internal/window"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
)

func (r *run) generate(ctx context.Context, at memory.Position) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := r.checkLimits(); err != nil {
		return err
	}
	req := r.request(at)
	if err := r.fit(ctx, at, req); err != nil {
		return err
	}
	r.result.Steps++
	resp, err := r.agent.Provider.Generate(ctx, req)
	if err != nil {
		return r.afterFailure(ctx, req, err)
	}
	if resp == nil || text.Trim(resp.Message.Text) == "" && len(resp.Message.Calls) == 0 {
		return &provider.Error{Kind: provider.ErrBadReply, Message: "the provider returned neither text nor calls"}
	}
	r.result.Usage = r.result.Usage.Add(resp.Usage)
	for _, warning := range resp.Warnings {
		r.warn(ctx, warning)
	}
	r.log(ctx, slog.LevelDebug, "model replied", slog.Int("step", r.result.Steps),
		slog.Int("calls", len(resp.Message.Calls)), slog.Int("tokens", resp.Usage.Total()))

	reply := memory.Record{Kind: memory.KindReply, Message: resp.Message, Model: resp.Model, Usage: resp.Usage, Sent: window.Size(req)}
	reply.Message.Role = provider.RoleAssistant
	records := append(r.reported(resp), reply)
	r.overflows, r.overflow, r.overflowed = 0, nil, window.Gauge{}
	// A whole reply has been paid for, so it is kept even after a cancel.
	return r.lease.Append(context.WithoutCancel(ctx), records...)
}

// afterFailure returns nil if the step can be tried again with a smaller request.
func (r *run) afterFailure(ctx context.Context, req *provider.Request, err error) error {
	failed := r.count(err)
	if failed == nil {
		return err
	}
	if failed.Is(provider.ErrFiltered) && failed.Param == provider.ParamPrompt {
		return errors.Join(err, r.lease.Append(context.WithoutCancel(ctx), memory.Record{Kind: memory.KindBlocked}))
	}
	retry, unrecorded := r.learn(ctx, req, failed)
	if retry {
		return nil
	}
	if unrecorded != nil {
		return errors.Join(err, unrecorded)
	}
	return err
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

func (r *run) request(at memory.Position) *provider.Request {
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
	if r.streamed = false; r.emit != nil {
		req.OnDelta = r.forward
	}
	return req
}
