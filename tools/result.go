package tools

import (
	"errors"
	"fmt"

	"github.com/reins/reins/provider"
)

// Status is how a call ended.
type Status string

// The statuses.
const (
	Succeeded Status = "succeeded"
	Failed    Status = "failed"  // the tool returned an error or panicked, or a low call timed out
	Invalid   Status = "invalid" // an unknown tool or bad arguments; nothing ran
	Refused   Status = "refused" // by the policy or a person; nothing ran
	Skipped   Status = "skipped" // the batch stopped before this call was done
	Unknown   Status = "unknown" // a call above low was interrupted, and may or may not have taken effect
)

// ErrUnknownOutcome is for a tool to wrap in its error if the call may have taken
// effect. Above low, its status is then [Unknown] and not [Failed].
var ErrUnknownOutcome = errors.New("no answer came")

// Result is the outcome of one call.
type Result struct {
	// Call has the arguments as checked, or as the model wrote them if they failed the check.
	Call   provider.ToolCall
	Status Status
	// Text is what the model is told.
	Text string
	// Err is the cause of any status but Succeeded. For a panic it includes the
	// stack, which the model is not told.
	Err error
}

// Message returns the result as a message for the model.
func (r Result) Message() provider.Message {
	return provider.Message{Role: provider.RoleTool, CallID: r.Call.ID, Text: r.Text, IsError: r.Status != Succeeded}
}

// wording tells the model what happened and what to do next. Merely asked to try
// again, a small model apologises and gives up.
var wording = map[Status]string{
	Failed:  "Error: %v",
	Invalid: "Error: %v. Nothing ran. Do not apologise. Reply with only the corrected tool call, and guess no value.",
	Refused: "Refused: %v. Nothing ran. Do not try again; tell the user.",
	Skipped: "Not run: %v.",
	Unknown: "Unknown outcome: %v. The call may or may not have taken effect. Check before you repeat it.",
}

func failure(call provider.ToolCall, status Status, err error) Result {
	told, format := err, wording[status]
	if errors.Is(err, errNoTools) { // no call would be correct
		format = wording[Failed]
	}
	if p, ok := errors.AsType[*panicError](err); ok {
		told = fmt.Errorf("the tool panicked: %s", p.value)
	}
	return Result{Call: call, Status: status, Text: fmt.Sprintf(format, told), Err: err}
}
