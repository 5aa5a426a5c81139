package azure

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/provider"
)

// Status is where a [Run] stands.
type Status string

// The statuses. The first four keep the thread locked.
const (
	Queued         Status = "queued"
	InProgress     Status = "in_progress"
	RequiresAction Status = "requires_action"
	Cancelling     Status = "cancelling"
	Completed      Status = "completed"
	Failed         Status = "failed"
	Cancelled      Status = "cancelled"
	Expired        Status = "expired"
	Incomplete     Status = "incomplete"
)

// Active reports whether the run has yet to end.
func (s Status) Active() bool {
	return s == Queued || s == InProgress || s == RequiresAction || s == Cancelling
}

// Run is the state of an assistant's turn, when it was last seen.
type Run struct {
	ID, ThreadID string
	Status       Status
	// Calls wait for their results, in the status RequiresAction.
	Calls []provider.ToolCall
	// Usage is known once the run has ended.
	Usage provider.Usage

	failure   *provider.Error // why it ended without completing
	tag       string          // see runRequest.Metadata
	pollAfter time.Duration   // if the server asks for a pace
}

// waitsFor reports whether r waits for the same calls as earlier.
func (r *Run) waitsFor(earlier *Run) bool {
	return r.Status == RequiresAction && slices.EqualFunc(r.Calls, earlier.Calls, func(a, b provider.ToolCall) bool { return a.ID == b.ID })
}

type wireRun struct {
	ID       string `json:"id"`
	Status   Status `json:"status"`
	Required struct {
		Submit struct {
			Calls []struct {
				ID       string `json:"id"`
				Function struct {
					Name      string `json:"name"`
					Arguments string `json:"arguments"`
				} `json:"function"`
			} `json:"tool_calls"`
		} `json:"submit_tool_outputs"`
	} `json:"required_action"`
	LastError  *json.RawMessage `json:"last_error"`
	Incomplete incomplete       `json:"incomplete_details"`
	Metadata   metadata         `json:"metadata"`
	Usage      struct {
		Input  int `json:"prompt_tokens"`
		Output int `json:"completion_tokens"`
	} `json:"usage"`
}

type metadata struct {
	Tag string `json:"reins_request"`
}

func (w *wireRun) run(api *httpapi.Client, threadID string) *Run {
	r := &Run{ID: w.ID, ThreadID: threadID, Status: w.Status, Usage: provider.Usage{Input: w.Usage.Input, Output: w.Usage.Output}, tag: w.Metadata.Tag}
	switch w.Status {
	case Queued, InProgress, Cancelling, Completed:
	case RequiresAction:
		for _, call := range w.Required.Submit.Calls {
			r.Calls = append(r.Calls, provider.ToolCall{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
	case Failed:
		r.failure = api.Failure(0, *cmp.Or(w.LastError, new(json.RawMessage(`"the run failed, with no reason given"`))))
	case Incomplete:
		r.failure = w.Incomplete.failure(api)
	case Expired:
		r.failure = &provider.Error{Kind: provider.ErrUnavailable, Code: string(Expired), Message: "the run expired", Advice: "a run has ten minutes, its tool calls included; try again"}
	case Cancelled:
		r.failure = &provider.Error{Kind: provider.ErrUnavailable, Code: string(Cancelled), Message: "the run was cancelled", Advice: "try again"}
	default:
		r.failure = &provider.Error{Kind: provider.ErrBadReply, Message: "the run's status is " + api.Quote(string(w.Status))}
	}
	return r
}

type incomplete struct {
	Reason string `json:"reason"`
}

var incompleteKinds = map[string]error{
	"max_completion_tokens": provider.ErrCutOff, "max_tokens": provider.ErrCutOff,
	"max_prompt_tokens": provider.ErrContextOverflow, "content_filter": provider.ErrFiltered,
}

func (i incomplete) failure(api *httpapi.Client) *provider.Error {
	return &provider.Error{Kind: cmp.Or(incompleteKinds[i.Reason], provider.ErrBadReply), Message: "it is incomplete: " + api.Quote(cmp.Or(i.Reason, "no reason given"))}
}
