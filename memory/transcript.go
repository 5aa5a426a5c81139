// Package memory holds a conversation as a [Transcript]: an append-only list of
// records that is the model's memory, the checkpoint of a run and its audit log.
package memory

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
)

// Transcript is one conversation. Its methods are safe for concurrent use, and
// one run at a time may add to it.
type Transcript struct {
	mu      sync.Mutex
	records []Record
	state   state // always what replaying records gives
	holder  *Lease
	closed  bool
}

// New returns an empty transcript that lives in memory.
func New() *Transcript { return new(Transcript) }

// Close ends the transcript: it can still be read, but not added to.
func (t *Transcript) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	return nil
}

// Records returns a copy of everything that happened, oldest first.
func (t *Transcript) Records() []Record {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cloneEach(t.records, Record.clone)
}

// Messages returns a copy of the conversation, which is always valid to send to
// a model: each call is followed by its result, or by a note that it has none yet.
func (t *Transcript) Messages() []provider.Message {
	t.mu.Lock()
	defer t.mu.Unlock()
	return cloneEach(t.state.messages, provider.Message.Clone)
}

// Pending returns the calls that wait for a decision, in call order.
func (t *Transcript) Pending(ctx context.Context) ([]Pending, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	var pending []Pending
	for _, call := range t.state.batch {
		if call.waits() {
			p := call.asked
			p.Assessment.Findings = slices.Clone(p.Assessment.Findings)
			pending = append(pending, p)
		}
	}
	return pending, nil
}

// Decide answers a pending call. It runs nothing: the next run acts on it. An
// approval holds once, for the tool, arguments and level that [Transcript.Pending]
// showed. A call that is unknown or already decided gives [ErrNotPending].
func (t *Transcript) Decide(ctx context.Context, callID string, d Decision) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	call := t.state.open(callID)
	if call == nil || !call.waits() {
		return fmt.Errorf("%w: %q", ErrNotPending, callID)
	}
	return t.append(ctx, Record{Kind: KindDecided, Call: call.asked.Call, Assessment: call.asked.Assessment, Decision: d})
}

// append adds all of records or none. The caller holds t.mu.
func (t *Transcript) append(ctx context.Context, records ...Record) error {
	if t.closed {
		return ErrClosed
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	now, before := time.Now(), len(t.records)
	for _, r := range records {
		r = r.clone()
		r.Time = now
		if err := t.state.apply(&r); err != nil {
			t.rewind(before)
			return err
		}
		t.records = append(t.records, r)
	}
	return nil
}

// rewind keeps the first n records.
func (t *Transcript) rewind(n int) {
	t.records, t.state = t.records[:n], state{}
	for i := range t.records {
		_ = t.state.apply(&t.records[i]) // each was accepted before
	}
}

func cloneEach[T any](items []T, clone func(T) T) []T {
	clones := make([]T, len(items))
	for i, item := range items {
		clones[i] = clone(item)
	}
	return clones
}
