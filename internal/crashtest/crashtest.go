// Package crashtest is the conversation with which the stores are tested under crashes:
// two turns, with mixed batches, approvals and a denial.
package crashtest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// A turn's input is the tools that the model is to call.
var turns = []string{"read change read wipe change", "change read"}

type model struct{}

func (model) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	last, reply := req.Messages[len(req.Messages)-1], providertest.Say("Done.")
	for i, name := range strings.Fields(last.Text) {
		if id := fmt.Sprintf("call_%d_%d", len(req.Messages), i); last.Role == provider.RoleUser {
			reply.Calls = append(reply.Calls, provider.ToolCall{ID: id, Name: name, Arguments: fmt.Sprintf(`{"ID":%q}`, id)})
		}
	}
	return providertest.NewScript(reply).Generate(ctx, req)
}

// Serve returns the URL of a strict server with the conversation's model.
func Serve(t testing.TB) string { return testkit.Serve(t, providertest.ChatHandler(model{})) }

// Worker is a process that moves conversations on, and logs what it does and what it was told is stored.
type Worker struct {
	model provider.Provider
	log   *os.File
}

// NewWorker appends to the file log.
func NewWorker(url, log string) *Worker {
	return &Worker{
		testkit.Must(openai.NewChat(openai.Config{BaseURL: url, Model: "m"})),
		testkit.Must(os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)),
	}
}

func (w *Worker) note(conversation, what, detail string) {
	testkit.Must(fmt.Fprintln(w.log, conversation, what, detail))
}

// Step decides what is pending, or else runs until the conversation answers or suspends.
func (w *Worker) Step(ctx context.Context, id string, t *memory.Transcript) (done bool, _ error) {
	pending, err := t.Pending(ctx)
	for _, p := range pending {
		if err := t.Decide(ctx, p.Call.ID, memory.Decision{Allow: p.Call.Name != "wipe"}); err != nil {
			return false, err
		}
		w.note(id, "stored", "decided:"+p.Call.ID)
	}
	if err != nil || len(pending) > 0 {
		return false, err
	}
	input, done := next(t.Messages())
	if done {
		return true, nil
	}
	tool := func(name string, level risk.Level) tools.Tool {
		return tools.Func(name, "", level, func(_ context.Context, call struct{ ID string }) (string, error) {
			w.note(id, name, call.ID)
			return "ok", nil
		})
	}
	registry := testkit.Must(tools.NewRegistry(tool("read", risk.Low), tool("change", risk.Medium), tool("wipe", risk.High)))
	for event, err := range (&harness.Agent{Provider: w.model, Tools: registry, Policy: risk.Policy{Ask: risk.High}}).Stream(ctx, t, input...) {
		switch e := event.(type) {
		case harness.ToolFinished:
			w.note(id, "stored", "result:"+e.Result.Call.ID+":"+fmt.Sprint(e.Result.Status != tools.Succeeded))
		case harness.Stopped:
			if !errors.Is(err, harness.ErrNeedsApproval) {
				return false, err
			}
			for _, p := range e.Result.Pending {
				w.note(id, "stored", "asked:"+p.Call.ID)
			}
		}
	}
	return false, nil
}

func next(messages []provider.Message) (input []provider.Message, done bool) {
	asked := 0
	for _, m := range messages {
		if m.Role == provider.RoleUser {
			asked++
		}
	}
	switch {
	case asked > 0 && messages[len(messages)-1].Role != provider.RoleAssistant:
		return nil, false
	case asked < len(turns):
		return []provider.Message{provider.User(turns[asked])}, false
	default:
		return nil, true
	}
}

// Check compares the log with the finished conversations. It returns how many calls have an unknown outcome.
func Check(t testing.TB, log string, conversations map[string]*memory.Transcript) (unknown int) {
	t.Helper()
	logged, recorded := map[string]int{}, map[string]bool{}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(log)))) {
		logged[strings.TrimSpace(line)]++
	}
	for id, transcript := range conversations {
		if _, done := next(transcript.Messages()); !done {
			t.Errorf("%s is not finished", id)
		}
		for _, r := range transcript.Records() {
			recorded[fmt.Sprintf("%s stored %s:%s", id, r.Kind, r.Call.ID)] = true
			recorded[fmt.Sprintf("%s stored %s:%s:%v", id, r.Kind, r.Message.CallID, r.Message.IsError)] = true
			if r.Kind == memory.KindStarted {
				recorded[fmt.Sprint(id, " ", r.Call.Name, " ", r.Call.ID)] = true
			}
			if call := r.Message.CallID; r.Kind == memory.KindResult && !r.Message.IsError && logged[id+" read "+call]+logged[id+" change "+call] == 0 {
				t.Errorf("%s: %s has a result, but never ran", id, call)
			}
			if r.Unknown {
				unknown++
			}
		}
	}
	for line, times := range logged {
		if !recorded[line] || times > 1 && strings.Contains(line, " change ") || strings.Contains(line, " wipe ") {
			t.Errorf("%q was logged %d times; on record: %v", line, times, recorded[line])
		}
	}
	return unknown
}
