// Package providertest tests agents and providers without a model.
//
// A [Script] is a provider that plays the replies you give it. [ChatHandler] and
// [ResponsesHandler] put one behind a strict server. [TestProvider] checks that a
// provider keeps the contract of [provider.Provider].
package providertest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// Reply is one turn of a [Script].
type Reply struct {
	Text      string
	Reasoning string
	Calls     []provider.ToolCall // an empty ID is filled in
	Usage     provider.Usage
	// Err, if set, is returned after Text has been streamed.
	Err error
}

// Say returns a reply that answers in text.
func Say(text string) Reply { return Reply{Text: text} }

// Call returns a reply that calls one tool with the given JSON.
func Call(name, arguments string) Reply {
	return Reply{Calls: []provider.ToolCall{{Name: name, Arguments: arguments}}}
}

// Script is a [provider.Provider] that plays replies in order and remembers its
// requests. Like a real server, it rejects a conversation in which calls and
// results do not pair up. It is safe for concurrent use.
type Script struct {
	mu       sync.Mutex
	replies  []Reply
	requests []provider.Request
}

// NewScript returns a provider that gives these replies, and then errors.
func NewScript(replies ...Reply) *Script { return &Script{replies: slices.Clone(replies)} }

// Requests returns the valid requests received so far.
func (s *Script) Requests() []provider.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Generate plays the next reply. It streams a word at a time.
func (s *Script) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	reply, turn, err := s.next(req)
	if err != nil {
		return nil, &provider.Error{Kind: provider.ErrRejected, Message: "providertest: " + err.Error()}
	}
	if req.OnDelta != nil {
		for _, delta := range words(reply) {
			if req.OnDelta(delta); ctx.Err() != nil {
				return nil, ctx.Err()
			}
		}
	}
	if reply.Err != nil {
		return nil, reply.Err
	}
	if text.Trim(reply.Text) == "" && len(reply.Calls) == 0 {
		return nil, &provider.Error{Kind: provider.ErrBadReply, Message: "it has neither text nor calls"}
	}
	m := provider.Message{Role: provider.RoleAssistant, Text: reply.Text, Reasoning: reply.Reasoning, Calls: slices.Clone(reply.Calls)}
	for i := range m.Calls {
		if m.Calls[i].ID == "" {
			m.Calls[i].ID = fmt.Sprintf("call_%d_%d", turn, i+1)
		}
	}
	return &provider.Response{Message: m, Usage: reply.Usage}, nil
}

func (s *Script) next(req *provider.Request) (_ Reply, turn int, _ error) {
	if err := checkRequest(req); err != nil {
		return Reply{}, 0, err
	}
	kept := *req
	kept.Messages = slices.Clone(req.Messages)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, kept)
	if turn = len(s.requests); turn > len(s.replies) {
		return Reply{}, 0, fmt.Errorf("request %d came, but the script has %d replies", turn, len(s.replies))
	}
	return s.replies[turn-1], turn, nil
}

func words(r Reply) (deltas []provider.Delta) {
	for word := range strings.SplitAfterSeq(r.Reasoning, " ") {
		deltas = append(deltas, provider.Delta{Reasoning: word})
	}
	for word := range strings.SplitAfterSeq(r.Text, " ") {
		deltas = append(deltas, provider.Delta{Text: word})
	}
	return slices.DeleteFunc(deltas, func(d provider.Delta) bool { return d == provider.Delta{} })
}
