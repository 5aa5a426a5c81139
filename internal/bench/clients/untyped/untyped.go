// Package untyped has a task's tools as a user writes them for a library that neither infers schemas nor decodes arguments.
package untyped

import (
	"context"
	"encoding/json"
	"log"
	"slices"

	"github.com/invopop/jsonschema"

	"github.com/reins/reins/internal/bench/workload/tasks"
)

// Tool takes its arguments as JSON, and tells the model if they cannot be decoded.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage
	Call              func(ctx context.Context, arguments string) (string, error)
}

// Tools returns those that the task offers.
func Tools(k tasks.Kit) []Tool {
	return slices.Concat(offer(k.Weather), offer(k.Convert), offer(k.Read), offer(k.User), offer(k.Tickets), offer(k.Ticket), offer(k.Mail),
		offer(k.Hosts), offer(k.Host), offer(k.Restart), offer(k.Tag), offer(k.App), offer(k.Scale), offer(k.Alerts))
}

func offer[Args any](t tasks.Tool[Args]) []Tool {
	inferred := (&jsonschema.Reflector{Anonymous: true, DoNotReference: true}).Reflect(new(Args))
	inferred.Version = ""
	schema, err := json.Marshal(inferred)
	if err != nil {
		log.Fatal(err)
	}
	return tasks.IfOffered(t, Tool{t.Name, t.Description, schema, func(ctx context.Context, arguments string) (string, error) {
		var args Args
		if err := json.Unmarshal([]byte(arguments), &args); err != nil {
			return "error: " + err.Error(), nil //nolint:nilerr // the model is told
		}
		return t.Call(ctx, args)
	}})
}
