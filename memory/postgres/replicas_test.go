//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reins/reins/internal/crashtest"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
)

const conversations = 1000

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "replica" {
		testkit.Must(0, serve(context.Background(), os.Args[2], crashtest.NewWorker(os.Args[3], os.Args[4])))
		return
	}
	m.Run()
}

// serve takes a step in each conversation, in an order of its own, until all are finished.
func serve(ctx context.Context, url string, worker *crashtest.Worker) error {
	s := testkit.Must(Open(ctx, url, &Options{LockTimeout: 10 * time.Second}))
	for open := rand.Perm(conversations); len(open) > 0; time.Sleep(50 * time.Millisecond) {
		var group errgroup.Group
		group.SetLimit(32)
		unfinished := make(chan int, len(open))
		for _, n := range open {
			group.Go(func() error {
				transcript, err := memory.Load(ctx, s, fmt.Sprint(n))
				done := false
				if err == nil {
					done, err = worker.Step(ctx, fmt.Sprint(n), transcript)
				}
				if !done {
					unfinished <- n
				}
				if errors.Is(err, memory.ErrBusy) || errors.Is(err, memory.ErrNotPending) || errors.Is(err, memory.ErrLockLost) { // another replica was first
					return nil
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for open = open[:0]; len(unfinished) > 0; {
			open = append(open, <-unfinished)
		}
	}
	return s.Close()
}

func TestReplicasSurviveAKillAndARestart(t *testing.T) {
	db, model, log := testkit.StartPostgres(t), crashtest.Serve(t), filepath.Join(t.TempDir(), "log")
	s := open(t, db, 0)
	var replicas []*exec.Cmd
	for range 3 {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "replica", db.URL, model, log)
		cmd.Stderr = os.Stderr
		replicas = append(replicas, testkit.Must(cmd, cmd.Start()))
	}
	stored := func() (records int) {
		for _, c := range testkit.Must(s.List(t.Context(), "", conversations)) {
			records += c.Records
		}
		return records
	}
	await := func(records int) {
		for began := time.Now(); stored() < records; time.Sleep(20 * time.Millisecond) {
			if time.Since(began) > 3*time.Minute {
				t.Fatal("the replicas have stalled")
			}
		}
	}
	await(11 * conversations) // approved calls are running by now
	_ = replicas[0].Process.Kill()
	_ = replicas[0].Wait()
	await(16 * conversations)
	db.Crash()
	testkit.Must(0, errors.Join(replicas[1].Wait(), replicas[2].Wait()))

	all := map[string]*memory.Transcript{}
	for n := range conversations {
		all[fmt.Sprint(n)] = (*memory.Transcript)(load(t, s, fmt.Sprint(n)))
	}
	t.Logf("%d records, %d unknown outcomes", stored(), crashtest.Check(t, log, all))
}
