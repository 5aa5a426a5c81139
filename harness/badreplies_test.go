package harness_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
)

// wire is one reply as the fields of its deltas, which joined are the fields of its plain form.
type wire struct {
	deltas []string
	finish string
}

func toolCalls(finish string, calls ...string) wire {
	return wire{[]string{`"tool_calls":[` + strings.Join(calls, ",") + `]`}, finish}
}

func wireCall(head, name, arguments string) string {
	return fmt.Sprintf(`{%s"type":"function","function":{"name":%q,"arguments":%q}}`, head, name, arguments)
}

func oneCall(name, arguments string) wire {
	return toolCalls("tool_calls", wireCall(`"index":0,"id":"a",`, name, arguments))
}

const oslo, rome = `{"city":"Oslo"}`, `{"city":"Rome"}`

func twoCalls(first, second string) wire {
	return toolCalls("tool_calls", wireCall(first, "read", oslo), wireCall(second, "read", rome))
}

// body also has keep-alive lines and chunks with no choices.
func (w wire) body(streamed bool) string {
	if !streamed {
		return "\n\n" + testkit.Plain(strings.Join(w.deltas, ","), w.finish)
	}
	body := ":\n\n" + testkit.Events(`{"choices":[]}`)
	for _, delta := range w.deltas {
		body += testkit.Events(testkit.Delta(delta)) + ": keep-alive\n\n"
	}
	return body + testkit.Events(testkit.Finish(w.finish), `{"choices":[]}`, "[DONE]")
}

func TestRunGoesOn(t *testing.T) {
	for name, c := range map[string]struct {
		reply     wire
		ran, told string
	}{
		"missing field":      {oneCall("read", `{}`), "", "missing properties: 'city'"},
		"empty arguments":    {oneCall("read", ``), "", "missing properties: 'city'"},
		"wrong type":         {oneCall("read", `{"city":7}`), "", "expected string"},
		"bad enum":           {oneCall("read", `{"city":"Oslo","unit":"K"}`), "", `"C", "F"`},
		"garbage":            {oneCall("read", `city=Oslo`), "", "city=Oslo"},
		"unclosed":           {oneCall("read", `{"city":"Os`), "", "not valid JSON"},
		"unknown tool":       {oneCall("functions.réad", oslo), "", "read, write, delete"},
		"no name":            {oneCall("", oslo), "", "unknown tool"},
		"over the policy":    {oneCall("delete", oslo), "", "high risk"},
		"tool error":         {oneCall("read", `{"city":"error"}`), "read:error", "no such city"},
		"tool panic":         {oneCall("read", `{"city":"panic"}`), "read:panic", "lost the map"},
		"fenced arguments":   {oneCall("read", "```json\n"+oslo+"\n```"), "read:Oslo", "did Oslo"},
		"object arguments":   {toolCalls("tool_calls", `{"id":"a","function":{"name":"read","arguments":`+oslo+`}}`), "read:Oslo", "did Oslo"},
		"finish reason stop": {toolCalls("stop", wireCall(`"id":"a",`, "read", oslo)), "read:Oslo", "did Oslo"},
		"text before a call": {wire{append([]string{`"content":"Wait."`}, oneCall("read", oslo).deltas...), "tool_calls"}, "read:Oslo", "Wait.\ndid Oslo"},
		"missing ids":        {twoCalls(`"index":0,`, `"index":1,`), "read:Oslo read:Rome", "did Oslo\ndid Rome"},
		"duplicate ids":      {twoCalls(`"index":0,"id":"a",`, `"index":1,"id":"a",`), "read:Oslo read:Rome", "did Oslo\ndid Rome"},
		"all at index 0":     {twoCalls(`"index":0,"id":"a",`, `"index":0,"id":"b",`), "read:Oslo read:Rome", "did Oslo\ndid Rome"},
		"no index":           {twoCalls(`"id":"a",`, `"id":"b",`), "read:Oslo read:Rome", "did Oslo\ndid Rome"},
		"no index and no id": {twoCalls("", ""), "read:Oslo read:Rome", "did Oslo\ndid Rome"},
	} {
		testkit.BothWays(t, name, func(t *testing.T, streamed bool) {
			w := newWorld(say("Done.")).overHTTP(t, testkit.Body(200, c.reply.body(streamed)))
			result, err := w.run(t.Context(), streamed, "Go.")
			if slices.Sort(w.ran); err != nil || result.Text != "Done." || strings.Join(w.ran, " ") != c.ran {
				t.Fatalf("got %+v, %v and ran %v", result, err, w.ran)
			}
			testkit.Contains(t, w.lastSent(), c.told)
		})
	}
}

func TestHalfRepliesAreNeverActedOn(t *testing.T) {
	both := func(w wire) [2]string { return [2]string{w.body(false), w.body(true)} }
	whole, boom := oneCall("read", oslo), `{"error":{"message":"boom"}}`
	for name, c := range map[string]struct {
		bodies  [2]string
		kind    error
		partial string
	}{
		"no end":                    {[2]string{strings.TrimSuffix(whole.body(false), "}]}"), testkit.Events(testkit.Delta(whole.deltas[0]))}, provider.ErrBadReply, ""},
		"error inside a 200":        {[2]string{boom, testkit.Events(testkit.Delta(whole.deltas[0]), boom, "[DONE]")}, provider.ErrUnavailable, ""},
		"no choices":                {[2]string{`{"choices":[]}`, testkit.Events(`{"choices":[]}`, "[DONE]")}, provider.ErrBadReply, ""},
		"length inside arguments":   {both(wire{oneCall("read", `{"city":"Os`).deltas, "length"}), provider.ErrCutOff, ""},
		"length after a whole call": {both(wire{whole.deltas, "length"}), provider.ErrCutOff, ""},
		"length inside the answer":  {both(wire{[]string{`"content":"It is"`}, "length"}), provider.ErrCutOff, "It is"},
		"filtered":                  {both(wire{whole.deltas, "content_filter"}), provider.ErrFiltered, ""},
		"refused":                   {both(wire{[]string{`"refusal":"No."`}, "stop"}), provider.ErrRefused, ""},
		"empty":                     {both(wire{[]string{`"content":" "`}, "stop"}), provider.ErrBadReply, " "},
	} {
		testkit.BothWays(t, name, func(t *testing.T, streamed bool) {
			body := c.bodies[0]
			if streamed {
				body = c.bodies[1]
			}
			w := newWorld(say("Done.")).overHTTP(t, testkit.Body(200, body))
			result, err := w.run(t.Context(), streamed, "Go.")
			if failed, _ := errors.AsType[*provider.Error](err); !errors.Is(err, c.kind) || failed.Partial != c.partial || result.Text != "" || w.ran != nil {
				t.Fatalf("got %+v, %#v and ran %v", result, err, w.ran)
			}
			if w.want(t, nil, "", "Go. \r\n"); w.lastSent() != "Go." {
				t.Errorf("the retry sent %q", w.lastSent())
			}
		})
	}
}
