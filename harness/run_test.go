package harness_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
)

func TestLimits(t *testing.T) {
	for name, c := range map[string]struct {
		city   func(step int) string
		limits harness.Limits
		want   error
		steps  int
	}{
		"endless":         {func(i int) string { return fmt.Sprint(i) }, harness.Limits{}, harness.ErrStepLimit, 100},
		"same call":       {func(int) string { return "a" }, harness.Limits{}, harness.ErrRepeating, 5},
		"alternating":     {func(i int) string { return fmt.Sprint(i % 2) }, harness.Limits{}, harness.ErrRepeating, 10},
		"news in between": {func(i int) string { return fmt.Sprint(i % 2 * i) }, harness.Limits{Steps: 30}, harness.ErrStepLimit, 30},
		"tokens":          {func(i int) string { return fmt.Sprint(i) }, harness.Limits{Tokens: 25}, harness.ErrTokenLimit, 3},
	} {
		var replies []providertest.Reply
		for i := range 101 {
			replies = append(replies, calls("read:"+c.city(i)))
			replies[i].Usage = provider.Usage{Input: 7, Output: 3}
		}
		w := newWorld(replies...)
		w.Limits = c.limits
		if result, err := w.run(t.Context(), false, "Go."); !errors.Is(err, c.want) || result.Steps != c.steps || result.Usage.Total() != 10*c.steps {
			t.Errorf("%s: %+v, %v", name, result, err)
		}
		w.Provider = providertest.NewScript(say("Done."))
		w.want(t, nil, "")
	}
}

func TestToolChoice(t *testing.T) {
	w := newWorld(calls("write:a"), say("Done."), calls("read:b"), say("Done."), calls("read:c"), say("Done."))
	w.ToolChoice = provider.Force("write")
	w.decide(t, w.want(t, harness.ErrNeedsApproval, "", "Go.").Pending[0], true)
	w.want(t, nil, "write:a")
	w.want(t, nil, "read:b", "Go.")
	for i, req := range w.script.Requests() {
		if forced := req.ToolChoice == w.ToolChoice; forced != (i%2 == 0) || req.OnDelta != nil {
			t.Errorf("request %d is %+v", i, req)
		}
	}
	w.ToolChoice = provider.ToolChoice{Mode: provider.ToolsNone}
	w.want(t, nil, "", "Go.")
}

func TestMisuse(t *testing.T) {
	for want, spoil := range map[string]func(*world){
		"no Provider":       func(w *world) { w.Agent = nil },
		"transcript is nil": func(w *world) { w.transcript = nil },
		"closed":            func(w *world) { _ = w.transcript.Close() },
		"limit is negative": func(w *world) { w.Limits.Steps = -1 },
		"negative limit":    func(w *world) { w.Limits.Tools.Parallel = -1 },
		"threshold":         func(w *world) { w.Policy = risk.Policy{Run: 7} },
		"not in Tools":      func(w *world) { w.ToolChoice = provider.Force("other") },
	} {
		w := newWorld()
		spoil(w)
		if result, err := w.run(t.Context(), false, "Go."); result == nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, %v; want %s", result, err, want)
		}
	}
	_, err := newWorld().run(t.Context(), true)
	testkit.Contains(t, fmt.Sprint(err), "nothing to run")
}

func TestOneRunAtATime(t *testing.T) {
	w := newWorld(calls("read:a"), say("Done."))
	w.during = func(ctx context.Context, _ string) error {
		if _, err := w.run(ctx, false, "Me too."); !errors.Is(err, memory.ErrBusy) {
			t.Errorf("a second run: %v", err)
		}
		return nil
	}
	w.want(t, nil, "read:a", "Go.")
}

// parrot reads the city that the user names, and answers with the result.
type parrot struct{}

func (parrot) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	last := req.Messages[len(req.Messages)-1]
	if last.Role == provider.RoleUser {
		return providertest.NewScript(calls("read:"+last.Text)).Generate(ctx, req)
	}
	return providertest.NewScript(say(last.Text)).Generate(ctx, req)
}

func TestOneAgentManyTranscripts(t *testing.T) {
	w := newWorld()
	w.Provider = chatAt(testkit.Serve(t, providertest.ChatHandler(parrot{})))
	var group sync.WaitGroup
	for i := range 50 {
		group.Go(func() {
			if result, err := w.Run(t.Context(), memory.New(), provider.User(fmt.Sprint(i))); err != nil || result.Text != fmt.Sprint("did ", i) {
				t.Errorf("run %d: %+v, %v", i, result, err)
			}
		})
	}
	group.Wait()
}

func TestEventsAndLog(t *testing.T) {
	first := calls("read:error")
	first.Reasoning, first.Text = "Hmm.", "Wait."
	w, log := newWorld(first, say("All done.")).overHTTP(t), new(bytes.Buffer)
	w.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	var got []string
	for event, err := range w.Stream(t.Context(), w.transcript, provider.User("A secret.")) {
		switch event := testkit.Must(event, err).(type) {
		case harness.ToolStarting:
			got = append(got, event.Assessment.Level.String())
		case harness.ToolFinished:
			got = append(got, string(event.Result.Status))
		case harness.Done:
			got = append(got, event.Result.Text)
		default:
			got = append(got, fmt.Sprint(event))
		}
	}
	if want := []string{"{Hmm.}", "{Wait.}", "low", "failed", "{All }", "{done.}", "All done."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if testkit.Contains(t, log.String(), "level=WARN", "no such city", "step=2"); strings.Contains(log.String(), "secret") {
		t.Error("the log has the conversation")
	}
}
