package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/reins/reins/memory"
)

// persist tries an operation until the database answers, for up to the timeout,
// so that a restart loses no result. try is told whether it ran before.
func (s *Store) persist(ctx context.Context, try func(ctx context.Context, again bool) error) error {
	patience, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	for pause, again := 10*time.Millisecond, false; ; pause, again = min(2*pause, time.Second), true {
		err := try(patience, again)
		if err == nil || errors.Is(err, memory.ErrBusy) || errors.Is(err, memory.ErrConflict) || errors.Is(err, memory.ErrLockLost) {
			return err
		}
		if mayPass(err) {
			select {
			case <-time.After(pause/2 + rand.N(pause/2)):
				continue
			case <-patience.Done():
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		return fmt.Errorf("postgres: %w", err)
	}
}

func mayPass(err error) bool {
	if said, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A lost connection, a shutdown or start-up, a deadlock or serialisation failure, too many connections.
		return strings.HasPrefix(said.Code, "08") || strings.HasPrefix(said.Code, "57P") || strings.HasPrefix(said.Code, "40") || said.Code == "53300"
	}
	_, network := errors.AsType[*net.OpError](err)
	return network || pgconn.SafeToRetry(err) && !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
}
