// Package memorytest checks that a place for transcripts keeps the contract of
// package memory, and has a [Store] for tests that need no database.
package memorytest

import (
	"bytes"
	"context"
	"sync"

	"github.com/reins/reins/memory"
)

// Store is a [memory.Store] in this process's memory. The zero Store is ready.
type Store struct {
	mu            sync.Mutex
	conversations map[string]*conversation
}

type conversation struct {
	records [][]byte
	holder  string
}

func (s *Store) with(ctx context.Context, id string, do func(*conversation) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	if s.conversations == nil {
		s.conversations = map[string]*conversation{}
	}
	if s.conversations[id] == nil {
		s.conversations[id] = new(conversation)
	}
	return do(s.conversations[id])
}

func appendCopies(to, records [][]byte) [][]byte {
	for _, record := range records {
		to = append(to, bytes.Clone(record))
	}
	return to
}

// Read returns the records from the index from on.
func (s *Store) Read(ctx context.Context, id string, from int) (records [][]byte, err error) {
	err = s.with(ctx, id, func(c *conversation) error {
		records = appendCopies(nil, c.records[min(from, len(c.records)):])
		return nil
	})
	return records, err
}

// Append adds records at the end.
func (s *Store) Append(ctx context.Context, id, holder string, at int, records [][]byte) error {
	return s.with(ctx, id, func(c *conversation) error {
		switch {
		case holder != "" && holder != c.holder:
			return memory.ErrLockLost
		case at != len(c.records):
			return memory.ErrConflict
		}
		c.records = appendCopies(c.records, records)
		return nil
	})
}

// Lock gives a conversation's lock to holder.
func (s *Store) Lock(ctx context.Context, id, holder string) error {
	return s.with(ctx, id, func(c *conversation) error {
		if c.holder != "" {
			return memory.ErrBusy
		}
		c.holder = holder
		return nil
	})
}

// Unlock frees the lock, if holder has it.
func (s *Store) Unlock(ctx context.Context, id, holder string) error {
	return s.with(ctx, id, func(c *conversation) error {
		if c.holder == holder {
			c.holder = ""
		}
		return nil
	})
}
