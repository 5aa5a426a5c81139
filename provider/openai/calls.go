package openai

import (
	"fmt"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/internal/jsonrepair"
	"github.com/reins/reins/internal/textcalls"
	"github.com/reins/reins/provider"
)

// callAssembler joins the fragments of streamed calls. Servers leave out or
// repeat both the index and the id, so neither alone says where a call begins.
type callAssembler struct {
	calls []*partialCall

	// Room for the usual single call.
	first    partialCall
	listOfIt [1]*partialCall
}

type partialCall struct {
	index     *int
	id, name  string
	arguments strings.Builder
	nesting   jsonrepair.Nesting

	// announced holds a repeat of this call's header that came after its arguments
	// closed. It opens another call only if more arguments follow.
	announced bool
	// echoes is the call that this one followed under the same id, which it may merely repeat or fill in.
	echoes *partialCall
}

func (a *callAssembler) add(f wireCall, whole bool, offered []provider.Tool) error {
	name, arguments := f.Function.Name, string(f.Function.Arguments)
	if f.ID == "" && name == "" && arguments == "" {
		return nil
	}
	var call, echoes *partialCall
	if !whole {
		call = a.find(f)
	}
	switch {
	case call == nil:
	case f.ID != "" && call.id != "" && f.ID != call.id && (name != "" || call.nesting.Closed):
		call = nil
	case name != "" && call.name != "" && name != call.name:
		if call.arguments.Len() > 0 || isOffered(call.name, offered) && isOffered(name, offered) {
			call = nil
		} else { // the name itself comes in pieces
			call.name += name
		}
	case call.nesting.Closed && (name != "" || call.announced):
		if call.announced = true; strings.TrimSpace(arguments) != "" {
			call, echoes = nil, call
		}
	}
	if call == nil {
		if len(a.calls) == textcalls.MaxCalls {
			return fmt.Errorf("it has over %d tool calls", textcalls.MaxCalls)
		}
		call = a.open()
		if call.index, call.echoes = f.Index, echoes; echoes != nil {
			call.id, call.name = echoes.id, echoes.name
		}
	}
	if call.id == "" {
		call.id = f.ID
	}
	if call.name == "" {
		call.name = name
	}
	call.arguments.WriteString(arguments)
	call.nesting.Scan(arguments)
	return nil
}

func (a *callAssembler) open() *partialCall {
	if a.calls == nil {
		a.calls = append(a.listOfIt[:0], &a.first)
	} else {
		a.calls = append(a.calls, new(partialCall))
	}
	return a.calls[len(a.calls)-1]
}

// find returns the latest call at the fragment's index, preferring one with its id.
func (a *callAssembler) find(f wireCall) (latest *partialCall) {
	for _, call := range slices.Backward(a.calls) {
		if f.Index != nil && call.index != nil && *f.Index != *call.index {
			continue
		}
		if f.ID == "" || f.ID == call.id {
			return call
		}
		if latest == nil {
			latest = call
		}
	}
	return latest
}

func (a *callAssembler) list() (calls []provider.ToolCall) {
	superseded := map[*partialCall]bool{}
	for _, c := range a.calls {
		if c.echoes != nil && c.id != "" {
			earlier := canonical(c.echoes.arguments.String())
			superseded[c.echoes] = earlier == "{}" || earlier == canonical(c.arguments.String())
		}
	}
	for _, c := range a.calls {
		if !superseded[c] {
			calls = append(calls, provider.ToolCall{ID: c.id, Name: c.name, Arguments: c.arguments.String()})
		}
	}
	return calls
}

// canonical ignores spaces and the order of keys.
func canonical(arguments string) string {
	value := jsontext.Value(arguments)
	_ = value.Format(jsontext.ReorderRawObjects(true)) // what is not JSON stays as it is
	return string(value)
}

func isOffered(name string, offered []provider.Tool) bool {
	return slices.ContainsFunc(offered, func(t provider.Tool) bool { return t.Name == name })
}
