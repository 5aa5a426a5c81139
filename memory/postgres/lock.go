package postgres

import (
	"context"
	"time"

	"github.com/reins/reins/memory"
)

// Lock is for package memory. All times are the database's, so replicas' clocks may differ.
func (s *Store) Lock(ctx context.Context, id, holder string) error {
	err := s.persist(ctx, func(ctx context.Context, _ bool) error {
		tag, err := s.pool.Exec(ctx, `
			INSERT INTO reins_conversations AS c (id, holder, expires) VALUES ($1, $2, now() + $3::interval)
			ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, expires = excluded.expires
			WHERE c.holder IS NULL OR c.holder = excluded.holder OR c.expires < now()`, id, holder, s.timeout)
		if err == nil && tag.RowsAffected() == 0 {
			return memory.ErrBusy
		}
		return err
	})
	switch {
	case err == nil:
		s.mu.Lock()
		defer s.mu.Unlock()
		s.held[holder] = id
	case ctx.Err() != nil: // it may have been taken all the same
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		_ = s.Unlock(ctx, id, holder)
	}
	return err
}

// Unlock is for package memory.
func (s *Store) Unlock(ctx context.Context, id, holder string) error {
	s.mu.Lock()
	delete(s.held, holder)
	s.mu.Unlock()
	return s.persist(ctx, func(ctx context.Context, _ bool) error {
		_, err := s.pool.Exec(ctx, `UPDATE reins_conversations SET holder = NULL, expires = NULL WHERE id = $1 AND holder = $2`, id, holder)
		return err
	})
}

// renewLocks extends all of this process's locks in one statement.
func (s *Store) renewLocks(ctx context.Context) {
	ticker := time.NewTicker(s.timeout / 4)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		var ids, holders []string
		s.mu.Lock()
		for holder, id := range s.held {
			ids, holders = append(ids, id), append(holders, holder)
		}
		s.mu.Unlock()
		if len(ids) == 0 {
			continue
		}
		round, cancel := context.WithTimeout(ctx, s.timeout/4)         // so that a dead connection costs only one of four chances
		_ = s.persist(round, func(ctx context.Context, _ bool) error { // a lock that lapses is found out at its next append
			_, err := s.pool.Exec(ctx, `UPDATE reins_conversations AS c SET expires = now() + $3::interval
				FROM unnest($1::text[], $2::text[]) AS mine (id, holder) WHERE c.id = mine.id AND c.holder = mine.holder`, ids, holders, s.timeout)
			return err
		})
		cancel()
	}
}
