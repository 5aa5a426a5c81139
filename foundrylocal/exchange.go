package foundrylocal

import (
	"cmp"
	"context"
	"fmt"

	"github.com/reins/reins/internal/textcalls"
	"github.com/reins/reins/provider"
)

// exchange is one call of Generate, over however many attempts it takes.
type exchange struct {
	model *Model
	req   *provider.Request

	// What the last attempt did.
	endpoint  *endpoint
	loadsSeen *attempt
	sent      *provider.Request
	delivered bool // the caller has seen part of a reply, so there is no going back

	// What recovery has changed.
	used          map[int]bool // by index in remedies
	limit         int
	prompted      bool
	tryingPrompt  bool // remember prompted tools if they work
	insisting     bool // the model ignored a forced tool choice
	unconstrained bool
	plain         bool
	wasted        provider.Usage
}

// send makes one attempt.
func (x *exchange) send(ctx context.Context) (resp *provider.Response, err error) {
	m := x.model
	x.endpoint = m.server.current.Load()
	chat, err := m.chatAt(x.endpoint)
	if err != nil {
		return nil, err
	}
	req := *x.req
	forced := req.ToolChoice.Mode == provider.ToolsRequired
	if err := textcalls.Narrow(&req); err != nil {
		return nil, fmt.Errorf("foundrylocal: %w", err)
	}
	// A forced reply may be thrown away, so it is passed on only when it is whole.
	live := req.OnDelta != nil && !forced && !x.plain
	if req.OnDelta = nil; live {
		req.OnDelta = x.deliver
	}

	err = x.endpoint.hold(ctx, wholeServer/int64(max(m.server.opts.Parallel, 1)), func() error {
		x.loadsSeen, x.sent = m.reloads.last.Load(), x.adapt(&req) // after the wait, to use what others have learnt
		resp, err = textcalls.Generate(ctx, &req, x.sent, chat.Generate)
		return err
	})
	if err != nil {
		return nil, err
	}
	if resp.Usage.Output >= x.sent.MaxOutputTokens { // not every generation says so
		return nil, &provider.Error{Kind: provider.ErrCutOff, Partial: resp.Message.Text, Usage: resp.Usage}
	}
	if forced {
		if err := textcalls.RequireCall(resp, req.Tools, x.insisting); err != nil {
			return nil, err
		}
	}
	// A call with no id was recovered from text, so the model could not follow the server's form.
	if calls := resp.Message.Calls; x.tryingPrompt || x.endpoint.ownCallForm && !x.insisting && len(calls) > 0 && calls[0].ID == "" {
		m.prompted.Store(true)
	}
	if !live {
		textcalls.Replay(&resp.Message, x.req.OnDelta)
	}
	resp.Usage = resp.Usage.Add(x.wasted)
	return resp, nil
}

func (x *exchange) deliver(d provider.Delta) {
	if d != (provider.Delta{}) {
		x.delivered = true
		x.req.OnDelta(d)
	}
}

// adapt returns req as this server and model need it.
func (x *exchange) adapt(req *provider.Request) *provider.Request {
	e, sent := x.endpoint, new(*req)
	if x.prompted || x.model.prompted.Load() {
		sent = textcalls.Prompt(req)
	} else {
		if e.dropsToolHistory {
			sent = textcalls.History(req)
		}
		if sent.Tools = simplify(req.Tools, e.flatDescriptions); req.ToolChoice.Mode == provider.ToolsNone {
			sent.Tools = nil // or they are still shown to the model, which writes calls as text
		}
	}
	if x.insisting {
		textcalls.Insist(sent, req.Tools)
	} else if len(req.OutputSchema) > 0 {
		sent.System = withSchema(sent.System, req.OutputSchema)
	}
	mayCall := len(req.Tools) > 0 && req.ToolChoice.Mode != provider.ToolsNone && !x.insisting // which a constraint would prevent
	if !e.enforcesSchemas || x.unconstrained || mayCall {
		sent.OutputSchema = nil
	}
	sent.MaxOutputTokens = cmp.Or(x.limit, req.MaxOutputTokens, x.model.outputLimit())
	return sent
}
