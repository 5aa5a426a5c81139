// Package memory holds a conversation as a [Transcript]: an append-only list of
// records that is the model's memory, the checkpoint of a run and its audit log.
//
// [New] keeps one in memory, [Open] in a file, and [Load] in a [Store] that many
// processes share. A harness.Agent adds to it.
package memory

import (
	"context"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// The errors of a [Transcript].
var (
	ErrBusy       = ledger.ErrBusy       // another run or process is using it
	ErrClosed     = ledger.ErrClosed     // it was closed
	ErrNotPending = ledger.ErrNotPending // the call is not waiting for a decision
	ErrDamaged    = ledger.ErrDamaged    // this version cannot read what was stored, and leaves it as it is
)

// Transcript is one conversation. Its methods are safe for concurrent use, and
// one run at a time may add to it.
type Transcript ledger.Transcript

func (t *Transcript) ledger() *ledger.Transcript { return (*ledger.Transcript)(t) }

// New returns an empty transcript that lives in memory.
func New() *Transcript { return new(Transcript) }

// Open returns the transcript in a journal file, which is created, with its
// folders, if it is missing. Only its owner may read it. It is locked until
// [Transcript.Close]; meanwhile Open gives [ErrBusy], in any process.
//
// Every record is on the disk before anything goes on. What a crash left half
// written at the end is dropped. Other damage, or a newer format, is [ErrDamaged].
func Open(path string) (*Transcript, error) {
	t, err := ledger.Open(path)
	return (*Transcript)(t), err
}

// Close ends the transcript, and unlocks its file. It can still be read, but not added to.
func (t *Transcript) Close() error { return t.ledger().Close() }

// Messages returns a copy of the whole conversation, which is always valid to send
// to a model: each call is followed by its result, or by a note that it has none yet.
func (t *Transcript) Messages() []provider.Message { return t.ledger().Messages() }

// Pending is a call that waits for a person. Its arguments are exactly what the
// tool will receive.
type Pending struct {
	Call       provider.ToolCall
	Assessment risk.Assessment
}

// Pending returns the calls that wait for a decision, in call order. Those of an
// agent that is used as a tool are among them.
func (t *Transcript) Pending(ctx context.Context) (pending []Pending, _ error) {
	waiting, err := t.ledger().Pending(ctx)
	for _, p := range waiting {
		pending = append(pending, Pending(p))
	}
	return pending, err
}

// Decision is a person's answer about a [Pending] call: Allow, and for the
// record By and Reason. The zero Decision denies.
type Decision = risk.Decision

// Decide answers a pending call. It runs nothing: the next run acts on it. An
// approval holds once, for the tool, arguments, level and scope that [Transcript.Pending]
// showed. A call that is unknown, already decided, or has changed since this
// Transcript last saw it, gives [ErrNotPending].
func (t *Transcript) Decide(ctx context.Context, callID string, d Decision) error {
	return t.ledger().Decide(ctx, callID, d)
}
