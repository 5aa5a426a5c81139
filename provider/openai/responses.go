package openai

import (
	"context"

	json "github.com/goccy/go-json"

	"github.com/reins/reins/provider"
)

// Responses is a [provider.Provider] for the Responses API, the only way to have
// both tools and reasoning on the newest models.
//
// The server keeps nothing unless Config.Store is set: the model's reasoning comes
// back encrypted, stays in the transcript, and is sent again to the same model.
// With a ReasoningEffort, a summary of it is the message's Reasoning, as is any
// commentary that the model marks as not being its answer.
type Responses struct {
	*client
	store bool
}

// NewResponses checks cfg and returns its provider. It sends nothing.
func NewResponses(cfg Config) (*Responses, error) {
	c, err := newClient(cfg, responsesPath)
	if err != nil {
		return nil, err
	}
	return &Responses{c, cfg.Store}, nil
}

// Generate asks the model for its next message.
func (r *Responses) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	resp, err := r.generate(ctx, r, req)
	if err == nil && req.Sampling.Seed != nil {
		resp.Warnings = append(resp.Warnings, "seed was left out, because Responses does not take it")
	}
	return resp, err
}

// keptItem is one output item in a message's state, less what the message itself
// holds. The server wants reasoning back with the very items that followed it.
type keptItem struct {
	Type       string `json:"type"`
	ID         string `json:"id"`
	Encrypted  string `json:"encrypted,omitempty"`  // of reasoning
	Phase      string `json:"phase,omitempty"`      // of a message
	Commentary string `json:"commentary,omitempty"` // of a message that is not part of the text
	Start      int    `json:"start,omitempty"`      // of a message: its place in the text
	End        int    `json:"end,omitempty"`
}

// keptItems returns the items of m, if they are this model's and still describe it.
func (r *Responses) keptItems(m *provider.Message) []keptItem {
	var items []keptItem
	if m.State.Owner != r.owner || json.Unmarshal([]byte(m.State.Data), &items) != nil {
		return nil
	}
	calls, end := 0, 0
	for _, item := range items {
		switch item.Type {
		case "function_call":
			calls++
		case "message":
			if item.Start < end || item.End < item.Start {
				return nil
			}
			end = item.End
		}
	}
	if calls != len(m.Calls) || end != len(m.Text) {
		return nil
	}
	return items
}
