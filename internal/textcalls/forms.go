package textcalls

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/internal/jsonrepair"
	"github.com/reins/reins/provider"
)

const (
	callOpen, callClose   = "<tool_call>", "</tool_call>"
	toolsOpen, toolsClose = "<tools>", "</tools>"
	functools             = "functools["
)

func startsCall(s string) bool {
	return strings.HasPrefix(s, callOpen) || strings.HasPrefix(s, toolsOpen) || strings.HasPrefix(s, functools)
}

// written is a call, with the text that it was read from.
type written struct {
	provider.ToolCall
	source string
}

// block reads the markup at the start of rest. It returns the calls in it, none
// if it is only text, and its length, which is no less than what was examined.
func (s *scanner) block(rest string) ([]provider.ToolCall, int) {
	var (
		found      []written
		after      string
		wellFormed bool
	)
	switch {
	case strings.HasPrefix(rest, callOpen):
		found, after, wellFormed = s.tagged(rest[len(callOpen):], callClose)
	case strings.HasPrefix(rest, toolsOpen):
		found, after, wellFormed = s.tagged(rest[len(toolsOpen):], toolsClose)
	case strings.HasPrefix(rest, functools):
		found, after, wellFormed = s.items(rest[len(functools)-1:])
	default: // bare JSON is a call only when it is the whole reply
		if found, after, wellFormed = s.items(rest); !wellFormed || after != "" || slices.ContainsFunc(found, func(w written) bool { return w.Arguments == "" }) {
			return nil, 1
		}
	}
	markup := rest[:len(rest)-len(after)]
	if !wellFormed {
		return s.botched(markup), len(markup)
	}
	calls := make([]provider.ToolCall, len(found))
	for i, call := range found {
		if s.tool(call.Name) == nil || s.echoes.has(s.history, call) {
			return nil, len(markup)
		}
		calls[i] = provider.ToolCall{Name: call.Name, Arguments: cmp.Or(call.Arguments, "{}")}
	}
	return calls, len(markup)
}

func (s *scanner) tool(name string) *provider.Tool {
	if i := slices.IndexFunc(s.offered, func(t provider.Tool) bool { return t.Name == name }); i >= 0 {
		return &s.offered[i]
	}
	return nil
}

// tagged reads what follows an opening tag. The closing tag may be left out at
// the end of the reply, or before the next call, once the call itself is whole.
func (s *scanner) tagged(body, closeTag string) (found []written, after string, wellFormed bool) {
	inner, fenced := strings.CutPrefix(strings.TrimLeft(body, space), "```")
	if found, after, wellFormed = s.items(strings.TrimPrefix(inner, "json")); fenced {
		after = strings.TrimLeft(strings.TrimPrefix(after, "```"), space)
	}
	if rest, closed := strings.CutPrefix(after, closeTag); closed {
		return found, rest, wellFormed
	}
	if after == "" || startsCall(after) {
		return found, after, wellFormed
	}
	if len(strings.TrimLeft(body, space)) == len(after) && !bareName.MatchString(after) { // a mere mention of the tag
		return nil, body, true
	}
	return nil, skipBotched(after, closeTag), false
}

// skipBotched returns what follows the closing tag, or the next call or end of reasoning if that comes first.
func skipBotched(s, closeTag string) string {
	for {
		i := strings.IndexByte(s, '<')
		if i < 0 {
			return ""
		}
		if s = s[i:]; startsCall(s) || strings.HasPrefix(s, thinkClose) {
			return s
		}
		if rest, closed := strings.CutPrefix(s, closeTag); closed {
			return rest
		}
		s = s[1:]
	}
}

// items reads as many calls, in JSON or as <function=…>, as stand side by side.
func (s *scanner) items(body string) (found []written, after string, wellFormed bool) {
	for {
		after = strings.TrimLeft(body, space)
		var more []written
		switch {
		case strings.HasPrefix(after, functionOpen):
			more, body, wellFormed = s.function(after)
		case strings.HasPrefix(after, "{") || strings.HasPrefix(after, "["):
			n := new(jsonrepair.Nesting).Scan(after)
			more, wellFormed = envelopes(after[:n])
			body = after[n:]
		default:
			return found, after, true
		}
		if !wellFormed {
			return nil, body, false
		}
		found = append(found, more...)
	}
}

// envelopes reads {"name":…,"arguments":…}, or an array of those. An object of
// another shape, such as a tool's definition, has no name and so is no call.
func envelopes(source string) (found []written, wellFormed bool) {
	value := jsontext.Value(jsonrepair.Repair(source))
	items := []json.RawMessage{json.RawMessage(value)}
	if !value.IsValid() || value.Kind() == '[' && json.Unmarshal(value, &items) != nil {
		return nil, false
	}
	for _, item := range items {
		var members map[string]json.RawMessage
		_ = json.Unmarshal(item, &members) // what is no object has no name
		inner, wrapped := members["function"]
		if wrapped { // as on the wire
			members = nil
			_ = json.Unmarshal(inner, &members)
		}
		arguments, parameters := members["arguments"], members["parameters"]
		if arguments != nil && parameters != nil {
			return nil, false
		}
		call := written{provider.ToolCall{Arguments: string(arguments) + string(parameters)}, string(item)}
		_ = json.Unmarshal(members["name"], &call.Name)
		if arguments == nil && (wrapped || members["description"] != nil) {
			call.Name, members = "", nil
		}
		for key := range members {
			if key != "name" && key != "arguments" && key != "parameters" && key != "id" && key != "type" {
				return nil, false // arguments beside the name would be lost
			}
		}
		found = append(found, call)
	}
	return found, true
}

var (
	bareName  = regexp.MustCompile(`^[\w-]{1,64}\s{0,8}[{(]`)
	namedTool = regexp.MustCompile(`(?:["']name["']\s*:\s*["']|<function=|^<tool_call>\s*)([\w-]+)\s*["'>{(]`)
)

// botched turns markup that names an offered tool but cannot be read into a call
// whose arguments are the markup itself. That is never JSON, so the gate runs
// nothing and tells the model to mend it.
func (s *scanner) botched(markup string) []provider.ToolCall {
	for _, name := range namedTool.FindAllStringSubmatch(markup, 16) { // an argument may be called "name" too
		if s.tool(name[1]) != nil {
			return []provider.ToolCall{{Name: name[1], Arguments: markup}}
		}
	}
	return nil
}
