package harness_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

func (w *world) decide(t *testing.T, p memory.Pending, allow bool) {
	t.Helper()
	if err := w.transcript.Decide(t.Context(), p.Call.ID, memory.Decision{Allow: allow, Reason: "my reason"}); err != nil {
		t.Fatal(err)
	}
}

func TestMixedBatch(t *testing.T) {
	w := newWorld(calls("read:a", "write:b", "read:c", "write:d", "delete:e"), say("Done.")).overHTTP(t)
	pending := w.want(t, harness.ErrNeedsApproval, "read:a", "Go.").Pending
	if len(pending) != 2 {
		t.Fatalf("pending: %v", pending)
	}
	before := len(w.transcript.Records())
	w.want(t, harness.ErrNeedsApproval, "")
	if w.want(t, harness.ErrNeedsApproval, "", "Something else."); len(w.transcript.Records()) != before {
		t.Error("waiting added records")
	}
	w.decide(t, pending[1], true)
	w.want(t, harness.ErrNeedsApproval, "") // nothing overtakes the first
	w.decide(t, pending[0], false)
	w.want(t, nil, "read:c write:d")
	testkit.Contains(t, w.lastSent(), "did a\nRefused: the user denied this call: my reason", "did c\ndid d\nRefused")
	if again := w.want(t, nil, ""); again.Text != "Done." || again.Steps != 0 {
		t.Errorf("a finished transcript gives %+v", again)
	}
}

func TestApprovalCoversOneCall(t *testing.T) {
	w := newWorld(calls("write:a"), calls("write:a"))
	w.decide(t, w.want(t, harness.ErrNeedsApproval, "", "Go.").Pending[0], true)
	w.want(t, harness.ErrNeedsApproval, "write:a")
}

func TestApprovedCallRunsOnceBeforeNewInput(t *testing.T) {
	w := newWorld(calls("write:a"))
	w.decide(t, w.want(t, harness.ErrNeedsApproval, "", "Go.").Pending[0], true)
	w.want(t, provider.ErrRejected, "write:a", "Next.") // the script has run out
	w.want(t, provider.ErrRejected, "", "Next.")
	if got := w.lastSent(); got != "Go.\ndid a\nNext." {
		t.Errorf("sent %q", got)
	}
}

func TestResumeChecksAgain(t *testing.T) {
	for name, c := range map[string]struct {
		allow  bool
		change func(*world)
		want   error
	}{
		"stricter policy": {true, func(w *world) { w.Policy.Ask = risk.Nothing }, nil},
		"looser policy":   {false, func(w *world) { w.Policy.Run = risk.High }, nil},
		"tool removed":    {true, func(w *world) { w.Tools = nil }, nil},
		"level raised": {true, func(w *world) {
			w.Tools, w.Policy.Ask = testkit.Must(tools.NewRegistry(w.tool("write", risk.High))), risk.High
		}, harness.ErrNeedsApproval},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(calls("write:a"), say("Done."))
			w.decide(t, w.want(t, harness.ErrNeedsApproval, "", "Go.").Pending[0], c.allow)
			c.change(w)
			w.want(t, c.want, "")
		})
	}
}

func TestApproveCallback(t *testing.T) {
	w, errAway := newWorld(calls("write:a"), say("Done.")), errors.New("nobody is there")
	answer := errAway
	w.Approve = func(context.Context, tools.Request) (tools.Decision, error) {
		return tools.Decision{Allow: true}, answer
	}
	w.want(t, errAway, "", "Go.")
	answer = tools.ErrNeedsApproval
	if pending := w.want(t, harness.ErrNeedsApproval, "").Pending; len(pending) != 1 {
		t.Errorf("pending: %v", pending)
	}
	answer = nil
	w.want(t, nil, "write:a")
	var kinds []memory.Kind
	for _, r := range w.transcript.Records() {
		kinds = append(kinds, r.Kind)
	}
	if got := fmt.Sprint(kinds); got != "[input reply asked decided started result reply]" {
		t.Errorf("the records are %s", got)
	}
}

func TestUnknownOutcomeNeedsAPerson(t *testing.T) {
	respelled := calls("write:a")
	respelled.Calls[0].Arguments = `{ "city": "\u0061", "unit": null }`
	w := newWorld(calls("write:a", "write:b"), calls("write:c"), respelled, calls("write:a"), say("Done."))
	w.Policy.Run = risk.Medium
	w.during = func(context.Context, string) error {
		w.during = nil
		return context.DeadlineExceeded
	}
	pending := w.want(t, harness.ErrNeedsApproval, "write:a write:c", "Go.").Pending
	testkit.Contains(t, w.lastSent(), "Unknown outcome", "Not run")
	testkit.Contains(t, pending[0].Assessment.Findings[0].Reason, "interrupted")
	w.decide(t, pending[0], true)
	w.want(t, nil, "write:a write:a") // once it has succeeded, the doubt is gone
}
