package memory

import (
	"context"

	"github.com/reins/reins/internal/ledger"
)

// Store keeps conversations for many processes. A conversation is a list of
// records, each a line of JSON that the Store need not understand, and one lock.
// One that was never written is empty.
//
// Package postgres has one, and package memorytest checks this contract.
type Store interface {
	// Read returns the records from the index from on.
	Read(ctx context.Context, id string, from int) ([][]byte, error)
	// Append durably adds all of records or none. It returns [ErrLockLost] if holder
	// is neither empty nor the lock's, and [ErrConflict] unless there are exactly at records.
	Append(ctx context.Context, id, holder string, at int, records [][]byte) error
	// Lock gives the lock to holder, a name that is never used again, or returns
	// [ErrBusy]. It must take the lock from a process that has died.
	Lock(ctx context.Context, id, holder string) error
	// Unlock frees the lock, if holder has it.
	Unlock(ctx context.Context, id, holder string) error
}

// The errors of a [Store].
var (
	ErrConflict = ledger.ErrConflict // the conversation has changed
	ErrLockLost = ledger.ErrLockLost // the run has lost its lock on the conversation
)

// Load returns a conversation of a store, which is empty if it is new. It takes no
// lock; each run does. A run, Pending and Decide first read what other processes
// have added, and Records and Messages show what was read last.
func Load(ctx context.Context, s Store, id string) (*Transcript, error) {
	t, err := ledger.Load(ctx, s, id)
	return (*Transcript)(t), err
}
