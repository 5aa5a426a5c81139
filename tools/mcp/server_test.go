package mcp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/mcp"
)

func TestRoundTrip(t *testing.T) {
	for name, dial := range transports {
		t.Run(name, func(t *testing.T) {
			c, ctx := dial(t), t.Context()
			reg := everyTool(t, c, risk.Low)
			expectLevels(t, reg, map[string]risk.Level{"echo": risk.Low, "create": risk.Medium, "delete": risk.High})

			const big = `{"n":123456789012345678901234567890,"s":"<é>"}`
			expect(t, dispatch(ctx, reg, "echo", big), tools.Succeeded, big)
			expect(t, dispatch(ctx, reg, "create", `{}`), tools.Succeeded, "done")
			expect(t, dispatch(ctx, reg, "delete", `{}`), tools.Failed, "Refused")
			expect(t, dispatch(ctx, reg, "lost", `{}`), tools.Unknown)
			for tool, want := range map[string]string{"fail": "Error: the disk is full", "panic": "Error: the tool panicked: oops"} {
				if got := dispatch(ctx, reg, tool, `{}`); got.Text != want {
					t.Errorf("got %q, want %q", got.Text, want)
				}
			}

			// The server's policy would run it, but the client checked it as low.
			expect(t, dispatch(ctx, reg, "rated", `{"level":"medium"}`), tools.Failed, "Refused")
			expect(t, dispatch(ctx, everyTool(t, c, risk.Medium), "rated", `{"level":"medium"}`), tools.Succeeded)

			expect(t, dispatch(briefly(t), reg, "wait", `{}`), tools.Unknown)
			expect(t, dispatch(ctx, reg, "interrupted", `{}`), tools.Succeeded, "yes")

			time.AfterFunc(300*time.Millisecond, func() { _ = c.Close() })
			expect(t, dispatch(ctx, reg, "wait", `{}`), tools.Unknown, "closed during the call")
			expect(t, dispatch(ctx, reg, "create", `{}`), tools.Failed, "was not sent")
		})
	}
}

func TestServerAsks(t *testing.T) {
	s := newServer()
	s.Approve = func(_ context.Context, req tools.Request) (tools.Decision, error) {
		return tools.Decision{Allow: req.Call.Name == "delete"}, nil
	}
	url, _ := serve(t, s)
	expect(t, dispatch(t.Context(), everyTool(t, connect(t, url), risk.Low), "delete", `{}`), tools.Succeeded, "done")
}

func TestStoppingInterruptsCalls(t *testing.T) {
	s := newServer()
	url, stop := serve(t, s)
	reg := everyTool(t, connect(t, url), risk.Low)
	time.AfterFunc(300*time.Millisecond, stop)
	expect(t, dispatch(t.Context(), reg, "wait", `{}`), tools.Unknown)
	expect(t, dispatch(t.Context(), s.Tools, "interrupted", `{}`), tools.Succeeded, "yes")
}

func TestHandlerGuards(t *testing.T) {
	const hello = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"t","version":"1"}}}`
	for name, tt := range map[string]struct {
		token, from, host, header, value string
		want                             int
	}{
		"local":           {"", "127.0.0.1:9", "localhost", "X", "", http.StatusOK},
		"web page":        {"", "127.0.0.1:9", "localhost", "Origin", "http://localhost", http.StatusForbidden},
		"another host":    {"", "127.0.0.1:9", "example.test", "X", "", http.StatusForbidden},
		"another machine": {"", "192.0.2.1:9", "localhost", "X", "", http.StatusForbidden},
		"wrong token":     {token, "127.0.0.1:9", "localhost", "Authorization", "Bearer other", http.StatusUnauthorized},
		"token":           {token, "192.0.2.1:9", "example.test", "Authorization", "Bearer " + token, http.StatusOK},
	} {
		r, w := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/mcp", strings.NewReader(hello)), httptest.NewRecorder()
		r.RemoteAddr, r.Host = tt.from, tt.host
		r.Header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, tt.header: {tt.value}}
		testkit.Must((&mcp.Server{Token: tt.token}).Handler(t.Context())).ServeHTTP(w, r)
		if w.Code != tt.want {
			t.Errorf("%s: got %d, want %d: %s", name, w.Code, tt.want, w.Body)
		}
	}
}

func TestBadServer(t *testing.T) {
	_, err := (&mcp.Server{}).Listen("0.0.0.0:0")
	expectError(t, err, "needs a Token")
	expectError(t, (&mcp.Server{Limits: tools.Limits{Output: -1}}).ServeStdio(t.Context()), "negative")

	odd := tools.Raw("odd", "", risk.Low, json.RawMessage(`{"type":"object","properties":{"a":{"type":"object","x-mcp-header":"a b"}}}`),
		func(context.Context, json.RawMessage) (string, error) { return "", nil })
	_, err = (&mcp.Server{Tools: testkit.Must(tools.NewRegistry(odd))}).Handler(t.Context())
	expectError(t, err, `"odd"`, "header")
}

func BenchmarkCall(b *testing.B) {
	for name, dial := range transports {
		b.Run(name, func(b *testing.B) {
			reg := everyTool(b, dial(b), risk.Low)
			b.ReportAllocs()
			for b.Loop() {
				if got := dispatch(b.Context(), reg, "echo", `{"n":1}`); got.Err != nil {
					b.Fatal(got.Err)
				}
			}
		})
	}
}
