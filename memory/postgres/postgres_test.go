//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/memory/memorytest"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

func open(t testing.TB, db *testkit.Postgres, timeout time.Duration) *Store {
	s := testkit.Must(Open(t.Context(), " "+db.URL+"\r\n", &Options{LockTimeout: timeout}))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func load(t testing.TB, s *Store, id string) *ledger.Transcript {
	return testkit.Must(ledger.Load(t.Context(), s, id))
}

func say(ctx context.Context, lease *ledger.Lease, text string) error {
	return lease.Append(ctx, ledger.Record{Kind: ledger.KindInput, Message: provider.User(text)})
}

func write(t testing.TB, transcript *ledger.Transcript, text string) {
	lease := testkit.Must(transcript.Acquire(t.Context()))
	defer lease.Release()
	testkit.Must(0, say(t.Context(), lease, text))
}

func TestStore(t *testing.T) {
	db := testkit.StartPostgres(t)
	var replicas errgroup.Group // they start together, on an empty database
	for range 6 {
		replicas.Go(func() error {
			s, err := Open(t.Context(), db.URL, nil)
			if err != nil {
				return err
			}
			return s.Close()
		})
	}
	testkit.Must(0, replicas.Wait())
	s := open(t, db, 0)

	t.Run("ListAndDelete", func(t *testing.T) {
		stale := load(t, s, "b'; --")
		write(t, stale, "Secret.")
		write(t, load(t, s, "a"), "One.")
		lease := testkit.Must(load(t, s, "empty").Acquire(t.Context()))
		if err := s.Delete(t.Context(), "empty"); !errors.Is(err, memory.ErrBusy) {
			t.Errorf("got %v", err)
		}
		lease.Release()
		first, rest := testkit.Must(s.List(t.Context(), "", 1)), testkit.Must(s.List(t.Context(), "a", 9))
		if len(first) != 1 || first[0].ID != "a" || len(rest) != 1 || rest[0].Records != 1 || time.Since(rest[0].Updated) > time.Hour {
			t.Errorf("got %v and %v", first, rest)
		}
		testkit.Must(0, errors.Join(s.Delete(t.Context(), rest[0].ID), s.Delete(t.Context(), "never")))
		write(t, load(t, s, rest[0].ID), "Anew.")
		if write(t, stale, "More."); fmt.Sprint(stale.Messages()) != fmt.Sprint([]provider.Message{provider.User("Anew."), provider.User("More.")}) {
			t.Errorf("got %v", stale.Messages())
		}
	})
	t.Run("StaleDecision", func(t *testing.T) {
		suspend := func(callID string) *ledger.Transcript {
			transcript := load(t, s, "again")
			lease, call := testkit.Must(transcript.Acquire(t.Context())), provider.ToolCall{ID: callID, Name: "restart"}
			defer lease.Release()
			testkit.Must(0, lease.Append(t.Context(), ledger.Record{Kind: ledger.KindReply, Message: provider.Message{Role: provider.RoleAssistant, Calls: []provider.ToolCall{call}}},
				ledger.Record{Kind: ledger.KindAsked, Call: call, Assessment: risk.Assessment{Level: risk.Medium}}))
			return transcript
		}
		stale := suspend("old")
		testkit.Must(0, s.Delete(t.Context(), "again"))
		suspend("new")
		if err := stale.Decide(t.Context(), "old", memory.Decision{Allow: true}); !errors.Is(err, memory.ErrNotPending) || len(load(t, s, "again").Records()) != 2 {
			t.Errorf("got %v", err)
		}
	})
	t.Run("Conformance", func(t *testing.T) { memorytest.TestStore(t, s) })
	t.Run("LocksLiveAsLongAsTheirReplica", func(t *testing.T) {
		const timeout = time.Second
		dying := open(t, db, timeout)
		lease, rival := testkit.Must(load(t, dying, "held").Acquire(t.Context())), load(t, s, "held")
		time.Sleep(2 * timeout)
		if _, err := rival.Acquire(t.Context()); !errors.Is(err, memory.ErrBusy) {
			t.Fatalf("got %v", err)
		}
		dying.stop()
		time.Sleep(timeout + timeout/4)
		taken := testkit.Must(rival.Acquire(t.Context()))
		if err := say(t.Context(), lease, "Late."); !errors.Is(err, memory.ErrLockLost) {
			t.Errorf("got %v", err)
		}
		lease.Release()
		testkit.Must(0, say(t.Context(), taken, "Mine."))
	})
	t.Run("ThousandsOfLocksShareThePool", func(t *testing.T) {
		for i := range 2000 {
			testkit.Must(load(t, s, fmt.Sprint("open-", i)).Acquire(t.Context()))
		}
		if stats := s.pool.Stat(); stats.AcquiredConns() > 1 {
			t.Errorf("%d connections are in use", stats.AcquiredConns())
		}
	})
	t.Run("RunOutlivesACrashOfTheDatabase", func(t *testing.T) {
		lease := testkit.Must(load(t, s, "crash").Acquire(t.Context()))
		db.Crash()
		testkit.Must(0, say(t.Context(), lease, "Still here."))
	})
	t.Run("NewerTables", func(t *testing.T) {
		testkit.Must(open(t, db, 0).pool.Exec(t.Context(), `UPDATE reins_version SET version = 99`))
		if _, err := Open(t.Context(), db.URL, nil); !errors.Is(err, memory.ErrDamaged) {
			t.Errorf("got %v", err)
		}
	})
}

func TestErrorsHoldNoPassword(t *testing.T) {
	for _, url := range []string{"postgres://u:hunter2@h:port/db", "postgres://u:hunter2@/db?host=" + t.TempDir()} {
		if _, err := Open(t.Context(), url, nil); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v", err)
		}
	}
}

func BenchmarkStore(b *testing.B) {
	s := open(b, testkit.StartPostgres(b), 0)
	for _, records := range []int{100, 10_000} {
		id := fmt.Sprint(records)
		lease := testkit.Must(load(b, s, id).Acquire(b.Context()))
		for range records {
			testkit.Must(0, say(b.Context(), lease, strings.Repeat("word ", 40)))
		}
		b.Run("load/"+id, func(b *testing.B) {
			for b.Loop() {
				load(b, s, id)
			}
		})
		b.Run("append/"+id, func(b *testing.B) {
			for b.Loop() {
				testkit.Must(0, say(b.Context(), lease, "More."))
			}
		})
	}
}
