package textcalls

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/internal/jsonrepair"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// Prompt returns req with no tools, calls or results: the system prompt describes
// the tools, and the rest is text. The form is the one that Qwen, Granite and
// Hermes models are trained on.
func Prompt(req *provider.Request) *provider.Request {
	wire := History(req)
	wire.Tools, wire.ToolChoice = nil, provider.ToolChoice{}
	if len(req.Tools) == 0 || req.ToolChoice.Mode == provider.ToolsNone {
		return wire
	}
	wire.OutputSchema, wire.OutputHint = nil, nil // which would keep the model from calling
	var b strings.Builder
	if req.System != "" {
		b.WriteString(req.System + "\n\n")
	}
	b.WriteString("# Tools\n\nYou can call tools to help the user. Their signatures are within <tools></tools> XML tags:\n<tools>\n")
	for _, t := range req.Tools {
		parameters := jsontext.Value(cmp.Or(string(t.Schema), `{"type":"object"}`))
		_ = parameters.Format(jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true)) // as chat templates write it
		fmt.Fprintf(&b, `{"type": "function", "function": {"name": %s, "description": %s, "parameters": %s}}`+"\n", quote(t.Name), quote(t.Description), parameters)
	}
	b.WriteString("</tools>\n\nFor each call, return a JSON object with the function's name and arguments within <tool_call></tool_call> XML tags:\n" +
		callOpen + "\n" + `{"name": <function-name>, "arguments": <args-json-object>}` + "\n" + callClose + "\n\n" +
		"Make one call at a time, and never guess an argument: get it from the request or from an earlier result.")
	if name := req.ToolChoice.Name; name != "" {
		b.WriteString("\n\nYou must call " + name + " now.")
	} else if req.ToolChoice.Mode == provider.ToolsRequired {
		b.WriteString("\n\nYou must call a tool now.")
	} else {
		b.WriteString(" Many requests need no tool. If no tool fits the request, do not call one and do not apologise: " +
			"just answer it yourself, unless your instructions forbid that.")
	}
	wire.System = b.String()
	return wire
}

// escapeTags keeps a result from closing its own tag and speaking as the user.
var escapeTags = strings.NewReplacer("</tool_response", `<\/tool_response`)

// History returns req with calls written into the assistant's text, and each run of results as one user message.
// Each result names its tool, without which a small model loses track of what it is reading.
func History(req *provider.Request) *provider.Request {
	wire := *req
	wire.Messages = make([]provider.Message, 0, len(req.Messages))
	labels := map[string]string{} // by call id
	for i := 0; i < len(req.Messages); {
		m := req.Messages[i]
		var parts []string
		if m.Role != provider.RoleTool {
			if i++; m.Text != "" {
				parts = append(parts, m.Text)
			}
			for _, call := range m.Calls {
				parts = append(parts, writeCall(call))
				labels[call.ID] = "Result of " + text.ToName(call.Name, text.MaxToolName) + ": "
			}
		} else {
			for m = provider.User(""); i < len(req.Messages) && req.Messages[i].Role == provider.RoleTool; i++ {
				result := &req.Messages[i]
				parts = append(parts, "<tool_response>\n"+labels[result.CallID]+escapeTags.Replace(result.Text)+"\n</tool_response>")
			}
		}
		m.Text, m.Calls = strings.Join(parts, "\n"), nil
		wire.Messages = append(wire.Messages, m)
	}
	return &wire
}

func writeCall(call provider.ToolCall) string {
	if startsCall(call.Arguments) {
		return call.Arguments // botched: the model should see what it wrote
	}
	arguments, _ := jsonrepair.Object(call.Arguments)
	return callOpen + "\n" + `{"name": ` + quote(call.Name) + `, "arguments": ` + arguments + "}\n" + callClose
}

func quote(s string) string {
	quoted, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 becomes U+FFFD
	return string(quoted)
}
