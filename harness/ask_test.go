package harness_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
)

type span struct{ From, To int }

func (s span) Validate() error {
	if s.From > s.To {
		return errors.New("the span runs backwards")
	}
	return nil
}

func TestAskCorrects(t *testing.T) {
	w := newWorld(calls("read:a"), say(`{"From":1}`), say(`{"From":2,"To":1}`), say("```json\n{\"From\":\"1\",\"To\":2}\n```")).overHTTP(t)
	got, result, err := harness.Ask[span](t.Context(), w.Agent, w.transcript, provider.User("Go."))
	if err != nil || got != (span{1, 2}) || result.Steps != 4 {
		t.Fatalf("got %v, %+v, %v", got, result, err)
	}
	testkit.Contains(t, w.lastSent(), "missing properties: 'To'", "runs backwards")
	for i, req := range w.script.Requests() {
		if testkit.Contains(t, req.System, `"From"`); (req.OutputSchema != nil) != (i == 3) {
			t.Errorf("request %d has the output schema %s", i, req.OutputSchema)
		}
	}
	if again, result, err := harness.Ask[*span](t.Context(), w.Agent, w.transcript); err != nil || *again != got || result.Steps != 0 {
		t.Errorf("a finished transcript gives %v, %+v, %v", again, result, err)
	}
}

func TestAskGivesUp(t *testing.T) {
	w := newWorld(say("Sure!"), say("null"), say(`{"From":2,"To":1}`), say(`{"From":1,"To":2}`))
	w.Tools = nil
	got, result, err := harness.Ask[span](t.Context(), w.Agent, w.transcript, provider.User("Go."))
	if !errors.Is(err, harness.ErrInvalidAnswer) || got != (span{}) || result.Steps != 3 || w.script.Requests()[0].OutputSchema == nil {
		t.Fatalf("got %v, %+v, %v", got, result, err)
	}
	if got, _, err := harness.Ask[span](t.Context(), w.Agent, w.transcript, provider.User("Go.")); err != nil || got.To != 2 || strings.Count(w.lastSent(), "Go.") != 1 {
		t.Errorf("asking again gives %v, %v after %q", got, err, w.lastSent())
	}
}

func TestLastAttemptRunsNoTool(t *testing.T) {
	w := newWorld(say("One."), say("Two."), calls("read:a"), say(`{"From":1,"To":2}`))
	if _, _, err := harness.Ask[span](t.Context(), w.Agent, w.transcript, provider.User("Go.")); err != nil || w.ran != nil {
		t.Errorf("got %v and ran %v", err, w.ran)
	}
}

func asked[T any](t *testing.T, answer, want string) {
	t.Helper()
	w := newWorld(say(answer))
	if got, _, err := harness.Ask[T](t.Context(), w.Agent, w.transcript, provider.User("Go.")); err != nil || fmt.Sprint(got) != want {
		t.Errorf("%s gives %v, %v", answer, got, err)
	}
}

func TestAskOtherTypes(t *testing.T) {
	asked[[]string](t, `{"value":["a","b"]}`, "[a b]")
	asked[[]string](t, `["a","b",]`, "[a b]")
	asked[int64](t, `9007199254740993`, "9007199254740993")
	asked[bool](t, `{"value":"true"}`, "true")
	asked[map[string]int](t, `{"value":1}`, "map[value:1]")

	w := newWorld()
	if _, result, err := harness.Ask[chan int](t.Context(), w.Agent, w.transcript, provider.User("Go.")); err == nil || result == nil {
		t.Errorf("a channel gives %v, %v", result, err)
	}
}

func TestCorrectionShowsTheSchemaAndNotTheAnswer(t *testing.T) {
	w := newWorld(say("It runs from one to two."), say(`{"From":1,"To":2}`))
	if _, _, err := harness.Ask[span](t.Context(), w.Agent, w.transcript, provider.User("Go.")); err != nil {
		t.Fatal(err)
	}
	correction := w.transcript.Messages()[2].Text
	if testkit.Contains(t, correction, "it is not JSON", `{"type":"object","properties":{"From"`); strings.Contains(correction, "one to two") {
		t.Errorf("got %q", correction)
	}
}

func TestCorrectionNamesDuplicateKeys(t *testing.T) {
	w := newWorld(say(`{"From":1,"From":2,"To":3}`), say(`{"From":1,"To":2}`))
	if _, _, err := harness.Ask[span](t.Context(), w.Agent, w.transcript, provider.User("Go.")); err != nil {
		t.Fatal(err)
	}
	testkit.Contains(t, w.transcript.Messages()[2].Text, `duplicate keys "From" and "From"`)
}
