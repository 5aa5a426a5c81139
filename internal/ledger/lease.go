package ledger

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// Lease is the right of one run to add to a transcript.
type Lease struct {
	t      *Transcript
	run    *Lease // the one that was acquired
	name   string // in a Store
	parent string // see Within
}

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
	l := &Lease{t: t}
	if s := t.shared; s != nil {
		l.name = rand.Text()
		if err := s.store.Lock(ctx, s.id, l.name); err != nil {
			return nil, err
		}
		if err := t.catchUp(ctx); err != nil {
			l.unlock()
			return nil, err
		}
	}
	t.holder, l.run = l, l
	return l, nil
}

// Release gives the lease back. Later appends through it fail.
func (l *Lease) Release() {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	if l.t.holder == l {
		l.t.holder = nil
		l.unlock()
	}
}

// unlock cannot fail: a lock that is not given back is taken back, as from a process that has died.
func (l *Lease) unlock() {
	if s := l.t.shared; s != nil {
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_ = s.store.Unlock(ctx, s.id, l.name)
	}
}

// Append adds all of records, or none if one would make the conversation invalid.
// In a [KindReply], a call id that is missing, taken or unfit for a server is
// replaced. A [KindAsked] for what was already asked is left out.
func (l *Lease) Append(ctx context.Context, records ...Record) error {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	if l.t.holder != l.run {
		return errors.New("memory: the lease was released")
	}
	return l.t.append(ctx, l.run.name, func() ([]entry, error) { return l.fresh(records), nil })
}

// Keep is [Lease.Append] for what has already happened, and so is recorded even after a cancel.
func (l *Lease) Keep(ctx context.Context, records ...Record) error {
	if l.t.shared == nil { // only a Store reads a context's values
		return l.Append(context.Background(), records...)
	}
	return l.Append(context.WithoutCancel(ctx), records...)
}

func (l *Lease) fresh(records []Record) []entry {
	s, fresh := l.state(), l.t.room(len(records))
	for i := range records {
		r := records[i].clone()
		if r.Parent = l.parent; r.Kind == KindReply {
			s.makeIDsUnique(r.Message.Calls)
		}
		if c := s.open(r.Call.ID); r.Kind != KindAsked || c == nil || !c.wasAsked(r.Call, r.Assessment) {
			fresh = append(fresh, entry{Record: r})
		}
	}
	return fresh
}

func (s *state) makeIDsUnique(calls []provider.ToolCall) {
	seen := map[string]bool{}
	for i := range calls {
		if id := calls[i].ID; !s.usable(id) || seen[id] {
			calls[i].ID = "call_" + rand.Text()[:24]
		}
		seen[calls[i].ID] = true
	}
}

// Abandon gives each open call a result without running it: an unknown outcome
// if it, or a call within it, started above low, and "not run" otherwise. It appends then in the same step.
func (l *Lease) Abandon(ctx context.Context, then ...Record) error {
	l.t.mu.Lock()
	var results []Record
	s := l.state()
	for _, c := range s.batch {
		if !c.settled {
			standIn := s.messages[s.slots[c.ID]]
			results = append(results, Record{Kind: KindResult, Message: standIn, Unknown: c.started > risk.Low || len(c.effects) > 0})
		}
	}
	l.t.mu.Unlock()
	if results != nil {
		then = append(results, then...)
	}
	return l.Append(ctx, then...)
}

// Position is where a conversation stands, from which a run reads its next step.
type Position struct {
	// Messages is the conversation. It is shared with the transcript, so do not modify it.
	Messages []provider.Message
	// InputEnd is the index in Messages after the caller's last message.
	InputEnd int
	// Open are the calls that have no result, in call order.
	Open []provider.ToolCall
	// Waiting reports whether any of them, or a call within them, waits for a decision.
	Waiting bool
	// Last is the kind of the last record.
	Last Kind

	// Window is the part of Messages that the model is sent.
	Window Window
	// Exchanges has the index in Messages of each input that begins a turn. Do not modify it.
	Exchanges []int
	// Model, Sent and Counted are of the last reply: its model, and its request's size and input tokens.
	Model         string
	Sent, Counted int
}

// Position returns where the conversation stands.
func (l *Lease) Position() Position {
	l.t.mu.Lock()
	defer l.t.mu.Unlock()
	s := l.state()
	p := Position{Messages: slices.Clip(s.messages), InputEnd: s.inputEnd, Last: s.last,
		Window: s.window, Exchanges: slices.Clip(s.exchanges), Model: s.model, Sent: s.sent, Counted: s.counted}
	for in, c := range s.openCalls() {
		if p.Waiting = p.Waiting || c.waits(); in == s {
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
	c := l.state().open(checked.ID)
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
