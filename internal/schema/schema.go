// Package schema checks JSON from a model against a JSON Schema. Tool arguments
// and typed answers both pass through it.
//
// Values are held as the validator needs them: map[string]any, []any, string,
// json.Number, bool and nil.
package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/reins/reins/internal/jsonrepair"
	"github.com/reins/reins/internal/text"
)

// MaxSize is the longest text that Check reads.
const MaxSize = 16 << 20

const maxProblems = 8

// Schema is a compiled JSON Schema. It is safe for concurrent use.
type Schema struct {
	// JSON is the schema, compact and in its own order of properties.
	JSON json.RawMessage

	root *jsonschema.Schema
	// nullIsAbsent holds for Go types, which decode null and a missing field alike.
	nullIsAbsent bool
}

// Compile reads a schema. It loads nothing: a $ref must point inside the schema.
func Compile(source []byte) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, []byte(text.Trim(string(source)))); err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	compiler := jsonschema.NewCompiler()
	compiler.LoadURL = func(url string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("$ref to %q: only references inside the schema are allowed", url)
	}
	// An absolute name keeps the working directory out of error messages.
	const url = "reins://schema/root.json"
	if err := compiler.AddResource(url, bytes.NewReader(compact.Bytes())); err != nil {
		return nil, fmt.Errorf("invalid schema: %w", err)
	}
	root, err := compiler.Compile(url)
	if err != nil {
		return nil, fmt.Errorf("invalid schema: %w", err)
	}
	return &Schema{JSON: compact.Bytes(), root: root}, nil
}

// IsObject reports whether the schema's own type is "object" and nothing else.
func (s *Schema) IsObject() bool { return slices.Equal(s.root.Types, []string{"object"}) }

// Check repairs input losslessly, validates it, and returns it in canonical form:
// compact, with sorted keys. The error is written for the model to act on.
func (s *Schema) Check(input string) ([]byte, error) {
	if len(input) > MaxSize {
		return nil, fmt.Errorf("%d bytes of JSON is over the limit of %d", len(input), MaxSize)
	}
	value, err := parse(jsonrepair.Repair(input), 0)
	if err != nil {
		return nil, fmt.Errorf("%w, in: %s", err, text.Excerpt(input, 200))
	}
	if value, err = s.conform(value, []*jsonschema.Schema{s.root}, 0); err != nil {
		return nil, err
	}
	if err := s.root.Validate(value); err != nil {
		return nil, explain(err)
	}
	return appendCanonical(make([]byte, 0, len(input)), value), nil
}

// explain reduces the validator's tree of errors to its leaves.
func explain(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	problems := leaves(nil, root)
	slices.Sort(problems)
	if problems = slices.Compact(problems); len(problems) > maxProblems {
		problems = append(problems[:maxProblems], fmt.Sprintf("and %d more", len(problems)-maxProblems))
	}
	return errors.New(strings.Join(problems, "; "))
}

func leaves(problems []string, e *jsonschema.ValidationError) []string {
	for _, cause := range e.Causes {
		problems = leaves(problems, cause)
	}
	if len(e.Causes) > 0 {
		return problems
	}
	problem := text.Excerpt(e.Message, 500)
	if field := strings.TrimPrefix(e.InstanceLocation, "/"); field != "" {
		problem = text.Excerpt(field, 200) + ": " + problem
	}
	return append(problems, problem)
}
