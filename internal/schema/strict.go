package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/goccy/go-json/jsontext"
)

// Strict rewrites a schema for OpenAI's and Azure's strict output: every object is
// closed, every member is required and an optional one takes null. Members keep
// their order, which is the order in which the model writes them. Constraints
// that either vendor rejects move into the description.
//
// It reports false for a schema that has no strict form, such as one with a map.
func Strict(source []byte) (json.RawMessage, bool) {
	root, ok := readObject(source)
	if !ok || string(root.get("type")) != `"object"` {
		return nil, false
	}
	return strict(source, false, 0)
}

func strict(source []byte, optional bool, depth int) (json.RawMessage, bool) {
	in, ok := readObject(source)
	if !ok || depth > maxDepth {
		return nil, false
	}
	var out object
	var constraints []string
	for _, m := range in {
		switch m.name {
		case "type", "enum", "const", "$ref", "title":
		case "items":
			m.value, ok = strict(m.value, false, depth+1)
		case "anyOf", "oneOf":
			m.name = "anyOf"
			m.value, ok = strictBranches(m.value, depth)
		case "$defs", "definitions":
			m.value, ok = strictMembers(m.value, func(string) bool { return false }, depth)
		case "properties":
			var required []string
			_ = json.Unmarshal(in.get("required"), &required) // there may be none
			m.value, ok = strictMembers(m.value, func(name string) bool { return !slices.Contains(required, name) }, depth)
		case "additionalProperties":
			if string(m.value) != "false" {
				return nil, false
			}
			continue
		case "allOf", "not", "if", "patternProperties", "prefixItems", "$dynamicRef", "$anchor":
			return nil, false
		case "description", "required", "$schema", "$id", "$comment":
			continue
		default:
			constraints = append(constraints, m.name+": "+string(m.value))
			continue
		}
		if !ok || out.get(m.name) != nil {
			return nil, false
		}
		out = append(out, m)
	}
	if out, ok = out.closed(); !ok {
		return nil, false
	}
	var description string
	_ = json.Unmarshal(in.get("description"), &description) // there may be none
	if len(constraints) > 0 {
		description = strings.TrimSpace(description + " (" + strings.Join(constraints, ", ") + ")")
	}
	if ref := out.get("$ref"); ref != nil && (optional || description != "" || len(out) > 1) { // nothing may stand beside a $ref
		out = object{{"anyOf", appendItem([]byte("[]"), object{{"$ref", ref}}.encode())}}
	}
	if optional {
		out = out.orNull()
	}
	if description != "" {
		quoted, _ := jsontext.AppendQuote(nil, description)
		out = append(out, member{"description", quoted})
	}
	return out.encode(), true
}

func strictBranches(source []byte, depth int) (json.RawMessage, bool) {
	var branches []json.RawMessage
	ok, out := json.Unmarshal(source, &branches) == nil, []byte("[]")
	for i := 0; ok && i < len(branches); i++ {
		branches[i], ok = strict(branches[i], false, depth+1)
		out = appendItem(out, branches[i])
	}
	return out, ok
}

func strictMembers(source []byte, optional func(name string) bool, depth int) (json.RawMessage, bool) {
	members, ok := readObject(source)
	for i := 0; ok && i < len(members); i++ {
		members[i].value, ok = strict(members[i].value, optional(members[i].name), depth+1)
	}
	return members.encode(), ok
}

// closed requires every member of an object and no other. It reports false for a schema that takes anything.
func (o object) closed() (object, bool) {
	kind := o.get("type")
	switch {
	case bytes.Contains(kind, []byte(`"array"`)) && o.get("items") == nil:
		return o, false
	case !bytes.Contains(kind, []byte(`"object"`)):
		return o, o.get("properties") == nil && (kind != nil || o.get("$ref") != nil || o.get("anyOf") != nil)
	}
	properties, ok := readObject(o.get("properties"))
	names := []byte("[]")
	for _, p := range properties {
		quoted, _ := jsontext.AppendQuote(nil, p.name)
		names = appendItem(names, quoted)
	}
	return append(o, member{"required", names}, member{"additionalProperties", []byte("false")}), ok && o.get("anyOf") == nil
}

func (o object) orNull() object {
	const null = `{"type":"null"}`
	if o.get("const") != nil || o.get("anyOf") != nil && o.get("type") != nil {
		return object{{"anyOf", []byte("[" + string(o.encode()) + "," + null + "]")}}
	}
	for i, m := range o {
		item := map[string]string{"type": `"null"`, "enum": "null", "anyOf": null}[m.name]
		if m.name == "type" && m.value[0] == '"' {
			m.value = appendItem([]byte("[]"), m.value)
		}
		var items []json.RawMessage
		if item != "" && json.Unmarshal(m.value, &items) == nil && !slices.ContainsFunc(items, func(v json.RawMessage) bool { return string(v) == item }) {
			o[i].value = appendItem(m.value, []byte(item))
		}
	}
	return o
}

// object is a JSON object that keeps its order.
type object []member

type member struct {
	name  string
	value json.RawMessage // compact
}

func readObject(source []byte) (o object, ok bool) {
	decoder := jsontext.NewDecoder(bytes.NewReader(source))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, false
	}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		name := token.String()
		value, err := decoder.ReadValue()
		var compact bytes.Buffer
		if err != nil || json.Compact(&compact, value) != nil {
			return nil, false
		}
		o = append(o, member{name, compact.Bytes()})
	}
	_, err := decoder.ReadToken()
	return o, err == nil
}

func (o object) get(name string) json.RawMessage {
	for _, m := range o {
		if m.name == name {
			return m.value
		}
	}
	return nil
}

func (o object) encode() json.RawMessage {
	out := []byte("{}")
	for _, m := range o {
		quoted, _ := jsontext.AppendQuote(nil, m.name)
		out = appendItem(out, append(append(quoted, ':'), m.value...))
	}
	return out
}

// appendItem adds an item to a compact array or object.
func appendItem(list, item []byte) []byte {
	end := list[len(list)-1]
	if list = list[:len(list)-1]; len(list) > 1 {
		list = append(list, ',')
	}
	return append(append(list, item...), end)
}
