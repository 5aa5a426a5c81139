// Package textcalls recovers the tool calls and the reasoning that a model wrote
// into its text, and writes tools, calls and results as text for servers that
// take no other form.
package textcalls

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// MaxCalls is the most calls that one reply may make, natively or as text.
const MaxCalls = 1024

// Sender sends a request as it is.
type Sender func(context.Context, *provider.Request) (*provider.Response, error)

// Generate sends wire, and reads the reply as the answer to req.
// wire is req itself, or req as [Prompt] or [History] rewrote it.
func Generate(ctx context.Context, req, wire *provider.Request, send Sender) (*provider.Response, error) {
	s := &scanner{onDelta: req.OnDelta}
	if req.ToolChoice.Mode != provider.ToolsNone {
		s.offered, s.history = req.Tools, req.Messages
	}
	sent := *wire
	if req.OnDelta != nil {
		sent.OnDelta = s.write
	}
	resp, err := send(ctx, &sent)
	if failed, ok := errors.AsType[*provider.Error](err); ok && failed.Partial != "" {
		s.onDelta = nil // what was held back stays so
		failed.Partial = s.finish(provider.Assistant(failed.Partial), req.OnDelta != nil).Text
	}
	if err != nil {
		return nil, err
	}

	resp.Message = s.finish(resp.Message, req.OnDelta != nil)
	switch m := resp.Message; {
	case len(m.Calls) > MaxCalls:
		return nil, &provider.Error{Kind: provider.ErrBadReply, Message: fmt.Sprintf("it has over %d tool calls", MaxCalls), Usage: resp.Usage}
	case len(m.Calls) == 0 && text.Trim(m.Text) == "":
		return nil, &provider.Error{Kind: provider.ErrBadReply, Message: "it has reasoning, but neither text nor calls", Usage: resp.Usage}
	case len(wire.Tools) == 0: // so Prompt has asked for one call at a time
		resp.Message.Calls = beforeGuess(m.Calls, req.Messages)
	}
	return resp, nil
}

// finish returns m with its markup read. If m was streamed, the scanner has its text already.
func (s *scanner) finish(m provider.Message, streamed bool) provider.Message {
	if !streamed {
		s.write(provider.Delta{Reasoning: m.Reasoning})
		s.source.WriteString(m.Text)
	}
	s.final, s.waiting, s.lastClose = true, false, strings.LastIndex(s.source.String(), thinkClose)
	s.scan()
	if len(s.calls) == 0 {
		s.text.flush(s)
	}
	m.Text, m.Reasoning = s.text.String(), s.reasoning.String()
	if len(m.Calls) == 0 { // beside native calls, the markup is only their echo
		m.Calls = slices.Clip(s.calls)
	}
	return m
}
