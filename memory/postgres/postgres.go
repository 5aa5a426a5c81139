// Package postgres is a [memory.Store] on PostgreSQL, for services with many replicas.
//
// A run's lock is a row that its process renews, so open conversations need no
// connection, and the lock of a replica that dies is free after LockTimeout. A
// replica that has lost a lock can record nothing more, and so starts no call.
//
// Its tables are reins_version, reins_conversations and reins_records, in the
// connection's current schema.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/memory"
)

// Options configure a [Store]. Nil means the defaults.
type Options struct {
	// LockTimeout is how long a lock outlives its replica, and how long an
	// operation waits for a database that is down. The default is 30 seconds.
	LockTimeout time.Duration
}

// Store is safe for concurrent use. One serves a whole process.
type Store struct {
	pool     *pgxpool.Pool
	ownsPool bool
	timeout  time.Duration

	mu       sync.Mutex
	held     map[string]string // holder to conversation
	stop     context.CancelFunc
	renewing sync.WaitGroup
}

// Open is [New] with a pool of its own, for a URL such as "postgres://user@host/db".
func Open(ctx context.Context, url string, opts *Options) (*Store, error) {
	cfg, err := pgxpool.ParseConfig(text.Trim(url))
	if err != nil {
		return nil, errors.New("postgres: the URL cannot be read; its form is postgres://user:password@host/database") // pgx's error may quote a password
	}
	pool, err := pgxpool.NewWithConfig(ctx, cfg)
	if err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	s, err := New(ctx, pool, opts)
	if err != nil {
		pool.Close()
		return nil, err
	}
	s.ownsPool = true
	return s, nil
}

// New returns a store on your pool, and creates its tables if they are missing.
// Tables of a newer version are an error.
func New(ctx context.Context, pool *pgxpool.Pool, opts *Options) (*Store, error) {
	s := &Store{pool: pool, timeout: cmp.Or(cmp.Or(opts, &Options{}).LockTimeout, 30*time.Second), held: map[string]string{}}
	if s.timeout < time.Millisecond {
		return nil, errors.New("postgres: LockTimeout is under a millisecond")
	}
	if err := migrate(ctx, pool); err != nil {
		return nil, fmt.Errorf("postgres: %w", err)
	}
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.renewing.Go(func() { s.renewLocks(ctx) })
	return s, nil
}

// Close stops renewing locks, and closes the pool if [Open] made it.
func (s *Store) Close() error {
	s.stop()
	if s.renewing.Wait(); s.ownsPool {
		s.pool.Close()
	}
	return nil
}

// Read is for package memory.
func (s *Store) Read(ctx context.Context, id string, from int) (records [][]byte, err error) {
	err = s.persist(ctx, func(ctx context.Context, _ bool) error {
		rows, _ := s.pool.Query(ctx, `SELECT record FROM reins_records WHERE conversation = $1 AND n > $2 ORDER BY n`, id, from)
		records, err = pgx.CollectRows(rows, pgx.RowTo[[]byte])
		return err
	})
	return records, err
}

// Append is for package memory.
func (s *Store) Append(ctx context.Context, id, holder string, at int, records [][]byte) error {
	lines := make([]string, len(records))
	for i, record := range records {
		lines[i] = string(record)
	}
	return s.persist(ctx, func(ctx context.Context, again bool) error {
		tag, err := s.pool.Exec(ctx, `
			WITH grown AS (
				UPDATE reins_conversations SET length = length + cardinality($4::text[]), updated = now()
				WHERE id = $1 AND length = $3 AND $2 IN ('', holder) RETURNING id)
			INSERT INTO reins_records SELECT id, $3 + n, record FROM grown, unnest($4::text[]) WITH ORDINALITY AS added (record, n)`, id, holder, at, lines)
		if err != nil || tag.RowsAffected() > 0 || len(lines) == 0 {
			return err
		}
		var arrived, holds bool
		err = s.pool.QueryRow(ctx, `SELECT
			EXISTS (SELECT FROM reins_records WHERE conversation = $1 AND n = $3 + 1 AND record = $4),
			EXISTS (SELECT FROM reins_conversations WHERE id = $1 AND holder = $2)`, id, holder, at, lines[0]).Scan(&arrived, &holds)
		switch {
		case err != nil:
			return err
		case holder != "" && !holds:
			return memory.ErrLockLost
		case arrived && again: // only the answer to an earlier try was lost
			return nil
		default:
			return memory.ErrConflict
		}
	})
}

// Conversation describes one that has records.
type Conversation struct {
	ID      string
	Records int
	Updated time.Time
}

// List returns up to limit conversations in the order of their ids, from the first
// that comes after the given id. Start with "".
func (s *Store) List(ctx context.Context, after string, limit int) (list []Conversation, err error) {
	err = s.persist(ctx, func(ctx context.Context, _ bool) error {
		rows, _ := s.pool.Query(ctx, `SELECT id, length, updated FROM reins_conversations WHERE id > $1 AND length > 0 ORDER BY id LIMIT $2`, after, limit)
		list, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Conversation])
		return err
	})
	return list, err
}

// Delete removes a conversation and all its records. It returns [memory.ErrBusy] while a run has it.
func (s *Store) Delete(ctx context.Context, id string) error {
	return s.persist(ctx, func(ctx context.Context, _ bool) error {
		tag, err := s.pool.Exec(ctx, `DELETE FROM reins_conversations WHERE id = $1 AND (holder IS NULL OR expires < now())`, id)
		if err != nil || tag.RowsAffected() > 0 {
			return err
		}
		var exists bool
		if err := s.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM reins_conversations WHERE id = $1)`, id).Scan(&exists); err != nil || !exists {
			return err
		}
		return memory.ErrBusy
	})
}
