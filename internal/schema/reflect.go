package schema

import (
	"bytes"
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/reins/reins/internal/text"
)

var byType sync.Map // reflect.Type to *Schema

// For returns the schema of what encoding/json decodes into a T.
func For[T any]() (*Schema, error) {
	t := reflect.TypeFor[T]()
	if known, ok := byType.Load(t); ok {
		return known.(*Schema), nil
	}
	source, err := describe(t)
	if err != nil {
		return nil, err
	}
	s, err := Compile(source)
	if err != nil {
		return nil, err
	}
	s.nullIsAbsent = true
	byType.Store(t, s)
	return s, nil
}

func describe(t reflect.Type) (source []byte, err error) {
	defer func() { // the reflector panics on channels, functions and the like
		if cause := recover(); cause != nil {
			err = fmt.Errorf("no JSON Schema for %v: %v", t, cause)
		}
	}()
	reflector := jsonschema.Reflector{
		Anonymous: true,
		// Small models read a flat schema best, so references are kept for types that need them.
		DoNotReference: !recursive(t, map[reflect.Type]bool{}),
		Mapper:         selfDecoding,
		Namer:          distinctNames(),
	}
	root := reflector.ReflectFromType(t)
	relaxPointers(t, root, maps.Clone(root.Definitions))
	if name, ok := strings.CutPrefix(root.Ref, "#/$defs/"); ok { // servers want the object itself at the root
		inlined := *root.Definitions[name]
		inlined.Definitions = root.Definitions
		root = &inlined
	}
	if root.Version = ""; root.Type != "object" || root.Properties == nil {
		return json.Marshal(root)
	}
	// The type comes first, as schemas are usually written, since key order can change what a small model does.
	root.Type = ""
	rest, err := json.Marshal(root)
	return bytes.Replace(rest, []byte("{"), []byte(`{"type":"object",`), 1), err
}

// relaxPointers makes pointer fields optional, unless they are tagged as required.
// unvisited holds the definitions that it has yet to reach.
func relaxPointers(t reflect.Type, s *jsonschema.Schema, unvisited jsonschema.Definitions) {
	if s == nil {
		return
	}
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		s = unvisited[name]
		delete(unvisited, name)
		relaxPointers(t, s, unvisited)
		return
	}
	switch _, ownSchema := t.MethodByName("JSONSchema"); {
	case t.Kind() == reflect.Pointer:
		relaxPointers(t.Elem(), s, unvisited)
	case ownSchema:
	case len(s.OneOf) == 2 && s.OneOf[1].Type == "null": // the tag "nullable"
		relaxPointers(t, s.OneOf[0], unvisited)
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array, t.Kind() == reflect.Map:
		relaxPointers(t.Elem(), cmp.Or(s.Items, s.PatternProperties["^[0-9]+$"], s.AdditionalProperties), unvisited)
	case t.Kind() == reflect.Struct && s.Properties != nil:
		for field := range t.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if field.Anonymous && name == "" {
				relaxPointers(field.Type, s, unvisited)
			}
			if !field.IsExported() && (!field.Anonymous || name == "") {
				continue
			}
			name = cmp.Or(name, field.Name)
			if field.Type.Kind() == reflect.Pointer && !slices.Contains(strings.Split(field.Tag.Get("jsonschema"), ","), "required") {
				s.Required = slices.DeleteFunc(s.Required, func(required string) bool { return required == name })
			}
			relaxPointers(field.Type, s.Properties.Value(name), unvisited)
		}
	}
}

// recursive reports whether t contains itself. path holds true for the types
// being visited and false for those found not to.
func recursive(t reflect.Type, path map[reflect.Type]bool) bool {
	if visiting, seen := path[t]; seen {
		return visiting
	}
	path[t] = true
	for _, part := range parts(t) {
		if recursive(part, path) {
			return true
		}
	}
	path[t] = false
	return false
}

// parts returns the types directly within t that encoding/json decodes into.
func parts(t reflect.Type) (types []reflect.Type) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
		types = append(types, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
				types = append(types, field.Type)
			}
		}
	}
	return types
}

// distinctNames keeps apart types of the same name from different packages.
func distinctNames() func(reflect.Type) string {
	owners := map[string]reflect.Type{}
	return func(t reflect.Type) string {
		if t.Name() == "" {
			return ""
		}
		name := text.ToName(t.Name(), text.MaxToolName)
		for owners[name] != nil && owners[name] != t {
			name += "_"
		}
		owners[name] = t
		return name
	}
}

// selfDecoding describes the types whose JSON form is not their Go shape, such
// as netip.Addr. It returns nil for the rest.
func selfDecoding(t reflect.Type) *jsonschema.Schema {
	_, ownSchema := t.MethodByName("JSONSchema")
	switch pointer := reflect.PointerTo(t); {
	case ownSchema || t == reflect.TypeFor[time.Time]():
		return nil
	case t == reflect.TypeFor[url.URL]():
		panic("encoding/json cannot decode a url.URL; use a string")
	case t == reflect.TypeFor[time.Duration](): // or a model would write seconds
		return &jsonschema.Schema{Type: "integer", Title: "Nanoseconds"}
	case t == reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}
	case pointer.Implements(reflect.TypeFor[json.Unmarshaler]()):
		return &jsonschema.Schema{Extras: map[string]any{}} // anything: the type's own method is the check
	case pointer.Implements(reflect.TypeFor[encoding.TextUnmarshaler]()):
		return &jsonschema.Schema{Type: "string"}
	default:
		return nil
	}
}
