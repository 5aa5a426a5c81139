package ledger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Store is memory.Store, which has the contract.
type Store interface {
	Read(ctx context.Context, id string, from int) ([][]byte, error)
	Append(ctx context.Context, id, holder string, at int, records [][]byte) error
	Lock(ctx context.Context, id, holder string) error
	Unlock(ctx context.Context, id, holder string) error
}

// The errors of a [Store].
var (
	ErrConflict = errors.New("memory: the conversation has changed")
	ErrLockLost = errors.New("memory: the run has lost its lock on the conversation")
)

const maxID = 512

// Load returns a conversation of a store.
func Load(ctx context.Context, s Store, id string) (*Transcript, error) {
	if s == nil {
		return nil, errors.New("memory: the Store is nil")
	}
	if id == "" || len(id) > maxID || !utf8.ValidString(id) || strings.ContainsRune(id, 0) {
		return nil, fmt.Errorf("memory: a conversation's id is 1 to %d bytes of text", maxID)
	}
	t := &Transcript{shared: &shared{store: s, id: id}}
	if err := t.catchUp(ctx); err != nil {
		return nil, err
	}
	return t, nil
}

// shared is a transcript's place in a Store.
type shared struct {
	store Store
	id    string
	last  []byte // the last record known
}

func (s *shared) append(ctx context.Context, holder string, at int, lines [][]byte) error {
	err := s.store.Append(ctx, s.id, holder, at, lines)
	if err == nil {
		s.last = lines[len(lines)-1]
	}
	return err
}

// catchUp reads what other processes have added. The caller holds t.mu.
func (t *Transcript) catchUp(ctx context.Context) error {
	s := t.shared
	if err := ctx.Err(); err != nil || s == nil {
		return err
	}
	lines, err := s.store.Read(ctx, s.id, max(len(t.entries)-1, 0))
	switch {
	case err != nil:
		return err
	case len(t.entries) == 0:
	case len(lines) > 0 && bytes.Equal(lines[0], s.last):
		lines = lines[1:]
	default: // it was deleted, and what is here must not come back
		t.entries, t.state = nil, state{}
		return t.catchUp(ctx)
	}
	before := len(t.entries)
	for i, line := range lines {
		if err := t.addLine(line); err != nil {
			t.rewind(before)
			return fmt.Errorf("%w: record %d of %q: %w", ErrDamaged, before+i+1, s.id, err)
		}
	}
	if len(lines) > 0 {
		s.last = lines[len(lines)-1]
	}
	return nil
}
