package providertest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
)

type outputFormat struct {
	Name   string          `json:"name"`
	Strict bool            `json:"strict"`
	Schema json.RawMessage `json:"schema"`
}

func (f outputFormat) check(kind string) error {
	if kind != "json_schema" || !text.IsName(f.Name, text.MaxToolName) {
		return errors.New("the format must be a named json_schema")
	}
	if !f.Strict {
		return nil
	}
	var root strictSchema
	err := decodeStrictly(f.Schema, &root)
	if err == nil && string(root.Type) != `"object"` {
		err = errors.New("the root must be an object")
	} else if err == nil {
		err = root.check()
	}
	if err != nil {
		return fmt.Errorf("invalid schema for response_format '%s': %w", f.Name, err)
	}
	return nil
}

// strictSchema has only the keywords that both OpenAI and Azure take.
type strictSchema struct {
	Type        json.RawMessage          `json:"type"`
	Title       string                   `json:"title"`
	Description string                   `json:"description"`
	Enum        []json.RawMessage        `json:"enum"`
	Const       json.RawMessage          `json:"const"`
	Ref         string                   `json:"$ref"`
	Defs        map[string]*strictSchema `json:"$defs"`
	Definitions map[string]*strictSchema `json:"definitions"`
	AnyOf       []*strictSchema          `json:"anyOf"`
	Items       *strictSchema            `json:"items"`
	Properties  map[string]*strictSchema `json:"properties"`
	Required    []string                 `json:"required"`
	Additional  *bool                    `json:"additionalProperties"`
}

func (s *strictSchema) check() error {
	switch object := strings.Contains(string(s.Type), "object"); {
	case s.Ref != "" && (s.Type != nil || s.Description != ""):
		return errors.New("$ref cannot have other keywords")
	case s.Type == nil && s.Ref == "" && s.AnyOf == nil:
		return errors.New("a schema must have a 'type' key")
	case object && (s.Additional == nil || *s.Additional):
		return errors.New("'additionalProperties' is required to be supplied and to be false")
	case object && !slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required))):
		return errors.New("'required' must list every key in properties")
	}
	inner := append(slices.Clone(s.AnyOf), s.Items)
	for _, named := range []map[string]*strictSchema{s.Properties, s.Defs, s.Definitions} {
		inner = slices.AppendSeq(inner, maps.Values(named))
	}
	for _, schema := range inner {
		if schema != nil {
			if err := schema.check(); err != nil {
				return err
			}
		}
	}
	return nil
}
