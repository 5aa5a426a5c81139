// Package provider is the boundary between an agent and a model: messages, the
// one-method [Provider] interface, and the errors that every provider shares.
package provider

import (
	"context"
	"encoding/json"
)

// Provider asks a model for its next message.
//
// An implementation keeps no conversation of its own, is safe for concurrent
// use, and does not modify the request. It returns a Response only for a reply
// that is whole and has text or calls. A reply that was cut off, filtered,
// refused or empty is an [*Error].
//
// The suite in package providertest checks this contract.
type Provider interface {
	Generate(ctx context.Context, req *Request) (*Response, error)
}

// Request is a conversation so far, and how the model should go on.
type Request struct {
	System     string
	Messages   []Message
	Tools      []Tool
	ToolChoice ToolChoice
	Sampling   Sampling

	// MaxOutputTokens limits the reply, reasoning included. Zero leaves it to the provider.
	MaxOutputTokens int

	// OutputSchema, if set, asks for a reply in JSON that fits this JSON Schema.
	// Servers differ in how well they obey, so check the reply, as harness.Ask does.
	// Under strict output, a member that is optional may come back as null.
	OutputSchema json.RawMessage
	// OutputHint is an OutputSchema for a request that may also end in calls. Many
	// servers cannot call tools under a schema, so a provider ignores the hint
	// unless it knows that its server can.
	OutputHint json.RawMessage

	// OnDelta, if set, makes the request stream. It is called on the caller's
	// goroutine with each piece of the reply; the Response is the same either
	// way. Cancel the context to stop early.
	OnDelta func(Delta)
}

// Tool describes a tool to the model.
type Tool struct {
	Name        string
	Description string
	Schema      json.RawMessage // the JSON Schema of its arguments, an object
}

// ToolChoice says whether the model must call a tool. The zero value lets it choose.
type ToolChoice struct {
	Mode ToolMode
	Name string // with ToolsRequired, the one tool to call; empty means any
}

// ToolMode is the kind of a [ToolChoice].
type ToolMode int

// The tool modes.
const (
	ToolsAuto     ToolMode = iota // the model chooses
	ToolsNone                     // it must answer in text
	ToolsRequired                 // it must call a tool
)

// Force returns the choice that makes the model call the named tool.
func Force(name string) ToolChoice { return ToolChoice{Mode: ToolsRequired, Name: name} }

// Sampling tunes generation. An unset field is not sent, so the server's default holds.
type Sampling struct {
	Temperature     *float64
	TopP            *float64
	Seed            *int64
	ReasoningEffort string // such as "none", "low" or "high"
}

// Delta is a piece of a streamed reply. Exactly one field is set. Tool calls are
// not streamed: half a call is of no use.
type Delta struct{ Text, Reasoning string }

// Response is a whole reply.
type Response struct {
	Message Message
	Usage   Usage

	// Model names the model, if the provider knows it.
	Model string
	// ContextWindow is the model's window in tokens, or zero if the provider does not know it.
	ContextWindow int

	// Warnings name each setting of the request that the model does not take, and what was sent instead.
	Warnings []string
}

// Usage counts tokens as the server reported them. It is zero if the server did not.
type Usage struct {
	Input     int
	Output    int
	Cached    int // the part of Input that the server's prompt cache held
	Reasoning int // the part of Output spent on reasoning
}

// Total returns Input plus Output.
func (u Usage) Total() int { return u.Input + u.Output }

// Add returns the sum of u and v.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Output + v.Output, u.Cached + v.Cached, u.Reasoning + v.Reasoning}
}
