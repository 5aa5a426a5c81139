package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/reins/reins/internal/jsonrepair"
	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/schema"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
)

// ErrInvalidAnswer means that no answer fitted the type given to [Ask] within [Limits].Attempts.
var ErrInvalidAnswer = errors.New("harness: the answer does not fit the type")

// Ask is [Agent.Run] with an answer of type T. The model may call tools first.
//
// The schema of T, inferred as for [tools.Func], is added to the system prompt.
// The answer gets the same lossless repairs and checks as a tool's arguments.
// If T has a method Validate() error, that is called too. An answer that fails
// goes back to the model with the reasons.
func Ask[T any](ctx context.Context, a *Agent, t *memory.Transcript, input ...provider.Message) (T, *Result, error) {
	var value, zero T
	s, read, err := answerReader[T]()
	if err != nil {
		return zero, &Result{}, fmt.Errorf("harness: %w", err)
	}
	answer := &typedAnswer{schema: s, read: func(text string) (err error) {
		if value, err = read(text); err != nil {
			return err
		}
		return validate(&value)
	}}
	if a != nil {
		answer.attemptsLeft = cmp.Or(a.Limits.Attempts, defaultAttempts)
	}
	result, err := (&run{agent: a, answer: answer}).do(ctx, t, input)
	if err != nil {
		return zero, result, err
	}
	return value, result, nil
}

func validate[T any](value *T) error {
	type validator interface{ Validate() error }
	if v, ok := any(value).(validator); ok {
		return v.Validate()
	}
	if v, ok := any(*value).(validator); ok { // T is a pointer
		return v.Validate()
	}
	return nil
}

// boxed carries a T that is not an object, since servers constrain only objects.
type boxed[T any] struct {
	Value T `json:"value"`
}

// answerReader returns the schema to show the model, and the function that reads its answer.
func answerReader[T any]() (*schema.Schema, func(string) (T, error), error) {
	bare, err := schema.For[T]()
	readBare := func(text string) (T, error) { return readAs[T](bare, text) }
	if err != nil || bare.IsObject() {
		return bare, readBare, err
	}
	box, err := schema.For[boxed[T]]()
	return box, func(text string) (T, error) {
		if !strings.HasPrefix(jsonrepair.Repair(text), "{") {
			return readBare(text) // leaving out the box loses nothing
		}
		b, err := readAs[boxed[T]](box, text)
		return b.Value, err
	}, err
}

func readAs[T any](s *schema.Schema, text string) (value T, err error) {
	checked, err := s.Check(text)
	if err != nil {
		return value, err
	}
	return schema.Decode[T](checked)
}

// typedAnswer is what Ask adds to a run.
type typedAnswer struct {
	schema       *schema.Schema
	read         func(text string) error
	attemptsLeft int
	corrected    bool
}

func (t *typedAnswer) shape(req *provider.Request) {
	// Local servers use a schema to constrain the model, but do not show it.
	req.System = strings.TrimLeft(req.System+"\n\nGive your final answer as one JSON object, with no other text, "+
		"that fits this JSON Schema:\n"+string(t.schema.JSON), "\n")

	// They also cannot call tools while so constrained, which therefore waits for the last attempt.
	if t.corrected && t.attemptsLeft == 1 {
		req.ToolChoice = provider.ToolChoice{Mode: provider.ToolsNone}
	}
	if len(req.Tools) == 0 || req.ToolChoice.Mode == provider.ToolsNone {
		req.OutputSchema = t.schema.JSON
	} else {
		req.OutputHint = t.schema.JSON
	}
}

// correct sends the problem with an answer back to the model, while attempts remain.
func (r *run) correct(ctx context.Context, answer string, problem error) error {
	if r.result.Steps > 0 { // an answer from an earlier run was not an attempt of this one
		r.answer.attemptsLeft--
	}
	if r.answer.attemptsLeft == 0 {
		return fmt.Errorf("%w: %w", ErrInvalidAnswer, problem)
	}
	r.answer.corrected = true
	return r.lease.Append(ctx, ledger.Record{Kind: ledger.KindCorrection, Message: provider.User(r.answer.correction(answer, problem))})
}

// maxRepeatedSchema keeps corrections from filling a small window.
const maxRepeatedSchema = 2000

// correction neither quotes the answer nor asks for just any JSON, since a small
// model then says the same again, or repeats its last call.
func (t *typedAnswer) correction(answer string, problem error) string {
	reason, shape := problem.Error(), "this JSON Schema:\n"+string(t.schema.JSON)
	if !json.Valid([]byte(jsonrepair.Repair(answer))) { // which lets duplicate keys by, to keep their reason
		reason = "it is not JSON"
	}
	if len(t.schema.JSON) > maxRepeatedSchema {
		shape = "the JSON Schema in your instructions."
	}
	return "That answer was not accepted: " + reason + ".\nGive the answer again as one JSON object, with no other text, that fits " + shape
}
