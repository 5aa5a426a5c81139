package providertest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/reins/reins/provider"
)

// TestProvider checks that a provider keeps the contract of [provider.Provider],
// plain and streamed. For each case, connect returns the provider under test,
// wired to a server that takes its replies from backend, as [ChatHandler] does.
func TestProvider(t *testing.T, connect func(t *testing.T, backend provider.Provider) provider.Provider, lacks ...Lack) {
	cases := []struct {
		name string
		run  func(*suite)
	}{
		{"Text", (*suite).text}, {"Calls", (*suite).calls}, {"History", (*suite).history},
		{"Options", (*suite).options}, {"Errors", (*suite).errors}, {"Cancel", (*suite).cancel},
		{"Concurrent", (*suite).concurrent},
	}
	for _, c := range cases {
		t.Run(c.name+"/plain", func(t *testing.T) { c.run(&suite{t, connect, lacks, false}) })
		t.Run(c.name+"/streamed", func(t *testing.T) { c.run(&suite{t, connect, lacks, true}) })
	}
}

// Lack is something that a protocol cannot do, and that [TestProvider] should not ask for.
type Lack string

// NoReasoning is the Lack of a protocol that never shows the model's reasoning.
const NoReasoning Lack = "reasoning"

type suite struct {
	*testing.T
	connect  func(*testing.T, provider.Provider) provider.Provider
	lacks    []Lack
	streamed bool
}

const awkwardText = "Zoë said \"1 < 2 && 3\"\n\t\\ \u2028 \x01 🙂 data: [DONE]"

var weather = []provider.Tool{{
	Name: "weather", Description: "Weather in a city.",
	Schema: json.RawMessage(`{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`),
}}

func question(text string) provider.Request {
	return provider.Request{Messages: []provider.Message{provider.User(text)}}
}

// generate also checks what holds for every request.
func (s *suite) generate(ctx context.Context, p provider.Provider, req provider.Request) (*provider.Response, error) {
	var streamed provider.Delta
	if s.streamed {
		req.OnDelta = func(d provider.Delta) {
			streamed = provider.Delta{Text: streamed.Text + d.Text, Reasoning: streamed.Reasoning + d.Reasoning}
		}
	}
	before, sent := req, slices.Clone(req.Messages)
	for i, m := range sent {
		sent[i] = m.Clone()
	}
	before.Messages = sent
	resp, err := p.Generate(ctx, &req)
	s.equal("the request afterwards", before, req)
	if (resp == nil) == (err == nil) {
		s.Errorf("Generate = %v, %v; want exactly one of them", resp, err)
	} else if resp != nil && s.streamed && streamed != (provider.Delta{Text: resp.Message.Text, Reasoning: resp.Message.Reasoning}) {
		s.Errorf("the deltas add up to %q, but the message is %+v", streamed, resp.Message)
	}
	return resp, err
}

// exchange returns the response to req, and req as the server understood it.
func (s *suite) exchange(req provider.Request, reply Reply) (*provider.Response, provider.Request) {
	script := NewScript(reply)
	resp, err := s.generate(s.Context(), s.connect(s.T, script), req)
	if err != nil {
		s.Fatal(err)
	}
	return resp, script.Requests()[0]
}

func (s *suite) equal(what string, want, got any) {
	s.Helper()
	ignore := cmp.Options{cmpopts.IgnoreFields(provider.Request{}, "OnDelta"), cmpopts.IgnoreFields(provider.Message{}, "State")}
	if diff := cmp.Diff(want, got, ignore); diff != "" {
		s.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s *suite) text() {
	req := question(awkwardText)
	req.System = "Be brief."
	usage := provider.Usage{Input: 11, Output: 7}
	resp, seen := s.exchange(req, Reply{Text: awkwardText, Reasoning: "Let me think.", Usage: usage})
	s.equal("the system prompt", req.System, seen.System)
	s.equal("the messages", req.Messages, seen.Messages)
	want := provider.Message{Role: provider.RoleAssistant, Text: awkwardText, Reasoning: "Let me think."}
	if slices.Contains(s.lacks, NoReasoning) {
		want.Reasoning = ""
	}
	s.equal("the reply", want, resp.Message)
	s.equal("the usage", usage, resp.Usage)
}

var twoCalls = []provider.ToolCall{
	{ID: "call_a", Name: "weather", Arguments: `{"city":"Zürich"}`},
	{ID: "call_b", Name: "weather", Arguments: `{"city":"a \"}\" b"}`},
}

func (s *suite) calls() {
	req := question("Weather?")
	req.Tools = weather
	resp, seen := s.exchange(req, Reply{Text: "I will look.", Calls: twoCalls})
	s.equal("the tools", weather, seen.Tools)
	s.equal("the reply", provider.Message{Role: provider.RoleAssistant, Text: "I will look.", Calls: twoCalls}, resp.Message)
}

func (s *suite) history() {
	req := provider.Request{Tools: weather, Messages: []provider.Message{
		provider.User("Hello."), provider.Assistant("Hello."), provider.User("Weather?"),
		{Role: provider.RoleAssistant, Calls: twoCalls, State: provider.State{Owner: "another provider", Data: "opaque"}},
		{Role: provider.RoleTool, CallID: "call_a", Text: awkwardText},
		{Role: provider.RoleTool, CallID: "call_b"},
	}}
	_, seen := s.exchange(req, Say("Sunny."))
	if slices.ContainsFunc(seen.Messages, func(m provider.Message) bool { return m.Role == provider.RoleTool }) {
		s.equal("the messages", req.Messages, seen.Messages)
		return
	}
	// Some servers take calls and results only as text.
	var all string
	for _, m := range seen.Messages {
		all += m.Text
	}
	for _, part := range []string{"Weather?", twoCalls[0].Arguments, twoCalls[1].Arguments, awkwardText} {
		var found bool
		if _, all, found = strings.Cut(all, part); !found {
			s.Fatalf("the server got %+v, which lacks %q in its place", seen.Messages, part)
		}
	}
}

func (s *suite) options() {
	req := question("What is this?")
	req.Messages[0].Images = []provider.Image{{Data: []byte("\x89PNG\r\n\x1a\n"), MediaType: "image/png"}}
	req.MaxOutputTokens = 123
	req.Sampling = provider.Sampling{Temperature: new(0.0), TopP: new(0.5)}
	_, seen := s.exchange(req, Say("A picture."))
	s.equal("the request", req, seen)

	for _, choice := range []provider.ToolChoice{{Mode: provider.ToolsRequired}, provider.Force("weather")} {
		req = question("Weather?")
		req.Tools, req.ToolChoice = weather, choice
		_, seen = s.exchange(req, Reply{Calls: twoCalls})
		s.equal("the tool choice", choice, seen.ToolChoice)
	}
}

func (s *suite) errors() {
	for _, want := range []*provider.Error{
		{Kind: provider.ErrCutOff, Partial: "The answer is"},
		{Kind: provider.ErrFiltered},
		{Kind: provider.ErrRefused, Message: "I will not."},
		{Kind: provider.ErrBadReply},
		{Kind: provider.ErrUnauthorized, Message: "Bad key."},
		{Kind: provider.ErrRateLimited, RetryAfter: time.Hour},
		{Kind: provider.ErrContextOverflow, Overflow: provider.Overflow{Window: 4096, Input: 5000, Output: 100}},
	} {
		_, err := s.generate(s.Context(), s.connect(s.T, NewScript(Reply{Text: want.Partial, Err: want})), question("Hello."))
		got, ok := errors.AsType[*provider.Error](err)
		if !ok || !errors.Is(err, want.Kind) || got.Partial != want.Partial || got.RetryAfter != want.RetryAfter ||
			got.Overflow != want.Overflow || !strings.Contains(got.Message, want.Message) {
			s.Errorf("got the error %#v, want %#v", err, want)
		}
	}
}

type providerFunc func(context.Context, *provider.Request) (*provider.Response, error)

func (f providerFunc) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	return f(ctx, req)
}

func (s *suite) cancel() {
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	hangs := providerFunc(func(serving context.Context, req *provider.Request) (*provider.Response, error) {
		if req.OnDelta != nil {
			req.OnDelta(provider.Delta{Text: "Half"})
		}
		cancel()
		<-serving.Done()
		return nil, serving.Err()
	})
	if _, err := s.generate(ctx, s.connect(s.T, hangs), question("Hello.")); !errors.Is(err, context.Canceled) {
		s.Errorf("got the error %v, want context.Canceled", err)
	}
}

func (s *suite) concurrent() {
	p := s.connect(s.T, providerFunc(func(ctx context.Context, req *provider.Request) (*provider.Response, error) {
		return NewScript(Say(fmt.Sprint(len(req.Messages), " ", req.Messages[0].Text))).Generate(ctx, req)
	}))
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			text := strings.Repeat(fmt.Sprint("question ", i, "."), 20)
			if resp, err := s.generate(s.Context(), p, question(text)); err != nil || resp.Message.Text != "1 "+text {
				s.Errorf("conversation %d got %+v, %v", i, resp, err)
			}
		})
	}
	group.Wait()
}
