// Bridge watches the thread in assistant-thread.txt, and answers its tool calls
// from the tool server at TOOLS_HTTP_BASE or PODE_TOOLS_BASE. It allows only get_top_processes,
// and keeps a record of each thread's calls in the folder bridge-journals.
package main

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/azure"
	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/examples/nanomcp/internal/threadfile"
	"github.com/reins/reins/examples/nanomcp/internal/top"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/httptools"
)

const (
	idlePause    = 300 * time.Millisecond
	busyPause    = 150 * time.Millisecond
	errorPause   = 2 * time.Second
	azureTimeout = 10 * time.Second
	toolTimeout  = 30 * time.Second // well within a run's ten minutes
)

type bridge struct {
	threads *azure.Threads
	server  httptools.Client
	thread  string
}

func main() {
	cli.Run(func(ctx context.Context) (err error) {
		env := func(name string) string { return strings.TrimSpace(os.Getenv(name)) }
		b := bridge{server: httptools.Client{
			URL: cmp.Or(env("TOOLS_HTTP_BASE"), env("PODE_TOOLS_BASE"), "http://127.0.0.1:1337"), Token: env("TOOLS_HTTP_TOKEN"),
		}}
		if b.threads, err = azure.NewThreads(cli.Azure()); err != nil {
			return err
		}
		cli.Note("Watching %s", threadfile.Name)
		return b.watch(ctx)
	})
}

func (b *bridge) watch(ctx context.Context) error {
	var notBefore time.Time // for the thread that failed; a new one need not wait
	for pause := time.Duration(0); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		thread, err := threadfile.Read()
		if err != nil {
			return err
		}
		if pause = idlePause; thread == "" || thread == b.thread && time.Now().Before(notBefore) {
			continue
		}
		b.thread, notBefore = thread, time.Time{}
		looking, stop := context.WithTimeout(ctx, azureTimeout)
		run, err := b.threads.Latest(looking, thread)
		if stop(); run != nil && run.Status.Active() {
			pause, err = busyPause, b.answer(ctx, run)
		}
		switch failed, _ := errors.AsType[*provider.Error](err); {
		case err == nil || ctx.Err() != nil:
		case errors.Is(err, provider.ErrUnauthorized), errors.Is(err, provider.ErrRetired):
			return err
		default:
			cli.Note("error: %v", err)
			notBefore = time.Now().Add(max(errorPause, cmp.Or(failed, &provider.Error{}).RetryAfter))
		}
	}
}

// answer takes the calls through a journal, so that neither a failed submission nor a crash runs a tool again.
func (b *bridge) answer(ctx context.Context, run *azure.Run) (err error) {
	if run.Status != azure.RequiresAction {
		return nil
	}
	journal, err := memory.Open(filepath.Join("bridge-journals", b.thread+".jsonl"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, journal.Close()) }()

	calls := slices.Clone(run.Calls)
	for i := range calls { // short, and unique in the thread
		calls[i].ID = fmt.Sprintf("%.16x", sha256.Sum256([]byte(run.ID+" "+calls[i].ID)))
	}
	registry, err := tools.NewRegistry(tools.Raw(top.Name, top.Description, risk.Low, json.RawMessage(`{"type":"object"}`), b.forward))
	if err != nil {
		return err
	}
	results, err := (&harness.Agent{Tools: registry, Limits: harness.Limits{Tools: tools.Limits{Timeout: toolTimeout}}}).Answer(ctx, journal, calls)
	if err != nil {
		return err
	}
	for i := range results {
		results[i].CallID = run.Calls[i].ID
		cli.Note("%s: %.100s", calls[i].Name, results[i].Text)
	}
	ctx, stop := context.WithTimeout(ctx, azureTimeout)
	defer stop()
	_, err = b.threads.Submit(ctx, run, results)
	return err
}

// forward finds the server at each call, so that the run gets an answer even while the server is down.
func (b *bridge) forward(ctx context.Context, arguments json.RawMessage) (string, error) {
	allowed, err := b.server.Tools(ctx, httptools.Allowed{Name: top.Name, Level: risk.Low})
	if err != nil {
		return "", fmt.Errorf("the tool server is unavailable: %w", err)
	}
	remote, err := tools.NewRegistry(allowed...)
	if err != nil {
		return "", err
	}
	results, _ := remote.Dispatch(ctx, []provider.ToolCall{{Name: top.Name, Arguments: string(arguments)}}, nil)
	return results[0].Text, results[0].Err
}
