package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/mcp"
)

const (
	roleVariable = "REINS_MCP_TEST_ROLE"
	token        = "s3cret"
)

// TestMain also plays the child servers.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("net/http.(*persistConn).readLoop"), goleak.IgnoreAnyFunction("net/http.(*persistConn).writeLoop"))
	case "serve":
		if err := newServer().ServeStdio(context.Background()); err != nil {
			panic(err)
		}
	case "fail":
		fmt.Fprintln(os.Stderr, strings.Repeat("noise\n", 5000)+"no such database")
		os.Exit(3)
	case "hang":
		time.Sleep(time.Minute)
	}
}

func self(role string) mcp.Command {
	return mcp.Command{Path: testkit.Must(os.Executable()), Env: []string{roleVariable + "=" + role, "GORACE=atexit_sleep_ms=0"}}
}

// newServer runs up to medium, and would ask about high.
func newServer() *mcp.Server {
	plain := func(name string, level risk.Level, fn func(context.Context) (string, error)) tools.Tool {
		return tools.Func(name, "", level, func(ctx context.Context, _ struct{}) (string, error) { return fn(ctx) })
	}
	done := func(context.Context) (string, error) { return "done", nil }
	type rating struct {
		Level string `json:"level"`
	}
	interrupted := make(chan struct{}, 10)
	return &mcp.Server{Token: token, Policy: risk.Policy{Run: risk.Medium, Ask: risk.High}, Tools: testkit.Must(tools.NewRegistry(
		tools.Raw("echo", "", risk.Low, json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`),
			func(_ context.Context, arguments json.RawMessage) (string, error) { return string(arguments), nil }),
		plain("create", risk.Medium, done),
		plain("delete", risk.High, done),
		plain("fail", risk.Low, func(context.Context) (string, error) { return "", errors.New("the disk is full") }),
		plain("panic", risk.Low, func(context.Context) (string, error) { panic("oops") }),
		plain("lost", risk.Medium, func(context.Context) (string, error) { return "", tools.ErrUnknownOutcome }),
		plain("exit", risk.Medium, func(context.Context) (string, error) { os.Exit(1); return "", nil }),
		plain("wait", risk.Medium, func(ctx context.Context) (string, error) {
			<-ctx.Done()
			interrupted <- struct{}{}
			return "", ctx.Err()
		}),
		plain("interrupted", risk.Low, func(context.Context) (string, error) {
			select {
			case <-interrupted:
				return "yes", nil
			case <-time.After(5 * time.Second):
				return "no", nil
			}
		}),
		tools.Rate(tools.Func("rated", "", risk.Low, func(context.Context, rating) (string, error) { return "done", nil }),
			func(in rating) (a risk.Assessment) {
				_ = a.Level.UnmarshalText([]byte(in.Level))
				return a
			}),
	))}
}

// serve returns the URL of s, and a function that stops it early.
func serve(t testing.TB, s *mcp.Server) (string, context.CancelFunc) {
	l := testkit.Must(s.Listen(":0"))
	ctx, stop := context.WithCancel(context.WithoutCancel(t.Context())) // it outlives its clients
	ended := make(chan error)
	go func() { ended <- s.Serve(ctx, l) }()
	t.Cleanup(func() {
		stop()
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	return "http://" + l.Addr().String() + "/mcp", stop
}

func start(t testing.TB, command mcp.Command) *mcp.Client {
	return open(t, mcp.Start, command)
}

func connect(t testing.TB, url string) *mcp.Client {
	return open(t, mcp.Connect, mcp.Endpoint{URL: url, Token: token})
}

func open[T any](t testing.TB, dial func(context.Context, T) (*mcp.Client, error), server T) *mcp.Client {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel() // the connection outlives it
	c, err := dial(ctx, server)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return c
}

var transports = map[string]func(testing.TB) *mcp.Client{
	"stdio": func(t testing.TB) *mcp.Client { return start(t, self("serve")) },
	"http": func(t testing.TB) *mcp.Client {
		url, _ := serve(t, newServer())
		return connect(t, url)
	},
}

// everyTool allows all of a server's tools at one level.
func everyTool(t testing.TB, c *mcp.Client, level risk.Level) *tools.Registry {
	t.Helper()
	var allowed []mcp.Allowed
	for _, name := range c.Names() {
		allowed = append(allowed, mcp.Allowed{Name: name, Level: level})
	}
	reg, err := tools.NewRegistry(testkit.Must(c.Tools(allowed...))...)
	if err != nil {
		t.Fatal(err)
	}
	return reg
}

func dispatch(ctx context.Context, reg *tools.Registry, name, arguments string) tools.Result {
	results, _ := reg.Dispatch(ctx, []provider.ToolCall{{ID: "1", Name: name, Arguments: arguments}}, &tools.Options{Policy: risk.Policy{Run: risk.Critical}})
	return results[0]
}

func expect(t *testing.T, got tools.Result, status tools.Status, parts ...string) {
	t.Helper()
	if got.Status != status {
		t.Errorf("%s is %s, want %s: %s", got.Call.Name, got.Status, status, got.Text)
	}
	testkit.Contains(t, got.Text, parts...)
}

func expectError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want %q", parts)
	}
	testkit.Contains(t, err.Error(), parts...)
}

func expectLevels(t *testing.T, reg *tools.Registry, want map[string]risk.Level) {
	t.Helper()
	for name, level := range want {
		if got := reg.Level(name); got != level {
			t.Errorf("%s is %v, want %v", name, got, level)
		}
	}
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}
