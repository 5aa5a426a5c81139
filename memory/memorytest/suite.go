package memorytest

import (
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// TestStore checks a [memory.Store]: that every record comes back as it was, and what holds when
// several transcripts share a conversation. It uses ids of its own, and leaves their records behind.
func TestStore(t *testing.T, store memory.Store) {
	open := func(t *testing.T, id string) (*ledger.Transcript, error) { return ledger.Load(t.Context(), store, id) }
	testTranscripts(t, open)
	run(t, open, map[string]func(*suite){
		"Replicas": (*suite).replicas, "OneDecision": (*suite).oneDecision, "Fence": func(s *suite) { s.fence(store) },
	})
}

// testTranscripts checks that what is added to a transcript is there when it is
// opened again. open returns the transcript with an id, which is a file name too.
// If it returns [memory.ErrBusy], the one before is closed first.
func testTranscripts(t *testing.T, open func(t *testing.T, id string) (*ledger.Transcript, error)) {
	run(t, open, map[string]func(*suite){
		"Everything": (*suite).everything, "AllOrNone": (*suite).allOrNone, "Approval": (*suite).approval, "Interrupted": (*suite).interrupted, "OneRun": (*suite).oneRun,
	})
}

func run(t *testing.T, open func(*testing.T, string) (*ledger.Transcript, error), cases map[string]func(*suite)) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			s := &suite{T: t, id: "memorytest-" + rand.Text(), opener: open}
			s.transcript = s.open()
			test(s)
		})
	}
}

type suite struct {
	*testing.T
	id         string
	opener     func(*testing.T, string) (*ledger.Transcript, error)
	transcript *ledger.Transcript
}

func (s *suite) must(err error) {
	if s.Helper(); err != nil {
		s.Fatal(err)
	}
}

func (s *suite) fails(want, err error) {
	if s.Helper(); !errors.Is(err, want) {
		s.Errorf("got the error %v, want %v", err, want)
	}
}

func (s *suite) open() *ledger.Transcript {
	s.Helper()
	t, err := s.opener(s.T, s.id)
	if errors.Is(err, memory.ErrBusy) {
		s.must(s.transcript.Close())
		t, err = s.opener(s.T, s.id)
	}
	s.must(err)
	s.Cleanup(func() { _ = t.Close() })
	return t
}

// reopen also checks that nothing has changed.
func (s *suite) reopen() {
	s.Helper()
	records, messages := s.transcript.Records(), s.transcript.Messages()
	s.transcript = s.open()
	if diff := cmp.Diff(records, s.transcript.Records()) + cmp.Diff(messages, s.transcript.Messages()); diff != "" {
		s.Fatalf("after reopening (-want +got):\n%.2000s", diff)
	}
}

func (s *suite) acquire(t *ledger.Transcript) *ledger.Lease {
	s.Helper()
	lease, err := t.Acquire(s.Context())
	s.must(err)
	s.Cleanup(lease.Release)
	return lease
}

func (s *suite) append(records ...ledger.Record) error {
	lease := s.acquire(s.transcript)
	defer lease.Release()
	return lease.Append(s.Context(), records...)
}

func (s *suite) pending(t *ledger.Transcript) (ids string) {
	s.Helper()
	pending, err := t.Pending(s.Context())
	s.must(err)
	for _, p := range pending {
		ids += p.Call.ID
	}
	return ids
}

const awkward = "Zoë \"<&>\" \\ \x00 \r\n \u2028 \uFEFF 🙂 '; DROP TABLE x; --"

var (
	calls = []provider.ToolCall{{ID: "a", Name: "f", Arguments: `{"n":1}`}, {ID: "b", Name: "f", Arguments: `{"n":2}`}}
	high  = risk.Assessment{Level: risk.High, Scope: awkward, Findings: []risk.Finding{{Rule: "r", Level: risk.High, Span: risk.Span{Start: 1, End: 2}, Reason: awkward}}}
	allow = memory.Decision{Allow: true, By: "operator", Reason: awkward}
)

func input(text string) ledger.Record {
	return ledger.Record{Kind: ledger.KindInput, Message: provider.User(text)}
}

func step(kind ledger.Kind, call int) ledger.Record {
	return ledger.Record{Kind: kind, Call: calls[call], Assessment: high}
}

func result(call int, text string) ledger.Record {
	return ledger.Record{Kind: ledger.KindResult, Message: provider.Message{Role: provider.RoleTool, CallID: calls[call].ID, Text: text, IsError: true}}
}

// suspend leaves both calls waiting.
func (s *suite) suspend() {
	reply := ledger.Record{
		Kind: ledger.KindReply, Model: "m", Sent: 9, Usage: provider.Usage{Input: 4, Output: 3, Cached: 2, Reasoning: 1},
		Message: provider.Message{Role: provider.RoleAssistant, Text: awkward, Reasoning: awkward, Calls: calls, State: provider.State{Owner: "o", Data: awkward}},
	}
	s.must(s.append(input("Go."), reply, step(ledger.KindAsked, 0), step(ledger.KindAsked, 1)))
}

func (s *suite) everything() {
	picture := input(awkward)
	picture.Message.Images = []provider.Image{{Data: []byte{0, 0xff}, MediaType: "image/png"}, {URL: "https://example.com/a.png"}}
	s.must(s.append(picture, ledger.Record{Kind: ledger.KindInput, Message: provider.Assistant("Nice.")}))
	s.suspend()
	s.must(s.transcript.Decide(s.Context(), "a", allow))
	unknown := result(0, strings.Repeat(awkward, 50_000))
	unknown.Unknown = true
	s.must(s.append(ledger.Record{Kind: ledger.KindCancelled}, step(ledger.KindStarted, 0), unknown, result(1, "")))
	s.must(s.append(ledger.Record{Kind: ledger.KindWindow, Window: ledger.Window{Tokens: 9, Setting: 8, From: 2, Summary: awkward, Cuts: map[int]int{4: 7}}}))
	s.must(s.append(ledger.Record{Kind: ledger.KindCorrection, Message: provider.User("Again.")}, ledger.Record{Kind: ledger.KindBlocked}, input("Never mind.")))
	s.reopen()
	if lease := s.acquire(s.transcript); lease.Position().Window.From != 2 || !lease.Recall(calls[0], high).Repeats {
		s.Error("the window or the unknown outcome is forgotten")
	}
}

func (s *suite) allOrNone() {
	s.must(s.append(input("One.")))
	if s.append(input("Two."), result(0, "of no call")) == nil {
		s.Error("a result with no call was accepted")
	}
	s.must(s.append(input("Three.")))
	if s.reopen(); len(s.transcript.Records()) != 2 {
		s.Errorf("got %+v", s.transcript.Records())
	}
}

func (s *suite) approval() {
	s.suspend()
	s.reopen()
	s.must(s.transcript.Decide(s.Context(), "a", allow))
	if s.reopen(); s.pending(s.transcript) != "b" {
		s.Error("only b should wait")
	}
	s.fails(memory.ErrNotPending, s.transcript.Decide(s.Context(), "a", allow))
	if got := s.acquire(s.transcript).Recall(calls[0], high).Decision; got == nil || *got != allow {
		s.Errorf("the decision is %v", got)
	}
}

func (s *suite) interrupted() {
	s.suspend()
	s.must(s.transcript.Decide(s.Context(), "a", allow))
	s.must(s.append(step(ledger.KindStarted, 0)))
	s.reopen()
	if s.append(step(ledger.KindStarted, 0)) == nil {
		s.Error("the call started twice")
	}
	if got := s.acquire(s.transcript).Recall(calls[0], high); got.Started != risk.High || got.Decision != nil {
		s.Errorf("got %+v", got)
	}
}

func (s *suite) oneRun() {
	first := s.acquire(s.transcript)
	_, err := s.transcript.Acquire(s.Context())
	s.fails(memory.ErrBusy, err)
	first.Release()
	if s.acquire(s.transcript); first.Append(s.Context(), input("Late.")) == nil {
		s.Error("a released lease can append")
	}
}

func (s *suite) replicas() {
	other := s.open()
	s.suspend()
	lease := s.acquire(s.transcript)
	_, err := other.Acquire(s.Context())
	s.fails(memory.ErrBusy, err)
	s.must(other.Decide(s.Context(), "b", allow)) // during the run, which has yet to see it
	s.must(lease.Append(s.Context(), result(0, "Done.")))
	lease.Release()
	if at := s.acquire(other).Position(); len(at.Open) != 1 || at.Waiting || s.pending(s.transcript) != "" {
		s.Errorf("got %+v", at)
	}
	s.reopen()
}

func (s *suite) oneDecision() {
	s.suspend()
	var group sync.WaitGroup
	var decided atomic.Int32
	for range 8 {
		replica := s.open()
		group.Go(func() {
			if err := replica.Decide(s.Context(), "a", allow); err == nil {
				decided.Add(1)
			} else {
				s.fails(memory.ErrNotPending, err)
			}
		})
	}
	if group.Wait(); decided.Load() != 1 {
		s.Errorf("%d decisions were taken", decided.Load())
	}
}

func (s *suite) fence(store memory.Store) {
	ctx, line := s.Context(), [][]byte{[]byte(`{}`)}
	s.must(store.Lock(ctx, s.id, s.id+"1"))
	s.must(store.Unlock(ctx, s.id, s.id+"1"))
	s.must(store.Lock(ctx, s.id, s.id+"2"))
	s.must(store.Unlock(ctx, s.id, s.id+"1"))
	s.fails(memory.ErrLockLost, store.Append(ctx, s.id, s.id+"1", 0, line))
	s.fails(memory.ErrConflict, store.Append(ctx, s.id, s.id+"2", 1, line))
	s.must(store.Append(ctx, s.id, s.id+"2", 0, line))
	s.must(store.Unlock(ctx, s.id, s.id+"2"))
	_, err := s.opener(s.T, s.id)
	s.fails(memory.ErrDamaged, err)
}
