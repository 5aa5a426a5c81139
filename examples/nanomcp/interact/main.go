// Interact asks an Azure assistant a question, on the thread in assistant-thread.txt,
// and prints the answer. The bridge answers the assistant's tool calls meanwhile.
//
//	interact [-new] question
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"time"

	"github.com/reins/reins/azure"
	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/examples/nanomcp/internal/threadfile"
	"github.com/reins/reins/examples/nanomcp/internal/top"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/provider"
)

var (
	fresh   = flag.Bool("new", false, "start a new thread")
	timeout = flag.Duration("timeout", 3*time.Minute, "how long to wait before cancelling the run")
)

func main() {
	cli.Run(func(ctx context.Context) error {
		question := cli.Question("")
		if question.Text == "" {
			return errors.New("usage: interact [-new] question")
		}
		ctx, stop := context.WithTimeout(ctx, *timeout)
		defer stop()
		answer, err := ask(ctx, question)
		if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("no answer in %v; are the server and the bridge running? %w", *timeout, err)
		}
		return cli.Print(&harness.Result{Text: answer}, err)
	})
}

func ask(ctx context.Context, question provider.Message) (string, error) {
	cfg := cli.Azure()
	threads, err := azure.NewThreads(cfg)
	if err != nil {
		return "", err
	}
	if cfg.AssistantID == "" {
		return "", errors.New("AZURE_OPENAI_ASSISTANT_ID is not set")
	}
	thread, err := threadfile.Read()
	if *fresh || err == nil && thread == "" {
		if thread, err = threads.Create(ctx); err == nil {
			err = threadfile.Write(thread)
		}
	}
	if err != nil {
		return "", err
	}
	cli.Note("Using %s on Azure Assistants, thread %s", cfg.AssistantID, thread)

	run, err := threads.Start(ctx, thread, &provider.Request{
		Messages: []provider.Message{question},
		Tools:    []provider.Tool{{Name: top.Name, Description: top.Description}},
	})
	if errors.Is(err, provider.ErrRejected) && !*fresh {
		return "", fmt.Errorf("%w (-new starts a new thread)", err)
	}
	for err == nil && run.Status.Active() {
		run, err = threads.Wait(ctx, run)
	}
	if err != nil {
		return "", err
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 30*time.Second) // the run may have ended at the last moment
	defer stop()
	return threads.Reply(ctx, run)
}
