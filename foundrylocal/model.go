package foundrylocal

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
)

// Model is a [provider.Provider] for one variant on a [Server]. It is safe for concurrent use.
//
// A request recovers, once each, from a server that moved to another port, a
// model that was unloaded, an output limit that does not fit the window, and a
// server that cannot do tool calls for this model. It has no timeout but its
// context's, since a reply can take minutes.
//
// Calls and reasoning that the model wrote as text are read as [openai.Config].TextCalls describes.
//
// Requests take turns, so one must not be made from inside another's OnDelta, or
// from a loop over an agent's stream while text is arriving.
type Model struct {
	server  *Server
	variant Variant

	wire     atomic.Pointer[wire]
	window   atomic.Int64 // zero while unknown
	prompted atomic.Bool
	reloads  repair
}

// wire is the chat client for one endpoint.
type wire struct {
	endpoint *endpoint
	chat     *openai.Chat
}

// ID returns the exact id of the variant in use.
func (m *Model) ID() string { return m.variant.ID }

// Generate asks the model for its next message.
func (m *Model) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	if req == nil {
		return nil, errors.New("foundrylocal: the request is nil")
	}
	x := &exchange{model: m, req: req, used: map[int]bool{}}
	for {
		resp, err := x.send(ctx)
		if err == nil {
			resp.ContextWindow = int(m.window.Load())
			return resp, nil
		}
		if err = x.recover(ctx, err); err != nil {
			return nil, err
		}
	}
}

func (m *Model) chatAt(e *endpoint) (*openai.Chat, error) {
	if w := m.wire.Load(); w != nil && w.endpoint == e {
		return w.chat, nil
	}
	chat, err := openai.NewChat(openai.Config{
		BaseURL: e.base + "/v1", Model: m.variant.ID, HTTPClient: e.client,
		NoRetries: true, // its 500s are not passing, and can take minutes to come
		Dialect:   openai.Dialect{MaxTokens: true, InlineSchema: true},
	})
	if err == nil {
		m.wire.Store(&wire{e, chat})
	}
	return chat, err
}

// reload loads the model again, unless that has been tried since seen.
func (m *Model) reload(ctx context.Context, e *endpoint, seen *attempt) error {
	return e.hold(ctx, wholeServer, func() error {
		return m.reloads.once(ctx, seen, func() error {
			_, err := e.command(ctx, "load", e.load, m.variant.legacy.loadQuery(), &m.variant)
			return err
		})
	})
}

// outputLimit is sent when the caller sets none, since without a limit some
// servers report a cut reply as whole.
func (m *Model) outputLimit() int {
	if window := int(m.window.Load()); window > 0 {
		return min(max(window/4, 1), 4096)
	}
	return 2048
}
