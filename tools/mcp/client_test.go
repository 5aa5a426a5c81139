package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/mcp"
)

// answer writes the response to the request with this id.
type answer func(w http.ResponseWriter, id json.RawMessage)

func reply(member string) answer {
	return func(w http.ResponseWriter, id json.RawMessage) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprintf(w, "{\n\"jsonrpc\": \"2.0\",\n\"id\": %s,\n%s}", id, member)
	}
}

// fake is a server that lists pages by their cursors.
func fake(pages map[string]string, call answer) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var req struct {
			ID     json.RawMessage
			Method string
			Params struct{ Cursor string }
		}
		_ = json.NewDecoder(r.Body).Decode(&req)
		switch req.Method {
		case "initialize":
			reply(`"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"fake","version":"1"}}`)(w, req.ID)
		case "tools/list":
			reply(`"result":`+pages[req.Params.Cursor])(w, req.ID)
		case "tools/call":
			call(w, req.ID)
		case "notifications/initialized":
			w.WriteHeader(http.StatusAccepted)
		default:
			w.WriteHeader(http.StatusBadRequest)
		}
	}
}

var oneTool = map[string]string{"": `{"tools":[{"name":"do","inputSchema":{"type":"object"}}]}`}

func TestListing(t *testing.T) {
	const schema = `{"$schema":"https://json-schema.org/draft/2020-12/schema","type":"object","properties":{"z":{"const":9007199254740993},"a":{"type":"string"}}}`
	c := connect(t, testkit.Serve(t, fake(map[string]string{
		"":  `{"tools":[{"name":"bare"},{"name":"titled","annotations":{"title":"T"},"inputSchema":` + schema + `}],"nextCursor":"2"}`,
		"2": `{"tools":[{"name":"reads","annotations":{"readOnlyHint":true}},{"name":"writes","annotations":{"readOnlyHint":false}}],"nextCursor":"3"}`,
		"3": `{"tools":[{"name":"deletes","annotations":{"readOnlyHint":true,"destructiveHint":true}}]}`,
	}, nil)))
	reg := everyTool(t, c, risk.Low)
	expectLevels(t, reg, map[string]risk.Level{"bare": risk.Low, "titled": risk.Low, "reads": risk.Low, "writes": risk.Medium, "deletes": risk.High})
	expectLevels(t, everyTool(t, c, risk.Critical), map[string]risk.Level{"reads": risk.Critical, "deletes": risk.Critical})
	testkit.Contains(t, string(reg.List()[1].Schema), `"z":{"const":9007199254740993},"a"`)

	_, err := c.Tools(mcp.Allowed{Name: "absent", Level: risk.Low}, mcp.Allowed{Name: "bare"})
	expectError(t, err, `no tool "absent"; it has bare, titled, reads, writes, deletes`, `"bare" needs a Level`)

	own := testkit.Must(c.Tools(mcp.Allowed{Name: "bare", Level: risk.Low, As: "mine", Description: "Mine.", Schema: json.RawMessage(schema)}))
	got := testkit.Must(tools.NewRegistry(own...)).List()[0]
	testkit.Contains(t, fmt.Sprintf("%s %s %s", got.Name, got.Description, got.Schema), "mine Mine. {", `"z"`)

	_, err = mcp.Connect(t.Context(), mcp.Endpoint{URL: testkit.Serve(t, fake(map[string]string{"": `{"nextCursor":"2"}`, "2": `{"nextCursor":"2"}`}, nil))})
	expectError(t, err, "pages never end")
}

func TestNames(t *testing.T) {
	long := strings.Repeat("n", 70)
	var called atomic.Value
	server := fake(map[string]string{"": `{"tools":[{"name":"git/log"},{"name":"a.b"},{"name":"a_b"},{"name":"` + long + `1"},{"name":"` + long + `2"}]}`}, reply(`"result":{}`))
	url := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := string(testkit.Must(io.ReadAll(r.Body)))
		called.Store(body)
		r.Body = io.NopCloser(strings.NewReader(body))
		server(w, r)
	}))
	reg := everyTool(t, open(t, mcp.Connect, mcp.Endpoint{URL: url, Prefix: "x."}), risk.Low)
	expectLevels(t, reg, map[string]risk.Level{"x_git_log": risk.Low})

	reg = everyTool(t, connect(t, url), risk.Low)
	var names []string
	for _, tool := range reg.List() {
		names = append(names, tool.Name)
	}
	if diff := cmp.Diff([]string{"git_log", "a_b_2e7336dc", "a_b", long[:55] + "_708f96cb", long[:55] + "_e82b42dc"}, names); diff != "" {
		t.Error(diff)
	}
	expect(t, dispatch(t.Context(), reg, names[1], `{}`), tools.Succeeded)
	testkit.Contains(t, fmt.Sprint(called.Load()), `"name":"a.b"`)
}

func TestContent(t *testing.T) {
	for result, want := range map[string]string{
		`"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}]`:                              "a\nb",
		`"structuredContent":{"id":9007199254740993}`:                                                    `{"id":9007199254740993}`,
		`"content":[{"type":"text","text":"Found 1."}],"structuredContent":{"names":["<a>"]}`:            "Found 1.\n" + `{"names":["<a>"]}`,
		`"content":[{"type":"text","text":"Job 1024."}],"structuredContent":{"failed":2}`:                "Job 1024.\n" + `{"failed":2}`,
		`"content":[{"type":"text","text":"hi"}],"structuredContent":{"content":"hi"}`:                   "hi",
		`"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA"}],"structuredContent":["AAAA"]`: "[audio (audio/wav, 3 bytes) not shown]",
		`"content":[{"type":"resource","resource":{"uri":"x:a","text":"hi"}}]`:                           "[resource x:a]\nhi",
		`"content":[{"type":"resource","resource":{"uri":"x:a","mimeType":"text/plain","blob":"aGk="}}]`: "[resource x:a]\nhi",
		`"content":[{"type":"resource","resource":{"uri":"x:a","blob":"AAAA"}}]`:                         "[resource x:a (unknown type, 3 bytes) not shown]",
		`"content":[{"type":"resource_link","name":"a","uri":"data:image/png;base64,AAAA"}]`:             "[link a: data:image/png;base64,…]",
		`"isError":true`: "Error: the tool failed and gave no reason",
	} {
		reg := everyTool(t, connect(t, testkit.Serve(t, fake(oneTool, reply(`"result":{`+result+`}`)))), risk.Low)
		if got := dispatch(t.Context(), reg, "do", `{}`).Text; got != want {
			t.Errorf("%s: got %q, want %q", result, got, want)
		}
	}
}

func TestFailedCalls(t *testing.T) {
	elsewhere := testkit.Serve(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	status := func(code int) answer {
		return func(w http.ResponseWriter, _ json.RawMessage) {
			w.Header().Set("Location", elsewhere)
			http.Error(w, "not with "+token, code)
		}
	}
	stream := func(events string) answer {
		return func(w http.ResponseWriter, _ json.RawMessage) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, events)
		}
	}
	for name, tt := range map[string]struct {
		answer answer
		status tools.Status
		text   string
	}{
		"dropped":         {func(http.ResponseWriter, json.RawMessage) { panic(http.ErrAbortHandler) }, tools.Unknown, "EOF"},
		"stream ends":     {stream(": wait\n\n"), tools.Unknown, "no answer came"},
		"cannot resume":   {stream("id: 1\nretry: 1\ndata:\n\n"), tools.Unknown, "no answer came"},
		"gateway":         {status(http.StatusBadGateway), tools.Unknown, "Bad Gateway"},
		"relayed timeout": {reply(`"error":{"code":-32001,"message":"timed out"}`), tools.Unknown, "timed out"},
		"too long":        {reply(`"result":{"x":"` + strings.Repeat("x", 32<<20) + `"}`), tools.Unknown, "too large"},
		"rejected":        {reply(`"error":{"code":-32602,"message":"no such city"}`), tools.Failed, "no such city"},
		"unauthorised":    {status(http.StatusUnauthorized), tools.Failed, "HTTP 401: not with [token]"},
		"redirect":        {status(http.StatusTemporaryRedirect), tools.Failed, "is not followed"},
		"wants input":     {reply(`"result":{"resultType":"input_required","requestState":"s"}`), tools.Failed, "more input"},
	} {
		t.Run(name, func(t *testing.T) {
			var calls atomic.Int32
			url := testkit.Serve(t, fake(oneTool, func(w http.ResponseWriter, id json.RawMessage) {
				calls.Add(1)
				tt.answer(w, id)
			}))
			got := dispatch(t.Context(), everyTool(t, connect(t, url+"/?key=hidden"), risk.Medium), "do", `{}`)
			expect(t, got, tt.status, tt.text)
			if calls.Load() != 1 || strings.Contains(got.Text, "hidden") {
				t.Errorf("sent %d times: %s", calls.Load(), got.Text)
			}
		})
	}
}

func TestChangedToolIsNotCalledAgain(t *testing.T) {
	version := func(extra string) http.Handler {
		tool := tools.Raw("do", "", risk.Low, json.RawMessage(`{"type":"object","properties":{"a":{"type":"string"`+extra+`}}}`),
			func(context.Context, json.RawMessage) (string, error) { return "ran", nil })
		return testkit.Must((&mcp.Server{Tools: testkit.Must(tools.NewRegistry(tool))}).Handler(t.Context()))
	}
	before, after := version(""), version(`,"x-mcp-header":"A"`)
	reg := everyTool(t, connect(t, testkit.Serve(t, testkit.InTurn(before, before, after))), risk.Low)
	expect(t, dispatch(t.Context(), reg, "do", `{"a":"b"}`), tools.Failed, "header")
}

func TestServerGone(t *testing.T) {
	server := httptest.NewUnstartedServer(fake(oneTool, nil))
	server.Config.SetKeepAlivesEnabled(false)
	server.Start()
	reg := everyTool(t, connect(t, server.URL), risk.Medium)
	server.Close()
	expect(t, dispatch(t.Context(), reg, "do", `{}`), tools.Failed, "refused")
}

// offline fails the test if a request is made.
type offline struct{ t *testing.T }

func (o offline) RoundTrip(*http.Request) (*http.Response, error) {
	o.t.Error("a request was made")
	return nil, errors.ErrUnsupported
}

func TestBadEndpoint(t *testing.T) {
	for url, want := range map[string]string{"": "must start with", "http://example.test/mcp": "unencrypted to example.test", "https://a:b@example.test": "password"} {
		_, err := mcp.Connect(t.Context(), mcp.Endpoint{URL: url, Token: token, HTTPClient: &http.Client{Transport: offline{t}}})
		expectError(t, err, want)
	}
	url, _ := serve(t, newServer())
	_, err := mcp.Connect(t.Context(), mcp.Endpoint{URL: url})
	expectError(t, err, "HTTP 401", "token is missing")
}

func TestBadCommand(t *testing.T) {
	_, err := mcp.Start(t.Context(), mcp.Command{})
	expectError(t, err, "needs a Path")
	_, err = mcp.Start(t.Context(), mcp.Command{Path: filepath.Join(t.TempDir(), "absent")})
	expectError(t, err, "starting", "absent")

	var log strings.Builder
	failing := self("fail")
	failing.Stderr = &log
	_, err = mcp.Start(t.Context(), failing)
	expectError(t, err, "exit status 3", "no such database")
	if len(err.Error()) > 3000 || log.Len() < 30000 {
		t.Errorf("the error has %d bytes, and the log %d", len(err.Error()), log.Len())
	}

	if _, err = mcp.Start(briefly(t), self("hang")); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want a timeout", err)
	}
}

func TestChildDies(t *testing.T) {
	reg := everyTool(t, start(t, self("serve")), risk.Low)
	expect(t, dispatch(t.Context(), reg, "exit", `{}`), tools.Unknown)
}
