// Approvals is an agent that stops for a person, exits, and goes on in a later process.
//
//	approvals [flags] ask Restart web-1.
//	approvals pending
//	approvals approve ID
//	approvals deny ID [reason]
//	approvals [flags] resume
//
// The conversation is in approvals.jsonl, or wherever -store says.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os/user"
	"strings"

	"github.com/reins/reins/examples/internal/cli"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/memory/postgres"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

var (
	store        = flag.String("store", "approvals.jsonl", "a journal file, or a postgres:// URL")
	conversation = flag.String("conversation", "default", "the conversation's id in PostgreSQL")
	openModel    = cli.ModelFlags()
)

type server struct {
	Name string `json:"name" jsonschema_description:"The server's name"`
}

// restart simulates a machine, so that the example harms none.
func restart(_ context.Context, s server) (string, error) {
	cli.Note("Restarting %s", s.Name)
	return s.Name + " was restarted, and is healthy.", nil
}

func main() {
	cli.Run(func(ctx context.Context) error {
		where := text.Trim(*store)
		if lower := strings.ToLower(where); !strings.HasPrefix(lower, "postgres://") && !strings.HasPrefix(lower, "postgresql://") {
			t, err := memory.Open(where)
			if err != nil {
				return err
			}
			return errors.Join(act(ctx, t), t.Close())
		}
		db, err := postgres.Open(ctx, where, nil)
		if err != nil {
			return err
		}
		t, err := memory.Load(ctx, db, *conversation)
		if err == nil {
			err = act(ctx, t)
		}
		return errors.Join(err, db.Close())
	})
}

func act(ctx context.Context, t *memory.Transcript) error {
	switch verb, args := strings.ToLower(flag.Arg(0)), flag.Args()[min(1, flag.NArg()):]; {
	case verb == "ask" && len(args) > 0:
		return run(ctx, t, provider.User(strings.Join(args, " ")))
	case verb == "resume":
		return run(ctx, t)
	case verb == "pending":
		return list(ctx, t)
	case (verb == "approve" || verb == "deny") && len(args) > 0:
		decision := memory.Decision{Allow: verb == "approve", Reason: strings.Join(args[1:], " ")}
		if me, err := user.Current(); err == nil {
			decision.By = me.Username
		}
		return t.Decide(ctx, text.Trim(args[0]), decision)
	default:
		return errors.New("usage: approvals [flags] ask TEXT | pending | approve ID | deny ID [reason] | resume")
	}
}

func run(ctx context.Context, t *memory.Transcript, input ...provider.Message) error {
	model, err := openModel(ctx)
	if err != nil {
		return err
	}
	registry, err := tools.NewRegistry(tools.Func("restart_server", "Restarts a server.", risk.High, restart))
	if err != nil {
		return err
	}
	agent := &harness.Agent{
		Provider: model, Tools: registry, Policy: risk.Policy{Ask: risk.High},
		System: "You look after servers. Do what is asked with your tools, and report their results.",
	}
	result, err := agent.Run(ctx, t, input...)
	if !errors.Is(err, harness.ErrNeedsApproval) {
		return cli.Print(result, err)
	}
	cli.Note("Suspended. Approve or deny each call, then resume.")
	return list(ctx, t)
}

func list(ctx context.Context, t *memory.Transcript) error {
	pending, err := t.Pending(ctx)
	for _, p := range pending {
		fmt.Println(p.Call.ID, p.Assessment.Level, p.Call.Name, text.Visible(p.Call.Arguments))
	}
	return err
}
