// Bridge watches the thread in assistant-thread.txt, and answers its tool calls
// from the tool server at TOOLS_HTTP_BASE or PODE_TOOLS_BASE. It allows only get_top_processes.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/azure"
	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/examples/nanomcp/internal/threadfile"
	"github.com/reins/reins/examples/nanomcp/internal/top"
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

	// The last calls and their results, so that a submission can be repeated without the tools.
	answered azure.Run
	results  []provider.Message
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

func (b *bridge) answer(ctx context.Context, run *azure.Run) error {
	if run.Status != azure.RequiresAction {
		return nil
	}
	if run.ID != b.answered.ID || !slices.Equal(run.Calls, b.answered.Calls) {
		b.answered, b.results = *run, b.call(ctx, run.Calls)
	}
	ctx, stop := context.WithTimeout(ctx, azureTimeout)
	defer stop()
	_, err := b.threads.Submit(ctx, run, b.results)
	return err
}

// call gives every call a result, so that the run goes on even if the tool server is down.
func (b *bridge) call(ctx context.Context, calls []provider.ToolCall) (messages []provider.Message) {
	ctx, stop := context.WithTimeout(ctx, toolTimeout)
	defer stop()
	allowed, down := b.server.Tools(ctx, httptools.Allowed{Name: top.Name, Level: risk.Low})
	registry, invalid := tools.NewRegistry(allowed...)
	results, _ := registry.Dispatch(ctx, calls, nil)
	for _, result := range results {
		if err := cmp.Or(down, invalid); err != nil {
			result.Status, result.Text, result.Err = tools.Failed, "Error: the tool server is unavailable.", err
		}
		if cli.Note("%s: %s", result.Call.Name, result.Status); result.Err != nil {
			cli.Note("  %v", result.Err)
		}
		messages = append(messages, result.Message())
	}
	return messages
}
