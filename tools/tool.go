// Package tools is the allowlist of what a model may do, and the gate that every
// call passes.
//
// Make tools with [Func] or [Raw] and list them in a [Registry]. A call reaches a
// tool only through [Registry.Dispatch], which checks, in order: the allowlist,
// the schema, the risk level, the policy, and a person's approval.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/reins/reins/internal/nested"
	"github.com/reins/reins/internal/schema"
	"github.com/reins/reins/risk"
)

// Tool is a function that a model may call. Make one with [Func] or [Raw].
type Tool struct {
	// Timeout, if positive, replaces [Limits].Timeout for this tool.
	Timeout time.Duration
	// Sequential keeps even its low calls from running beside others, for a tool whose calls depend on their order.
	Sequential bool

	name, description string
	level             risk.Level
	isAgent           bool // see package nested
	schema            *schema.Schema
	// bind decodes checked arguments, so that a misfit is found before anyone is asked.
	bind   func(arguments []byte) (action, error)
	raters []func(arguments []byte) (risk.Assessment, error)
	err    error // reported by NewRegistry, so that constructors nest in its call
}

// action is a tool bound to its arguments.
type action func(context.Context) (string, error)

// Func makes a tool from a Go function.
//
// In is a struct or a map, from which the schema is inferred. Fields are named
// by their json tags, and are required unless they are pointers or tagged
// omitempty or omitzero. Unknown fields are rejected. The tags of
// github.com/invopop/jsonschema add descriptions and constraints:
//
//	Unit string `json:"unit" jsonschema:"enum=C,enum=F" jsonschema_description:"Temperature unit"`
//
// A "default" is only advice to the model: an absent field is Go's zero value.
//
// A string result goes to the model as it is, anything else as JSON. The text of
// an error goes to the model too, and the run goes on. fn should return when its
// context ends, and may be called concurrently.
func Func[In, Out any](name, description string, level risk.Level, fn func(context.Context, In) (Out, error)) Tool {
	t := newTool(name, description, level, fn)
	if t.err == nil {
		t.schema, t.err = schema.For[In]()
	}
	return t
}

// Raw makes a tool from a JSON Schema of type "object". fn receives arguments
// that passed the schema, compact and with sorted keys. The rest is as for [Func].
func Raw(name, description string, level risk.Level, jsonSchema json.RawMessage, fn func(context.Context, json.RawMessage) (string, error)) Tool {
	t := newTool(name, description, level, fn)
	if t.err == nil {
		t.schema, t.err = schema.Compile(jsonSchema)
	}
	return t
}

func newTool[In, Out any](name, description string, level risk.Level, fn func(context.Context, In) (Out, error)) Tool {
	t := Tool{name: name, description: description, level: level}
	_, t.isAgent = any((*Out)(nil)).(*nested.Answer)
	if fn == nil {
		t.err = errors.New("its function is nil")
	}
	t.bind = func(arguments []byte) (action, error) {
		in, err := schema.Decode[In](arguments)
		return func(ctx context.Context) (string, error) {
			out, err := fn(ctx, in)
			if err != nil {
				return "", err
			}
			return encode(out), nil
		}, err
	}
	return t
}

// encode cannot fail, because the tool has run: an error would invite the model to run it again.
func encode[Out any](out Out) string {
	switch s := any(out).(type) {
	case string:
		return s
	case nested.Answer:
		return string(s)
	}
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(out); err != nil {
		return fmt.Sprintf("The tool succeeded, but its result cannot be shown: %v.", err)
	}
	return strings.TrimSuffix(b.String(), "\n")
}

// Rate returns t with a level that depends on each call's checked arguments. In
// is the tool's argument type. The tool's own level is a floor: rate can only
// raise it, and an invalid level refuses the call.
func Rate[In any](t Tool, rate func(In) risk.Assessment) Tool {
	if rate == nil {
		t.err = errors.New("its rating function is nil")
	}
	t.raters = append(slices.Clip(t.raters), func(arguments []byte) (risk.Assessment, error) {
		in, err := schema.Decode[In](arguments)
		if err != nil {
			return risk.Assessment{}, err
		}
		return rate(in), nil
	})
	return t
}

func (t *Tool) assess(arguments []byte) (risk.Assessment, error) {
	worst := risk.Assessment{Level: t.level}
	for _, rate := range t.raters {
		rated, err := rate(arguments)
		if err != nil || !rated.Level.Valid() {
			return rated, err
		}
		worst = risk.Assessment{Level: max(worst.Level, rated.Level), Findings: append(worst.Findings, rated.Findings...), Scope: cmp.Or(rated.Scope, worst.Scope)}
	}
	return worst, nil
}

type callIDKey struct{}

// CallID returns the id of the call that a tool is serving, or "" outside a tool.
// It is unique within a transcript and survives a restart, so together with your
// own id for the conversation it makes an idempotency key.
func CallID(ctx context.Context) string {
	id, _ := ctx.Value(callIDKey{}).(string)
	return id
}
