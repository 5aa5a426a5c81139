// Package ledger is the inside of a memory.Transcript: its records, the state that
// they add up to, and their storage. Package memory shows users the part that they
// need, and documents it. Package harness writes through a [Lease].
package ledger

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reins/reins/provider"
)

// The errors of a [Transcript].
var (
	ErrBusy       = errors.New("memory: another run is using the transcript")
	ErrClosed     = errors.New("memory: the transcript is closed")
	ErrNotPending = errors.New("memory: the call is not waiting for a decision")
	ErrDamaged    = errors.New("memory: the transcript cannot be read")
)

// Transcript is one conversation. Its methods are safe for concurrent use, and
// one run at a time may add to it.
type Transcript struct {
	mu      sync.Mutex
	entries []*entry
	state   state   // always what replaying entries gives
	spare   []entry // see room
	holder  *Lease
	closed  bool

	// At most one of these is set.
	file   *file
	shared *shared
}

// entry is a record with its place in an append.
type entry struct {
	Record
	more bool // the next entry belongs to the same append
}

// Close ends the transcript, and unlocks its file. It can still be read, but not added to.
func (t *Transcript) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil
	}
	if t.closed = true; t.file == nil {
		return nil
	}
	return t.file.Close()
}

// Records returns a copy of everything that happened, oldest first.
func (t *Transcript) Records() []Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cloneEach(t.entries, func(e *entry) Record { return e.clone() })
}

// Messages returns a copy of the conversation.
func (t *Transcript) Messages() []provider.Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cloneEach(t.state.messages, provider.Message.Clone)
}

// Pending returns the calls that wait for a decision, at any depth.
func (t *Transcript) Pending(ctx context.Context) ([]Pending, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err := t.catchUp(ctx); err != nil {
		return nil, err
	}
	var pending []Pending
	for _, call := range t.state.openCalls() {
		if call.waits() {
			p := call.asked
			p.Assessment.Findings = slices.Clone(p.Assessment.Findings)
			pending = append(pending, p)
		}
	}
	return pending, nil
}

// Decide answers a pending call, if it is still what this Transcript last showed.
func (t *Transcript) Decide(ctx context.Context, callID string, d Decision) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	var shown *Pending
	if _, c := t.state.find(callID); c != nil && c.waits() {
		shown = new(c.asked)
	}
	if err := t.catchUp(ctx); err != nil {
		return err
	}
	return t.append(ctx, "", func() ([]entry, error) {
		in, c := t.state.find(callID)
		if c == nil || !c.waits() || shown != nil && !c.wasAsked(shown.Call, shown.Assessment) {
			return nil, fmt.Errorf("%w: %q", ErrNotPending, callID)
		}
		shown = new(c.asked)
		return []entry{{Record: Record{Kind: KindDecided, Parent: in.parent, Call: shown.Call, Assessment: shown.Assessment, Decision: d}.clone()}}, nil
	})
}

// append adds all that compose returns or none, and stores it. If another process
// has added something first, compose is asked again. What it returns is kept as it is. The caller holds t.mu.
func (t *Transcript) append(ctx context.Context, holder string, compose func() ([]entry, error)) error {
	if t.closed {
		return ErrClosed
	}
	for {
		if err := ctx.Err(); err != nil {
			return err
		}
		entries, err := compose()
		if err != nil || len(entries) == 0 {
			return err
		}
		now, before := time.Now(), len(t.entries)
		for i := 0; err == nil && i < len(entries); i++ {
			entries[i].Time, entries[i].more = now, i < len(entries)-1
			err = t.add(&entries[i])
		}
		if err == nil {
			err = t.store(ctx, holder, before)
		}
		if err == nil {
			return nil
		}
		if t.rewind(before); !errors.Is(err, ErrConflict) {
			return err
		}
		if err := t.catchUp(ctx); err != nil {
			return err
		}
		if len(t.entries) == before {
			return fmt.Errorf("%w, but it has nothing new", err)
		}
	}
}

// shortRun is room for one call and its answer, which saves growing through the smallest sizes.
const shortRun = 5

// room returns an empty list that can hold n entries. They are allocated a few at a time.
func (t *Transcript) room(n int) []entry {
	if len(t.spare) < n {
		t.spare = make([]entry, max(n, shortRun))
	}
	taken := t.spare[:0:n]
	t.spare = t.spare[n:]
	return taken
}

func (t *Transcript) add(e *entry) error {
	if t.entries == nil {
		t.entries, t.state.messages = make([]*entry, 0, shortRun), make([]provider.Message, 0, shortRun)
	}
	t.entries = append(t.entries, e)
	last := len(t.entries) - 1
	return t.state.apply(&e.Record, last > 0 && t.entries[last-1].more)
}

// store writes the entries from the given one on.
func (t *Transcript) store(ctx context.Context, holder string, from int) error {
	if t.file == nil && t.shared == nil {
		return nil
	}
	lines := make([][]byte, 0, len(t.entries)-from)
	for n := from; n < len(t.entries); n++ {
		line, err := encode(n, t.entries[n])
		if err != nil {
			return err
		}
		lines = append(lines, line)
	}
	if t.file != nil {
		return t.file.append(lines)
	}
	return t.shared.append(ctx, holder, from, lines)
}

// rewind keeps the first n entries.
func (t *Transcript) rewind(n int) {
	kept := t.entries[:n]
	t.entries, t.state = t.entries[:0], state{}
	for _, e := range kept {
		_ = t.add(e) // each was accepted before
	}
}

func cloneEach[T, U any](items []T, clone func(T) U) []U {
	clones := make([]U, len(items))
	for i, item := range items {
		clones[i] = clone(item)
	}
	return clones
}
