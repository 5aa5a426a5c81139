package textcalls

import (
	"errors"
	"slices"

	"github.com/reins/reins/internal/jsonrepair"
	"github.com/reins/reins/provider"
)

// NoCall is the message of the error for a reply that ignores a forced tool choice.
const NoCall = "the model did not make the tool call that was required"

// Narrow takes from req the tools that its forced choice rules out.
func Narrow(req *provider.Request) error {
	if req.ToolChoice.Mode != provider.ToolsRequired {
		return nil
	}
	if name := req.ToolChoice.Name; name != "" {
		req.Tools = slices.DeleteFunc(slices.Clone(req.Tools), func(t provider.Tool) bool { return t.Name != name })
	}
	if len(req.Tools) == 0 {
		return errors.New("the tool choice requires a tool that is not offered")
	}
	return nil
}

// Insist makes what [Prompt] returned demand a call. With one tool to choose from,
// only its arguments are needed, and the server may be able to constrain them.
func Insist(wire *provider.Request, tools []provider.Tool) {
	demand := "You must call one of the tools now. Reply with only the <tool_call> block."
	if wire.OutputSchema = nil; len(tools) == 1 {
		demand = "Reply with only the JSON object of arguments for " + tools[0].Name + "."
		wire.OutputSchema = tools[0].Schema
	}
	if last := len(wire.Messages) - 1; last >= 0 && wire.Messages[last].Role == provider.RoleUser {
		wire.Messages[last].Text += "\n\n" + demand // some chat templates reject two user messages in a row
	} else {
		wire.Messages = append(wire.Messages, provider.User(demand))
	}
}

// RequireCall returns an error unless resp has a call. After [Insist], bare arguments become one.
func RequireCall(resp *provider.Response, tools []provider.Tool, insisted bool) error {
	m := &resp.Message
	if len(m.Calls) == 0 && insisted && len(tools) == 1 {
		if arguments, ok := jsonrepair.Object(m.Text); ok {
			m.Text, m.Calls = "", []provider.ToolCall{{Name: tools[0].Name, Arguments: arguments}}
		}
	}
	if len(m.Calls) == 0 {
		return &provider.Error{Kind: provider.ErrBadReply, Message: NoCall, Advice: "use a larger model, or let it choose", Usage: resp.Usage}
	}
	return nil
}

// Replay gives onDelta, which may be nil, a reply that was held back until it was whole.
func Replay(m *provider.Message, onDelta func(provider.Delta)) {
	for _, delta := range [...]provider.Delta{{Reasoning: m.Reasoning}, {Text: m.Text}} {
		if onDelta != nil && delta != (provider.Delta{}) {
			onDelta(delta)
		}
	}
}
