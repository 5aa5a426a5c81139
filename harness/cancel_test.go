package harness_test

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/tools"
)

// plan replies by how many replies the conversation has, so an interrupted request can be made again.
type plan struct {
	replies []providertest.Reply
	tick    func()
}

func (p plan) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	p.tick()
	step := 0
	for _, m := range req.Messages {
		if m.Role == provider.RoleAssistant {
			step++
		}
	}
	return providertest.NewScript(p.replies[min(step, len(p.replies)-1)]).Generate(ctx, req)
}

func drawPlan(t *rapid.T) (replies []providertest.Reply) {
	names := rapid.SliceOfN(rapid.SampledFrom([]string{"read", "read", "write", "write", "delete", "missing"}), 1, 4)
	for step, batch := range rapid.SliceOfN(names, 0, 3).Draw(t, "batches") {
		for i := range batch {
			batch[i] += fmt.Sprintf(":%d.%d", step, i)
		}
		reply := calls(batch...)
		reply.Text = "One moment."
		replies = append(replies, reply)
	}
	return append(replies, say("That is all."))
}

// TestStoppingAnywhere cancels or breaks at any event, request, approval or tool
// call, several times over, and then lets the run finish against a strict server.
func TestStoppingAnywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
		var (
			countdown atomic.Int64
			stop      atomic.Pointer[context.CancelFunc]
		)
		tick := func() {
			if countdown.Add(-1) == 0 {
				(*stop.Load())()
			}
		}
		replies := drawPlan(t)
		server := httptest.NewServer(providertest.ChatHandler(plan{replies, tick}))
		defer server.Close()

		w, obeys := newWorld(), rapid.Bool().Draw(t, "tools obey a cancel")
		w.Provider = chatAt(server.URL)
		w.Approve = func(context.Context, tools.Request) (tools.Decision, error) {
			tick()
			return tools.Decision{Allow: true}, nil
		}
		w.during = func(ctx context.Context, _ string) error {
			if tick(); obeys {
				return ctx.Err()
			}
			return nil
		}

		for range rapid.IntRange(1, 4).Draw(t, "interruptions") {
			ctx, cancel := context.WithCancel(t.Context())
			stop.Store(&cancel)
			countdown.Store(rapid.Int64Range(1, 20).Draw(t, "stop at"))
			input := provider.User(rapid.SampledFrom([]string{"Go.", "Something else."}).Draw(t, "input"))
			err := interrupt(ctx, w, input, rapid.SampledFrom([]string{"run", "stream", "break"}).Draw(t, "how"), &countdown, tick)
			if cancel(); err != nil && !errors.Is(err, context.Canceled) {
				t.Fatal(err)
			}
			check := &provider.Request{Messages: w.transcript.Messages()}
			if _, err := providertest.NewScript(say("ok")).Generate(t.Context(), check); err != nil {
				t.Fatal(err)
			}
		}
		countdown.Store(-1)
		if result, err := w.run(t.Context(), false); err != nil || result.Text != "That is all." {
			t.Fatalf("finishing gives %+v, %v", result, err)
		}
		checkEffects(t, w, obeys)
	})
}

func interrupt(ctx context.Context, w *world, input provider.Message, how string, countdown *atomic.Int64, tick func()) (err error) {
	if how == "run" {
		_, err = w.Run(ctx, w.transcript, input)
		return err
	}
	for _, err = range w.Stream(ctx, w.transcript, input) {
		if how == "break" && countdown.Load() <= 1 {
			break
		}
		tick()
	}
	return err
}

// checkEffects checks that each change ran at most once, and that the model knows of it.
func checkEffects(t *rapid.T, w *world, obeys bool) {
	told, cities := map[string]string{}, map[string]string{}
	for _, m := range w.transcript.Messages() {
		for _, call := range m.Calls {
			cities[call.ID] = call.Name + ":" + strings.Split(call.Arguments, `"`)[3]
		}
		told[cities[m.CallID]] = m.Text
	}
	ran := map[string]bool{}
	for _, call := range w.ran {
		known := strings.HasPrefix(told[call], "did") || obeys && strings.HasPrefix(told[call], "Unknown outcome")
		if !strings.HasPrefix(call, "read") && (ran[call] || !known || strings.HasPrefix(call, "delete")) {
			t.Fatalf("ran %v, and of %s the model was told %q", w.ran, call, told[call])
		}
		ran[call] = true
	}
}

func TestBreakBeforeAnApprovedCall(t *testing.T) {
	for next, wantRan := range map[string]string{"Go.": "write:a", "No, stop.": ""} {
		w := newWorld(calls("write:a"), say("Done."))
		w.decide(t, w.want(t, harness.ErrNeedsApproval, "", "Go.").Pending[0], true)
		for event, err := range w.Stream(t.Context(), w.transcript, provider.User("Go.")) {
			if _, ok := event.(harness.ToolStarting); ok || err != nil {
				break
			}
		}
		if w.ran != nil {
			t.Errorf("ran %v after the break", w.ran)
		}
		w.want(t, nil, wantRan, next)
	}
}
