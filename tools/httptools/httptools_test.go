package httptools

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

type query struct {
	Name  string `json:"name,omitempty"`
	Count int    `json:"count,omitempty"`
}

func newServer(ran *atomic.Int32) *Server {
	echo := func(_ context.Context, q query) (query, error) { ran.Add(1); return q, nil }
	slow := tools.Func("slow", "", risk.Medium, func(ctx context.Context, _ query) (string, error) { <-ctx.Done(); return "", ctx.Err() })
	slow.Timeout = time.Millisecond
	return &Server{Policy: risk.Policy{Run: risk.Medium}, Tools: testkit.Must(tools.NewRegistry(
		tools.Func("read", "Reads.", risk.Low, echo), tools.Func("write", "", risk.Medium, echo), tools.Func("wipe", "", risk.High, echo), slow,
		tools.Rate(tools.Func("raised", "", risk.Low, echo), func(query) risk.Assessment { return risk.Assessment{Level: risk.Medium} }),
		tools.Func("page", "", risk.Low, func(context.Context, query) (string, error) { return "<html><script>", nil }),
		tools.Func("panics", "", risk.Low, func(context.Context, query) (string, error) { panic("oh") }),
	))}
}

func TestServer(t *testing.T) {
	const asJSON = "Content-Type: application/json; charset=utf-8"
	for _, c := range []struct {
		request, body, header, token string
		code, runs                   int
		says                         string
	}{
		{request: "GET /tools/", code: 200, says: `"name":"read","description":"Reads.","level":"low","schema":{`},
		{request: "GET /tools/read?name=a+%26b&count=3", code: 200, runs: 1, says: `{"name":"a &b","count":3}`},
		{request: "GET /tools/read", header: "Sec-Fetch-Site: none", code: 200, runs: 1},
		{request: "GET /tools/page", code: 200, says: "text/plain"},
		{request: "GET /tools/read?count=x", code: 400, says: "count"},
		{request: "GET /tools/read?count=1&count=2", code: 400, says: "more than once"},
		{request: "GET /tools/write", code: 405}, {request: "HEAD /tools/read", code: 405}, {request: "GET /tools/raised", code: 403},
		{request: "GET /tools/none", code: 404}, {request: "GET /read", code: 404},
		{request: "GET /tools/panics", code: 500, says: `panicked: oh"`},
		{request: "POST /tools/write", body: "\uFEFF{\"count\":1}\r\n", header: asJSON, code: 200, runs: 1},
		{request: "POST /tools/raised", code: 200, runs: 1},
		{request: "POST /tools/write?count=1", code: 400},
		{request: "POST /tools/write", body: `{}`, header: "Content-Type: text/plain", code: 415},
		{request: "POST /tools/write", body: strings.Repeat(" ", 17<<20), header: asJSON, code: 413},
		{request: "POST /tools/wipe", code: 403, says: "policy"},
		{request: "POST /tools/slow", code: 504, says: `"unknown"`},
		{request: "GET /tools/read", header: "Origin: null", code: 403},
		{request: "GET /tools/read", header: "Referer: https://page.example", code: 403},
		{request: "GET /tools/read", header: "Sec-Fetch-Site: same-site", code: 403},
		{request: "GET /tools/read", header: "Host: rebound.example:1337", code: 403},
		{request: "GET /tools/read", header: "From: 192.0.2.1:5", code: 403},
		{request: "GET /tools", token: "secret", code: 401},
		{request: "GET /tools/read", token: "secret", header: "Authorization: Bearer wrong", code: 401},
		{request: "GET /tools/read", token: "secret\r\n", header: "Authorization: bearer secret", code: 200, runs: 1},
	} {
		var ran atomic.Int32
		method, target, _ := strings.Cut(c.request, " ")
		r, w, s := httptest.NewRequest(method, target, strings.NewReader(c.body)), httptest.NewRecorder(), newServer(&ran)
		r.Host, r.RemoteAddr, s.Token = "LOCALHOST:1337", "[::1]:5", c.token
		switch name, value, _ := strings.Cut(c.header, ": "); name {
		case "Host":
			r.Host = value
		case "From":
			r.RemoteAddr = value
		default:
			r.Header.Set(name, value)
		}
		if s.ServeHTTP(w, r); w.Code != c.code || int(ran.Load()) != c.runs || !strings.Contains(w.Header().Get("Content-Type")+w.Body.String(), c.says) {
			t.Errorf("%s %s: %d after %d runs: %s", c.request, c.header, w.Code, ran.Load(), w.Body)
		}
	}
}

func TestListen(t *testing.T) {
	s := newServer(new(atomic.Int32))
	for _, addr := range []string{"0.0.0.0:0", "[::]:0", "host.example:0"} {
		if _, err := s.Listen(addr); err == nil || !strings.Contains(err.Error(), "Token") {
			t.Errorf("%s: %v", addr, err)
		}
	}
	l := testkit.Must(s.Listen(" :0"))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := s.Serve(ctx, l); err != nil || !strings.HasPrefix(l.Addr().String(), "127.0.0.1:") {
		t.Errorf("%v on %v", err, l.Addr())
	}
}

func dispatch(t *testing.T, c *Client, a Allowed, arguments string) tools.Result {
	t.Helper()
	registry := testkit.Must(tools.NewRegistry(testkit.Must(c.Tools(t.Context(), a))...))
	return testkit.Must(registry.Dispatch(t.Context(), []provider.ToolCall{{Name: a.Name, Arguments: arguments}}, &tools.Options{Policy: risk.Policy{Run: risk.Medium}}))[0]
}

func TestClient(t *testing.T) {
	s := newServer(new(atomic.Int32))
	s.Token = "secret"
	c := &Client{URL: testkit.Serve(t, s) + "/tools/\r\n", Token: "secret "}
	for _, want := range []struct {
		name, arguments string
		status          tools.Status
		says            string
	}{
		{"write", `{"count":"2"}`, tools.Succeeded, `{"count":2}`}, {"read", `{"other":1}`, tools.Invalid, "other"},
		{"raised", "", tools.Failed, "medium risk"}, {"wipe", "", tools.Refused, "high"}, {"slow", "", tools.Unknown, "timed out"}, {"panics", "", tools.Failed, "HTTP 500"},
	} {
		if got := dispatch(t, c, Allowed{Name: want.name, Level: risk.Low}, want.arguments); got.Status != want.status || !strings.Contains(got.Text, want.says) {
			t.Errorf("%s: %+v", want.name, got)
		}
	}
	for want, bad := range map[string]struct {
		client  Client
		allowed Allowed
	}{
		"lists no tool": {*c, Allowed{Name: "none", Level: risk.Low}}, "needs a Level": {*c, Allowed{Name: "read"}},
		"HTTP 401": {client: Client{URL: c.URL}}, "unencrypted": {client: Client{URL: "http://host.example", Token: "secret"}},
		"not a listing": {client: Client{URL: testkit.Serve(t, testkit.Body(200, "<html>"))}},
	} {
		if _, err := bad.client.Tools(t.Context(), bad.allowed); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestServerWithNoListing(t *testing.T) {
	var dropped atomic.Int32
	mux := http.NewServeMux()
	mux.HandleFunc("GET /tools/echo", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, "\uFEFF"+r.URL.RawQuery+strings.Join(r.TransferEncoding, ""))
	})
	mux.HandleFunc("GET /tools/drop", func(http.ResponseWriter, *http.Request) { dropped.Add(1); panic(http.ErrAbortHandler) })
	mux.Handle("GET /tools/moved", http.RedirectHandler("/tools/drop", http.StatusTemporaryRedirect))
	c := &Client{URL: testkit.Serve(t, mux)}

	if got := dispatch(t, c, Allowed{Name: "echo", Level: risk.Low}, `{"a":"x&y=#","n":[1],"z":null}`); got.Text != "a=x%26y%3D%23&n=%5B1%5D" {
		t.Errorf("got %+v", got)
	}
	if got := dispatch(t, c, Allowed{Name: "echo", Level: risk.Low, Schema: json.RawMessage(`{"type":"object","required":["a"]}`)}, `{}`); got.Status != tools.Invalid {
		t.Errorf("got %+v", got)
	}
	if got := dispatch(t, c, Allowed{Name: "moved", Level: risk.Low}, ""); got.Status != tools.Failed {
		t.Errorf("got %+v", got)
	}
	if got := dispatch(t, c, Allowed{Name: "drop", Level: risk.Medium}, ""); !errors.Is(got.Err, tools.ErrUnknownOutcome) || got.Status != tools.Unknown || dropped.Load() != 1 {
		t.Errorf("got %+v after %d requests", got, dropped.Load())
	}
}

func BenchmarkCall(b *testing.B) {
	remote := testkit.Must((&Client{URL: testkit.Serve(b, newServer(new(atomic.Int32)))}).Tools(b.Context(), Allowed{Name: "read", Level: risk.Low}))
	registry := testkit.Must(tools.NewRegistry(remote...))
	for b.Loop() {
		if result := testkit.Must(registry.Dispatch(b.Context(), []provider.ToolCall{{Name: "read", Arguments: `{"count":1}`}}, nil))[0]; result.Err != nil {
			b.Fatal(result.Err)
		}
	}
}
