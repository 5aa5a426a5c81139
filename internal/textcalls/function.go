package textcalls

import (
	"encoding/json"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/internal/schema"
	"github.com/reins/reins/provider"
)

const (
	functionOpen, functionClose   = "<function=", "</function>"
	parameterOpen, parameterClose = "<parameter=", "</parameter>"
)

// function reads <function=f><parameter=k>v</parameter></function>.
func (s *scanner) function(source string) (found []written, after string, wellFormed bool) {
	name, after, _ := strings.Cut(source[len(functionOpen):], ">")
	name = strings.Trim(name, space+`"`)
	arguments := []byte("{")
	for {
		after = strings.TrimLeft(after, space)
		if rest, closed := strings.CutPrefix(after, functionClose); closed {
			call := provider.ToolCall{Name: name, Arguments: strings.TrimSuffix(string(arguments), ",") + "}"}
			return []written{{call, source[:len(source)-len(rest)]}}, rest, true
		}
		parameter, opened := strings.CutPrefix(after, parameterOpen)
		if !opened {
			return nil, after, false
		}
		key, rest, _ := strings.Cut(parameter, ">")
		value, rest, closed := strings.Cut(rest, parameterClose)
		if !closed || strings.Contains(value, parameterOpen) {
			return nil, rest, false
		}
		key, after = strings.Trim(key, space+`"`), rest
		arguments, _ = jsontext.AppendQuote(arguments, key)
		arguments = append(append(append(arguments, ':'), s.typed(name, key, unwrapLines(value))...), ',')
	}
}

// unwrapLines removes the one line end after the opening tag and the one before
// the closing tag. Other spaces belong to the value.
func unwrapLines(value string) string {
	for _, lineEnd := range [...]string{"\r\n", "\n"} {
		if inner, ok := strings.CutPrefix(value, lineEnd); ok {
			return strings.TrimSuffix(inner, lineEnd)
		}
	}
	return value
}

var pythonLiterals = map[string]string{"True": "true", "False": "false", "None": "null"}

// typed returns value as JSON: a string, unless the tool's schema has no use for one there.
func (s *scanner) typed(tool, key, value string) []byte {
	quoted, _ := jsontext.AppendQuote(nil, value)
	literal := strings.Trim(value, space)
	if word, ok := pythonLiterals[literal]; ok {
		literal = word
	}
	if json.Valid([]byte(literal)) {
		if compiled := s.schemaOf(tool); compiled != nil && !compiled.TakesText(key, value) {
			return []byte(literal)
		}
	}
	return quoted
}

func (s *scanner) schemaOf(name string) *schema.Schema {
	compiled, known := s.schemas[name]
	if t := s.tool(name); !known && t != nil {
		if s.schemas == nil {
			s.schemas = map[string]*schema.Schema{}
		}
		compiled, _ = schema.Compile(t.Schema) // without a schema, every value is a string
		s.schemas[name] = compiled
	}
	return compiled
}
