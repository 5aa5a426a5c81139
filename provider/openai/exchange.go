package openai

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/internal/textcalls"
	"github.com/reins/reins/provider"
)

func (c *client) generate(ctx context.Context, p protocol, req *provider.Request) (resp *provider.Response, err error) {
	if req == nil || len(req.Messages) == 0 {
		return nil, errors.New("openai: the request has no messages")
	}
	exchange := func(ctx context.Context, req *provider.Request) (*provider.Response, error) {
		resp, err := c.exchange(ctx, p, req)
		if failed, ok := errors.AsType[*provider.Error](err); ok && failed.Overflow.Window > 0 {
			c.window.Store(int64(failed.Overflow.Window))
		}
		return resp, err
	}
	if c.toolForm.prompted.Load() {
		return generatePrompted(ctx, req, exchange)
	}
	if c.textCalls {
		resp, err = textcalls.Generate(ctx, req, req, exchange)
	} else {
		resp, err = exchange(ctx, req)
	}
	if errors.Is(err, errNeedsPrompt) {
		return generatePrompted(ctx, req, exchange)
	}
	return resp, err
}

// exchange sends req until the server takes it, or fails in a way that no change or wait can mend.
func (c *client) exchange(ctx context.Context, p protocol, req *provider.Request) (*provider.Response, error) {
	changes := c.lessons.recall(req)
	tried := changes &^ otherLimitName // either name may be rejected, once the deployment has another model
	body := httpapi.NewBody()
	defer func() { body.Release() }()
	for retries, known := 0, changes; ; body = body.Renew() {
		if err := p.encode(body, req, changes); err != nil {
			return nil, fmt.Errorf("openai: %w", err)
		}
		raw, err := c.endpoint.Post(ctx, body)
		if c.needsPrompt(ctx, req) {
			if err == nil {
				_ = raw.Body.Close()
			}
			return nil, errNeedsPrompt
		}
		if err != nil {
			next := adapt(req, tried, err)
			if next == 0 {
				return nil, err
			}
			changes, tried = changes^next, tried|next
			continue
		}
		if changes != known {
			c.lessons.learn(req, changes)
		}
		resp, err := p.receive(ctx, req, raw)
		if err == nil {
			resp.Model, resp.ContextWindow, resp.Warnings = c.model, int(c.window.Load()), warnings(req, changes)
			return resp, nil
		}
		early, ok := errors.AsType[*earlyLimit](err)
		if !ok {
			return nil, err
		}
		if c.noRetries || !httpapi.Backoff(ctx, retries, early.error) {
			return nil, early.error
		}
		retries++
	}
}

// earlyLimit is a rate limit inside a successful response, before any of the reply.
type earlyLimit struct{ error }

// draft is the part of a reply that has arrived.
type draft struct {
	api *httpapi.Client
	req *provider.Request

	text, reasoning, refusal strings.Builder
	usage                    provider.Usage
	stopped                  *provider.Error // why the server ended it, if not in success
}

func (d *draft) deliver(delta provider.Delta) {
	if delta.Text == "" && delta.Reasoning == "" {
		return
	}
	d.text.WriteString(delta.Text)
	d.reasoning.WriteString(delta.Reasoning)
	if d.req.OnDelta != nil {
		d.req.OnDelta(delta)
	}
}

// read takes resp through r, which fills in d.
func (d *draft) read(ctx context.Context, resp *http.Response, r httpapi.Receiver) error {
	err := httpapi.Receive(ctx, resp, r)
	if failed, ok := errors.AsType[*provider.Error](err); ok && d.stopped == nil {
		d.stopped = failed
	} else if !ok {
		return err
	}
	return nil
}

// response returns the draft with these calls, if that is a whole reply.
func (d *draft) response(calls []provider.ToolCall) (*provider.Response, error) {
	m := provider.Message{Role: provider.RoleAssistant, Text: d.text.String(), Reasoning: d.reasoning.String(), Calls: calls}
	failed := d.stopped
	switch {
	case d.refusal.Len() > 0:
		failed = &provider.Error{Kind: provider.ErrRefused, Message: d.api.Quote(d.refusal.String())}
	case failed != nil:
	case len(calls) == 0 && text.Trim(m.Text) == "":
		failed = &provider.Error{Kind: provider.ErrBadReply, Message: "it has neither text nor calls"}
	default:
		return &provider.Response{Message: m, Usage: d.usage}, nil
	}
	if failed.Usage = d.usage; !failed.Is(provider.ErrFiltered) {
		failed.Partial = m.Text
	}
	if failed.Is(provider.ErrRateLimited) && m.Text == "" && m.Reasoning == "" {
		return nil, &earlyLimit{failed}
	}
	return nil, failed
}

// fail marks the reply as broken, unless the server has given a better reason.
func (d *draft) fail(message string) {
	if d.stopped == nil {
		d.stopped = &provider.Error{Kind: provider.ErrBadReply, Message: message}
	}
}
