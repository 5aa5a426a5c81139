package schema

import (
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"

	"github.com/reins/reins/internal/jsonrepair"
)

// schemas are the schemas that may describe one value.
type schemas []*jsonschema.Schema

// conform makes the repairs that need the schema: "3" and 3.0 for an integer,
// "true" for a boolean, and an object or array written as a string.
func (s *Schema) conform(value any, declared schemas, depth int) (any, error) {
	if len(declared) == 0 {
		return value, nil
	}
	all := declared.withBranches()
	if quoted, ok := value.(string); ok && !all.allow("string") && !declared.accept(value) {
		if inner, err := parse(jsonrepair.Repair(quoted), depth); err == nil && all.allowTypeOf(inner) {
			value = inner
		}
	}
	switch value := value.(type) {
	case json.Number:
		if strings.ContainsAny(string(value), ".eE") && all.allow("integer") && !all.allow("number") {
			if exact, ok := new(big.Rat).SetString(string(value)); ok && exact.IsInt() {
				return number(exact.Num().String())
			}
		}
	case []any:
		for i := range value {
			var err error
			if value[i], err = s.conform(value[i], all.item(i), depth+1); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		return value, s.conformObject(value, all, depth)
	}
	return value, nil
}

func (s *Schema) conformObject(object map[string]any, all schemas, depth int) error {
	for key, member := range object {
		declared, named := all.property(key, make(schemas, 0, 1))
		if !named {
			// An open schema would let "Path" by unchecked, and a Go decoder would read it as "path".
			if name, ok := all.propertyFold(key); ok {
				return fmt.Errorf("the key %q must be written %q", key, name)
			}
		}
		if member == nil && named && s.nullIsAbsent && !all.require(key) && !declared.accept(nil) {
			delete(object, key)
			continue
		}
		var err error
		if object[key], err = s.conform(member, declared, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// TakesText reports whether a member that was written without a type should be
// read as the string value, and not as JSON.
func (s *Schema) TakesText(key, value string) bool {
	declared, _ := schemas{s.root}.withBranches().property(key, nil)
	if value == "null" && declared.withBranches().allow("null") {
		return false
	}
	return len(declared) == 0 || declared.withBranches().allow("string") || declared.accept(value)
}

// withBranches adds every schema that $ref and the combining keywords lead to.
func (ss schemas) withBranches() schemas {
	all := slices.Clip(ss)
	for i := 0; i < len(all); i++ {
		s := all[i]
		for _, branches := range [...]schemas{{s.Ref, s.DynamicRef, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
			for _, branch := range branches {
				if branch != nil && !slices.Contains(all, branch) {
					all = append(all, branch)
				}
			}
		}
	}
	return all
}

func (ss schemas) accept(value any) bool {
	return slices.ContainsFunc(ss, func(s *jsonschema.Schema) bool { return s.Validate(value) == nil })
}

func (ss schemas) allow(kind string) bool {
	return slices.ContainsFunc(ss, func(s *jsonschema.Schema) bool { return slices.Contains(s.Types, kind) })
}

func (ss schemas) require(key string) bool {
	return slices.ContainsFunc(ss, func(s *jsonschema.Schema) bool { return slices.Contains(s.Required, key) })
}

func (ss schemas) allowTypeOf(value any) bool {
	switch value.(type) {
	case json.Number:
		return ss.allow("number") || ss.allow("integer")
	case bool:
		return ss.allow("boolean")
	case []any:
		return ss.allow("array")
	case map[string]any:
		return ss.allow("object")
	default:
		return false
	}
}

// property appends the schemas of an object's member to found, and reports whether any of them names it.
func (ss schemas) property(key string, found schemas) (_ schemas, named bool) {
	for _, s := range ss {
		before := len(found)
		if property, ok := s.Properties[key]; ok {
			found, named = append(found, property), true
		}
		for pattern, property := range s.PatternProperties {
			if pattern.MatchString(key) {
				found = append(found, property)
			}
		}
		if rest, ok := s.AdditionalProperties.(*jsonschema.Schema); ok && len(found) == before {
			found = append(found, rest)
		}
	}
	return found, named
}

func (ss schemas) propertyFold(key string) (string, bool) {
	for _, s := range ss {
		for name := range s.Properties {
			if strings.EqualFold(name, key) {
				return name, true
			}
		}
	}
	return "", false
}

func (ss schemas) item(i int) (found schemas) {
	for _, s := range ss {
		prefix, rest := s.PrefixItems, s.Items2020
		switch items := s.Items.(type) { // drafts before 2020
		case *jsonschema.Schema:
			rest = items
		case []*jsonschema.Schema:
			prefix = items
		}
		if i < len(prefix) {
			found = append(found, prefix[i])
		} else if rest != nil {
			found = append(found, rest)
		}
	}
	return found
}
