package memory

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// Lease is the right of one run to add to a transcript. A harness.Agent takes
// one itself; you need it only to write a loop of your own.
type Lease struct{ t *Transcript }

// Acquire takes the transcript's lease, or returns [ErrBusy]. Release it when the run ends.
func (t *Transcript) Acquire(ctx context.Context) (*Lease, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case t.closed:
		return nil, ErrClosed
	case t.holder != nil:
		return nil, ErrBusy
	}
	t.holder = &Lease{t}
	return t.holder, nil
}

// Release gives the lease back. Later appends through it fail.
func (l *Lease) Release() {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	if l.t.holder == l {
		l.t.holder = nil
	}
}

// Append adds all of records, or none if one would make the conversation invalid.
// In a [KindReply], a call id that is missing, taken or unfit for a server is
// replaced. A [KindAsked] for what was already asked is left out.
func (l *Lease) Append(ctx context.Context, records ...Record) error {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	if l.t.holder != l {
		return errors.New("memory: the lease was released")
	}
	fresh := make([]Record, 0, 2)
	for _, r := range records {
		if r.Kind == KindReply {
			r.Message.Calls = l.t.state.withUniqueIDs(r.Message.Calls)
		}
		if c := l.t.state.open(r.Call.ID); r.Kind != KindAsked || c == nil || !c.wasAsked(r.Call, r.Assessment) {
			fresh = append(fresh, r)
		}
	}
	return l.t.append(ctx, fresh...)
}

func (s *state) withUniqueIDs(calls []provider.ToolCall) []provider.ToolCall {
	calls = slices.Clone(calls)
	seen := map[string]bool{}
	for i := range calls {
		if id := calls[i].ID; !s.usable(id) || seen[id] {
			calls[i].ID = "call_" + rand.Text()[:24]
		}
		seen[calls[i].ID] = true
	}
	return calls
}

// Abandon gives each open call a result without running it: an unknown outcome
// if it started above low, and "not run" otherwise. It appends then in the same step.
func (l *Lease) Abandon(ctx context.Context, then ...Record) error {
	l.t.mu.Lock()
	var results []Record
	for _, c := range l.t.state.batch {
		if !c.settled {
			standIn := l.t.state.messages[l.t.state.slots[c.ID]]
			results = append(results, Record{Kind: KindResult, Message: standIn, Unknown: c.started > risk.Low})
		}
	}
	l.t.mu.Unlock()
	return l.Append(ctx, append(results, then...)...)
}

// Position is where a conversation stands, from which a run reads its next step.
type Position struct {
	// Messages is the conversation. It is shared with the transcript, so do not modify it.
	Messages []provider.Message
	// InputEnd is the index in Messages after the caller's last message.
	InputEnd int
	// Open are the calls that have no result, in call order.
	Open []provider.ToolCall
	// Last is the kind of the last record.
	Last Kind
}

// Position returns where the conversation stands.
func (l *Lease) Position() Position {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	s := &l.t.state
	p := Position{Messages: slices.Clip(s.messages), InputEnd: s.inputEnd, Last: s.last}
	for _, c := range s.batch {
		if !c.settled {
			p.Open = append(p.Open, c.ToolCall)
		}
	}
	return p
}

// Recall returns what is on record about an open call, given with its checked
// arguments and its assessment now.
func (l *Lease) Recall(checked provider.ToolCall, a risk.Assessment) History {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	unresolved := l.t.state.unresolved
	h := History{Repeats: len(unresolved) > 0 && unresolved[actionOf(checked)]}
	c := l.t.state.open(checked.ID)
	if c == nil {
		return h
	}
	h.Started = c.started
	if c.decision != nil && (!c.decision.Allow || c.wasAsked(checked, a)) {
		h.Decision = new(*c.decision)
	}
	return h
}

// History is what [Lease.Recall] returns. It converts to a tools.History, which explains the fields.
type History struct {
	Started  risk.Level
	Decision *Decision
	Repeats  bool
}
