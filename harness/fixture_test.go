package harness_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

func TestMain(m *testing.M) {
	testkit.SeedProperties()
	goleak.VerifyTestMain(m)
}

var say = providertest.Say

// calls is a reply that makes calls given as "tool:city".
func calls(specs ...string) (reply providertest.Reply) {
	for _, spec := range specs {
		name, city, _ := strings.Cut(spec, ":")
		reply.Calls = append(reply.Calls, provider.ToolCall{Name: name, Arguments: fmt.Sprintf(`{"city":%q}`, city)})
	}
	return reply
}

type place struct {
	City string `json:"city"`
	Unit string `json:"unit,omitempty" jsonschema:"enum=C,enum=F"`
}

// world is an agent whose tools "read", "write" and "delete" note what they were run with.
type world struct {
	*harness.Agent
	script     *providertest.Script
	transcript *memory.Transcript
	during     func(ctx context.Context, city string) error

	mu  sync.Mutex
	ran []string
}

func newWorld(replies ...providertest.Reply) *world {
	w := &world{script: providertest.NewScript(replies...), transcript: memory.New()}
	w.Agent = &harness.Agent{Provider: w.script, Tools: testkit.Must(tools.NewRegistry(
		w.tool("read", risk.Low), w.tool("write", risk.Medium), w.tool("delete", risk.High)))}
	return w
}

func (w *world) tool(name string, level risk.Level) tools.Tool {
	return tools.Func(name, "", level, func(ctx context.Context, p place) (result string, err error) {
		w.mu.Lock()
		w.ran = append(w.ran, name+":"+p.City)
		w.mu.Unlock()
		switch {
		case p.City == "error":
			err = errors.New("no such city")
		case p.City == "panic":
			panic("lost the map")
		case w.during != nil:
			err = w.during(ctx, p.City)
		}
		return "did " + p.City, err
	})
}

// overHTTP puts the script behind a strict server, after any handlers given.
func (w *world) overHTTP(t testing.TB, first ...http.Handler) *world {
	w.Provider = chatAt(testkit.Serve(t, testkit.InTurn(append(first, providertest.ChatHandler(w.script))...)))
	return w
}

func chatAt(url string) provider.Provider {
	return testkit.Must(openai.NewChat(openai.Config{BaseURL: url, Model: "m"}))
}

func (w *world) run(ctx context.Context, streamed bool, texts ...string) (*harness.Result, error) {
	var input []provider.Message
	for _, text := range texts {
		input = append(input, provider.User(text))
	}
	if !streamed {
		return w.Run(ctx, w.transcript, input...)
	}
	for event, err := range w.Stream(ctx, w.transcript, input...) {
		switch event := event.(type) {
		case harness.Done:
			return event.Result, err
		case harness.Stopped:
			return event.Result, err
		}
	}
	panic("the stream had no last event")
}

// want runs, and checks the error and the calls that ran.
func (w *world) want(t *testing.T, wantErr error, wantRan string, input ...string) *harness.Result {
	t.Helper()
	w.ran = nil
	result, err := w.run(t.Context(), false, input...)
	if !errors.Is(err, wantErr) || strings.Join(w.ran, " ") != wantRan || (result.Text == "") == (err == nil) {
		t.Fatalf("got %+v, %v and ran %v; want %v and %q", result, err, w.ran, wantErr, wantRan)
	}
	return result
}

// lastSent returns the text of the messages in the last request, a line each.
func (w *world) lastSent() string {
	requests := w.script.Requests()
	var texts []string
	for _, m := range requests[len(requests)-1].Messages {
		texts = append(texts, m.Text)
	}
	return strings.Join(slices.DeleteFunc(texts, func(s string) bool { return s == "" }), "\n")
}
