package ledger_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
)

func call(id string) provider.ToolCall { return provider.ToolCall{ID: id, Name: "f", Arguments: "{}"} }

func input(m provider.Message) ledger.Record {
	return ledger.Record{Kind: ledger.KindInput, Message: m}
}

func reply(ids ...string) ledger.Record {
	r := ledger.Record{Kind: ledger.KindReply, Message: provider.Assistant("")}
	for _, id := range ids {
		r.Message.Calls = append(r.Message.Calls, call(id))
	}
	return r
}

func step(kind ledger.Kind, id string) ledger.Record {
	return ledger.Record{Kind: kind, Call: call(id), Assessment: risk.Assessment{Level: risk.High}}
}

func result(id string) ledger.Record {
	return ledger.Record{Kind: ledger.KindResult, Message: provider.Message{Role: provider.RoleTool, CallID: id, Text: "result " + id}}
}

func begin(t *testing.T, records ...ledger.Record) (*ledger.Transcript, *ledger.Lease) {
	transcript := new(ledger.Transcript)
	lease := testkit.Must(transcript.Acquire(t.Context()))
	for _, r := range append([]ledger.Record{input(provider.User("Go."))}, records...) {
		if err := lease.Append(t.Context(), r); err != nil {
			t.Fatal(err)
		}
	}
	return transcript, lease
}

func TestMessagesAreValidAndInCallOrder(t *testing.T) {
	transcript, _ := begin(t, reply("a", "b", "c"), result("c"), step(ledger.KindStarted, "b"))
	messages := transcript.Messages()
	for i, want := range []string{"Not run", "Unknown outcome", "result c"} {
		testkit.Contains(t, messages[2+i].Text, want)
	}
	if _, err := providertest.NewScript(providertest.Say("ok")).Generate(t.Context(), &provider.Request{Messages: messages}); err != nil {
		t.Error(err)
	}
}

func TestCallIDsAreMadeUnique(t *testing.T) {
	_, lease := begin(t, reply("a"), result("a"), reply("a", "b", "b", "", "x y", strings.Repeat("x", 41)))
	seen := map[string]bool{"a": true}
	for _, c := range lease.Position().Open {
		if seen[c.ID] || c.ID != "b" && (!strings.HasPrefix(c.ID, "call_") || len(c.ID) > 40) {
			t.Errorf("the id %q", c.ID)
		}
		seen[c.ID] = true
	}
	if len(seen) != 7 || !seen["b"] {
		t.Errorf("the ids are %v", seen)
	}
}

func TestInvalidRecordsChangeNothing(t *testing.T) {
	started, hello := step(ledger.KindStarted, "a"), input(provider.User("Hello."))
	for want, records := range map[string][]ledger.Record{
		"has no result":       {hello},
		"no open call":        {result("a"), result("a")},
		"has already started": {started, started},
		"was denied":          {step(ledger.KindDecided, "a"), started},
		"is empty":            {result("a"), hello, input(provider.User(" \r\n"))},
		`the role is ""`:      {result("a"), input(provider.Message{Text: "Hello."})},
		"an image's data":     {result("a"), input(provider.Message{Role: provider.RoleUser, Images: []provider.Image{{Data: []byte("text")}}})},
		"not a new name":      {result("a"), input(reply("a").Message)},
		"unknown kind":        {{}},
	} {
		transcript, lease := begin(t, reply("a"))
		before, messages := transcript.Records(), transcript.Messages()
		if err := lease.Append(t.Context(), records...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if !cmp.Equal(before, transcript.Records()) || !cmp.Equal(messages, transcript.Messages()) || lease.Append(t.Context(), started) != nil {
			t.Errorf("%s: the transcript changed", want)
		}
	}
}

func TestDecisionIsBoundAndSingleUse(t *testing.T) {
	transcript, lease := begin(t, reply("a", "b"), step(ledger.KindAsked, "a"))
	allow := ledger.Decision{Allow: true, By: "operator"}
	if err := transcript.Decide(t.Context(), "a", allow); err != nil {
		t.Fatal(err)
	}
	for _, id := range []string{"a", "b", "other"} {
		if err := transcript.Decide(t.Context(), id, allow); !errors.Is(err, ledger.ErrNotPending) {
			t.Errorf("deciding %s gives %v", id, err)
		}
	}
	changed := call("a")
	changed.Arguments = `{"all":true}`
	if lease.Recall(changed, risk.Assessment{Level: risk.High}).Decision != nil || lease.Recall(call("a"), risk.Assessment{Level: risk.Critical}).Decision != nil {
		t.Error("the approval covers other arguments or another level")
	}
	// A run that asks again, not having seen the decision yet, must not wipe it.
	if err := lease.Append(t.Context(), step(ledger.KindAsked, "a")); err != nil || *lease.Recall(call("a"), risk.Assessment{Level: risk.High}).Decision != allow {
		t.Errorf("the approval is lost: %v", err)
	}
	if err := lease.Append(t.Context(), step(ledger.KindStarted, "a")); err != nil || lease.Recall(call("a"), risk.Assessment{Level: risk.High}).Decision != nil {
		t.Errorf("the approval outlives its use: %v", err)
	}
}

func TestLease(t *testing.T) {
	transcript, first := begin(t)
	if _, err := transcript.Acquire(t.Context()); !errors.Is(err, ledger.ErrBusy) {
		t.Errorf("a second lease: %v", err)
	}
	first.Release()
	second := testkit.Must(transcript.Acquire(t.Context()))
	if first.Release(); first.Append(t.Context(), reply("a")) == nil || second.Append(t.Context(), reply("a")) != nil {
		t.Error("a released lease still has a say")
	}
	if err := errors.Join(transcript.Close(), second.Append(t.Context(), result("a"))); !errors.Is(err, ledger.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

func TestCallersCannotChangeHistory(t *testing.T) {
	image := provider.Image{Data: []byte("GIF89a")}
	transcript, _ := begin(t, input(provider.Message{Role: provider.RoleUser, Images: []provider.Image{image}}), reply("a"))
	image.Data[0] = 'x'
	transcript.Messages()[2].Calls[0].Name = "x"
	transcript.Records()[2].Message.Calls[0].Name = "x"
	if m := transcript.Messages(); string(m[1].Images[0].Data) != "GIF89a" || m[2].Calls[0].Name != "f" {
		t.Errorf("the messages are %+v", m)
	}
}

func TestUnknownOutcomeIsFoundInAnySpelling(t *testing.T) {
	started, unknown := step(ledger.KindStarted, "a"), result("a")
	started.Call.Arguments, unknown.Unknown = `{"amount":100,"to":[9007199254740993]}`, true
	_, lease := begin(t, reply("a"), started, unknown)
	for arguments, want := range map[string]bool{
		`{"amount":1e2,"to":[9007199254740993]}`:                                      true,
		`{"amount":100.0,"memo":"","more":{"n":0,"b":false},"to":[9007199254740993]}`: true,
		`{"amount":100,"to":[9007199254740992]}`:                                      false,
		`{"amount":100,"memo":"x","to":[9007199254740993]}`:                           false,
	} {
		if got := lease.Recall(provider.ToolCall{Name: "f", Arguments: arguments}, risk.Assessment{Level: risk.High}).Repeats; got != want {
			t.Errorf("%s gives %v", arguments, got)
		}
	}
}

func TestBlockedInputSparesEarlierResults(t *testing.T) {
	transcript := new(ledger.Transcript)
	lease := testkit.Must(transcript.Acquire(t.Context()))
	input := func(text string) ledger.Record {
		return ledger.Record{Kind: ledger.KindInput, Message: provider.User(text)}
	}
	result := func(id string, unknown bool) ledger.Record {
		return ledger.Record{Kind: ledger.KindResult, Message: provider.Message{Role: provider.RoleTool, CallID: id, Text: "order 42"}, Unknown: unknown}
	}
	reply := ledger.Record{Kind: ledger.KindReply, Message: provider.Message{Role: provider.RoleAssistant, Calls: []provider.ToolCall{{ID: "a"}, {ID: "b"}}}}
	for i, step := range []struct {
		records []ledger.Record
		want    []string
	}{
		{[]ledger.Record{input("Order."), reply, result("a", false), result("b", true), input("rude"), {Kind: ledger.KindBlocked}, input("Well?")}, []string{"order 42", "order 42", "Well?"}},
		{[]ledger.Record{{Kind: ledger.KindBlocked}, input("Hello?")}, []string{"The call", "Unknown ", "Hello?"}},
	} {
		var got []string
		err := lease.Append(t.Context(), step.records...)
		for _, m := range transcript.Messages()[2:] {
			got = append(got, m.Text[:min(len(m.Text), 8)])
		}
		if err != nil || !slices.Equal(got, step.want) {
			t.Errorf("step %d: got %q, %v", i, got, err)
		}
	}
}

func TestSecondBlockDropsTheSummary(t *testing.T) {
	lease := testkit.Must(new(ledger.Transcript).Acquire(t.Context()))
	input, blocked := ledger.Record{Kind: ledger.KindInput, Message: provider.User("Hello.")}, ledger.Record{Kind: ledger.KindBlocked}
	testkit.Must(0, lease.Append(t.Context(), input, ledger.Record{Kind: ledger.KindWindow, Window: ledger.Window{Summary: "rude"}}))
	for _, want := range []string{"rude", ""} {
		if err := lease.Append(t.Context(), blocked, input); err != nil || lease.Position().Window.Summary != want {
			t.Errorf("got %+v and %v, want %q", lease.Position().Window, err, want)
		}
	}
}
