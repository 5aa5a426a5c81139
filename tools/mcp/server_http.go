package mcp

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/schema"
	"github.com/reins/reins/internal/toolserver"
)

const (
	sessionless = "2026-07-28" // the first version of the protocol without sessions
	idleSession = 24 * time.Hour
)

// Listen binds addr, which needs a Token unless it is a loopback address. An
// address with no host, such as ":3001", is loopback.
func (s *Server) Listen(addr string) (net.Listener, error) {
	l, err := toolserver.Listen(addr, s.Token)
	if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	return l, nil
}

// Serve answers on l with [Server.Handler] until ctx ends, and closes l.
// It is plain HTTP: beyond this machine, wrap l with [crypto/tls.NewListener].
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h, err := s.Handler(ctx)
	if err != nil {
		_ = l.Close()
		return err
	}
	return toolserver.Serve(ctx, l, h)
}

// Handler speaks streamable HTTP, at any path, until ctx ends, which also cancels
// the calls that are running.
//
// It refuses any request that a web page could have made. Without a Token it
// also refuses any that does not come from this machine and name it as its host.
func (s *Server) Handler(ctx context.Context) (http.Handler, error) {
	server, err := s.build(ctx)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() {
		for session := range server.Sessions() {
			_ = session.Close()
		}
	})
	handler := func(stateless bool) http.Handler {
		return sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{
			Stateless: stateless, SessionTimeout: idleSession, PropagateRequestCancellation: true, MaxRequestBodyBytes: schema.MaxSize,
			DisableLocalhostProtection: true, // Admit does that, and lets a proxy with the token through
		})
	}
	// The SDK serves new clients only without sessions, and older ones can cancel a call only within one.
	current, older := handler(true), handler(false)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch code, why := toolserver.Admit(w, r, s.Token); {
		case code != 0:
			http.Error(w, why, code)
		case ctx.Err() != nil:
			http.Error(w, "the server has stopped", http.StatusServiceUnavailable)
		case r.Header.Get("Mcp-Protocol-Version") >= sessionless:
			current.ServeHTTP(w, r)
		default:
			older.ServeHTTP(w, r)
		}
	}), nil
}
