package harness_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/memory/memorytest"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

var handOver = providertest.Call("helper", `{"task":"Do it."}`)

// withHelper gives w the tool "helper": an agent with w's tools and these replies.
func (w *world) withHelper(replies ...providertest.Reply) (*world, *harness.Agent) {
	helper := &harness.Agent{Provider: providertest.NewScript(replies...), Tools: w.Tools}
	w.Tools = testkit.Must(tools.NewRegistry(helper.AsTool("helper", ""), w.tool("write", risk.Medium)))
	return w, helper
}

func (w *world) allow(t *testing.T, pending []memory.Pending) {
	t.Helper()
	for _, p := range pending {
		if err := w.transcript.Decide(t.Context(), p.Call.ID, memory.Decision{Allow: true}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestInnerApprovalSuspendsTheParentAcrossRestarts(t *testing.T) {
	path := filepath.Join(t.TempDir(), "j.jsonl")
	w, helper := newWorld(handOver, say("All done.")).withHelper(calls("read:a", "write:b"), calls("write:c"), say("Wrote b and c."))
	restart := func() {
		_ = w.transcript.Close()
		w.transcript = testkit.Must(memory.Open(path))
	}
	defer func() { _ = w.transcript.Close() }()
	restart()
	w.want(t, harness.ErrNeedsApproval, "read:a", "Go.")
	restart()
	w.want(t, harness.ErrNeedsApproval, "", "Something else.")
	w.allow(t, testkit.Must(w.transcript.Pending(t.Context())))
	restart()
	result := w.want(t, harness.ErrNeedsApproval, "write:b")
	if len(result.Pending) != 1 || result.Pending[0].Call.Arguments != `{"city":"c"}` {
		t.Fatalf("pending: %+v", result.Pending)
	}
	w.allow(t, result.Pending)
	restart()
	if result := w.want(t, nil, "write:c"); result.Steps != 2 {
		t.Errorf("%d steps, want one of each agent", result.Steps)
	}
	if got := w.lastSent(); got != "Go.\nWrote b and c." {
		t.Errorf("the parent saw %q", got)
	}
	script, _ := helper.Provider.(*providertest.Script)
	if first := script.Requests()[0].Messages; len(first) != 1 || first[0].Text != "Do it." {
		t.Errorf("the helper saw %+v", first)
	}
	// Both scripts begin with the same call id.
	var ids []string
	for _, r := range w.transcript.Records() {
		if r.Kind == memory.KindStarted {
			ids = append(ids, r.Call.ID)
		}
	}
	if slices.Sort(ids); len(ids) != 4 || len(slices.Compact(ids)) != 4 {
		t.Errorf("started: %q", ids)
	}
}

func TestTheStricterPolicyHolds(t *testing.T) {
	lax, strict := risk.Policy{Run: risk.Critical}, risk.Policy{Ask: risk.Low}
	for _, c := range []struct {
		parent, inner risk.Policy
		err           error
		ran           string
	}{
		{lax, lax, nil, "write:a"},
		{lax, strict, nil, ""},
		{strict, lax, nil, ""},
		{risk.Policy{}, lax, harness.ErrNeedsApproval, ""},
		{lax, risk.Policy{}, harness.ErrNeedsApproval, ""},
	} {
		w, helper := newWorld(handOver, say("Done.")).withHelper(calls("write:a"), say("Over."))
		w.Policy, helper.Policy = c.parent, c.inner
		helper.Approve = func(context.Context, tools.Request) (tools.Decision, error) { return tools.Decision{Allow: true}, nil }
		w.want(t, c.err, c.ran, "Go.")
	}
}

func TestHandingOverIsApprovedOnce(t *testing.T) {
	w, _ := newWorld(handOver, say("Done.")).withHelper(calls("read:a"), say("Over."))
	w.Policy.Run = risk.Nothing
	w.allow(t, w.want(t, harness.ErrNeedsApproval, "", "Go.").Pending)
	w.allow(t, w.want(t, harness.ErrNeedsApproval, "").Pending)
	w.want(t, nil, "read:a")
}

func TestNewInputAfterAnInnerDecisionRunsTheCallFirst(t *testing.T) {
	w, _ := newWorld(handOver, say("Done.")).withHelper(calls("write:a"), say("Over."))
	w.allow(t, w.want(t, harness.ErrNeedsApproval, "", "Go.").Pending)
	w.want(t, nil, "write:a", "And then?")
}

func TestAgentThatCallsItselfMeetsTheParentsLimit(t *testing.T) {
	w := newWorld(slices.Repeat([]providertest.Reply{handOver}, 200)...)
	w.Tools = testkit.Must(tools.NewRegistry(w.AsTool("helper", "")))
	if result := w.want(t, harness.ErrStepLimit, "", "Go."); result.Steps != 100 {
		t.Errorf("%d steps", result.Steps)
	}
}

func TestAbandonedAgentDoesNotPassAsNotRun(t *testing.T) {
	down := &provider.Error{Kind: provider.ErrUnavailable}
	for _, input := range [][]string{{"Never mind."}, nil} {
		w, helper := newWorld(handOver, say("Done.")).withHelper(calls("write:a"), providertest.Reply{Err: down})
		w.Policy.Run, helper.Policy.Run = risk.Medium, risk.Medium
		w.want(t, provider.ErrUnavailable, "write:a", "Go.")
		w.Tools = nil
		w.want(t, nil, "", input...)
		testkit.Contains(t, w.lastSent(), `write {"city":"a"}: done`)
	}
}

// dying is a store whose process dies before an append, after which nothing is written.
type dying struct {
	*memorytest.Store
	appends int
}

var errDied = errors.New("died")

func (d *dying) Append(ctx context.Context, id, holder string, at int, records [][]byte) error {
	if d.appends--; d.appends < 0 {
		return errDied
	}
	return d.Store.Append(ctx, id, holder, at, records)
}

// byTurn gives the reply whose index is the number of replies so far, as a model would after a restart.
type byTurn []providertest.Reply

func (replies byTurn) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	turn := 0
	for _, m := range req.Messages {
		if m.Role == provider.RoleAssistant {
			turn++
		}
	}
	return providertest.NewScript(replies[turn]).Generate(ctx, req)
}

func TestNestedAgentsResumeFromEveryRecord(t *testing.T) {
	for appends, died := 0, true; died; appends++ {
		w, store := newWorld(), new(memorytest.Store)
		for _, level := range []string{"inner", "middle", "outer"} {
			replies, offered := byTurn{calls("write:" + level + "1"), calls("write:" + level + "2"), say(level)}, []tools.Tool{w.tool("write", risk.Medium)}
			if level != "inner" {
				replies, offered = slices.Insert(replies, 1, handOver), append(offered, w.AsTool("helper", ""))
			}
			w.Agent = &harness.Agent{Provider: replies, Policy: risk.Policy{Run: risk.Medium}, Tools: testkit.Must(tools.NewRegistry(offered...))}
		}
		_, err := w.Run(t.Context(), testkit.Must(memory.Load(t.Context(), &dying{store, appends}, "c")), provider.User("Go."))
		if died = errors.Is(err, errDied); died {
			_, err = w.Run(t.Context(), testkit.Must(memory.Load(t.Context(), store, "c")), provider.User("Go."))
		}
		if got := strings.ReplaceAll(strings.Join(w.ran, " "), "write:", ""); err != nil || got != "outer1 middle1 inner1 inner2 middle2 outer2" {
			t.Fatalf("after %d appends: %v, and ran %s", appends, err, got)
		}
	}
}

// unstreamed fails if it is asked to stream, which would keep a Fallback from moving on.
type unstreamed struct{ provider.Provider }

func (u unstreamed) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	if req.OnDelta != nil {
		return nil, errors.New("asked to stream")
	}
	return u.Provider.Generate(ctx, req)
}

func TestStreamShowsInnerCallsButNotInnerText(t *testing.T) {
	w, helper := newWorld(handOver, say("Done.")).withHelper(calls("read:a"), say("Over."))
	helper.Provider = unstreamed{helper.Provider}
	var got []string
	for event, err := range w.Stream(t.Context(), w.transcript, provider.User("Go.")) {
		switch e := testkit.Must(event, err).(type) {
		case harness.ToolStarting:
			got = append(got, e.Call.Name)
		case harness.TextDelta:
			got = append(got, e.Text)
		}
	}
	if diff := cmp.Diff([]string{"helper", "read", "Done."}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAnAgentCallsAnAgent(t *testing.T) {
	w, _ := newWorld().withHelper(calls("read:a"))
	testkit.Contains(t, testkit.Must(w.Tools.Dispatch(t.Context(), handOver.Calls, nil))[0].Text, "only an Agent can call")
}

func TestWhatWouldRecurIsAnErrorForTheParentsModel(t *testing.T) {
	for _, kind := range []error{provider.ErrRefused, provider.ErrFiltered, provider.ErrCutOff} {
		w, helper := newWorld(handOver, say("It failed.")).withHelper(calls("write:a"), providertest.Reply{Err: &provider.Error{Kind: kind}})
		w.Policy.Run, helper.Policy.Run = risk.Medium, risk.Medium
		w.want(t, nil, "write:a", "Go.")
		testkit.Contains(t, w.lastSent(), kind.Error(), `write {"city":"a"}: done`)
	}
}

func TestInnerUnknownOutcomeStopsTheParentsBatch(t *testing.T) {
	w, helper := newWorld(providertest.Reply{Calls: slices.Concat(handOver.Calls, calls("write:next").Calls)}, say("Check a.")).withHelper(calls("write:a"), say("All done."))
	w.Policy.Run, helper.Policy.Run = risk.Medium, risk.Medium
	w.during = func(context.Context, string) error { return tools.ErrUnknownOutcome }
	w.want(t, nil, "write:a", "Go.")
	testkit.Contains(t, w.lastSent(), "Unknown outcome", "All done.", `write {"city":"a"}: unknown outcome`, "Not run")
}

func TestAnswerKeepsApprovedCallsWhenOthersCome(t *testing.T) {
	w := newWorld()
	answer := func(id, name string) ([]provider.Message, error) {
		return w.Answer(t.Context(), w.transcript, []provider.ToolCall{{ID: id, Name: name, Arguments: `{"city":"` + id + `"}`}})
	}
	for _, id := range []string{"a", "b"} {
		if _, err := answer(id, "write"); !errors.Is(err, harness.ErrNeedsApproval) {
			t.Fatal(err)
		}
	}
	w.allow(t, testkit.Must(w.transcript.Pending(t.Context())))
	testkit.Must(answer("b", "read"))
	if got := testkit.Must(answer("a", "write"))[0].Text; got != "did a" || len(w.ran) != 2 {
		t.Errorf("got %q and ran %v", got, w.ran)
	}
}

func ExampleAgent_AsTool() {
	researcher := &harness.Agent{Provider: providertest.NewScript(providertest.Say("web-1 is out of disk."))}
	reg, _ := tools.NewRegistry(researcher.AsTool("research", "Finds out why something fails."))
	lead := &harness.Agent{Tools: reg, Provider: providertest.NewScript(
		providertest.Call("research", `{"task":"Why is web-1 down?"}`), providertest.Say("Free some disk on web-1."))}

	res, err := lead.Run(context.Background(), memory.New(), provider.User("Fix web-1."))
	fmt.Println(res.Text, res.Steps, err)
	// Output: Free some disk on web-1. 3 <nil>
}
