// Package jsonrepair undoes the harmless ways in which models wrap JSON. It only
// ever removes packaging: it never closes, quotes or completes anything.
package jsonrepair

import (
	"hash/maphash"
	"strings"

	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/internal/text"
)

const space = " \t\r\n"

// Repair removes a code fence, trailing commas, and the quoting of an object
// that was encoded twice. The result need not be valid JSON.
func Repair(s string) string {
	s = unfence(text.Trim(s))
	if strings.HasPrefix(s, `"`) {
		if inner, err := jsontext.AppendUnquote(nil, s); err == nil {
			if object := unfence(text.Trim(string(inner))); strings.HasPrefix(object, "{") {
				s = object
			}
		}
	}
	return dropTrailingCommas(s)
}

func unfence(s string) string {
	inner, opened := strings.CutPrefix(s, "```")
	inner, closed := strings.CutSuffix(inner, "```")
	if !opened || !closed {
		return s
	}
	const language = "json"
	if inner = strings.TrimLeft(inner, space); strings.EqualFold(text.Head(inner, len(language)), language) {
		inner = inner[len(language):]
	}
	return strings.Trim(inner, space)
}

func dropTrailingCommas(s string) string {
	var (
		out      []byte
		copied   int
		previous byte // the last byte outside strings that is not a space
	)
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case ' ', '\t', '\r', '\n':
			continue
		case '"':
			for i++; i < len(s) && s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
			previous = '"'
			continue
		case ',':
			rest := strings.TrimLeft(s[i+1:], space)
			if rest != "" && (rest[0] == '}' || rest[0] == ']') && strings.IndexByte("{[,:", previous) < 0 {
				out, copied = append(out, s[copied:i]...), i+1
			}
		}
		previous = s[i]
	}
	if copied == 0 {
		return s
	}
	return string(out) + s[copied:]
}

// Object returns s as a JSON object, repaired if need be. If it is none, it returns "{}" and false.
func Object(s string) (string, bool) {
	isObject := func(s string) bool { return strings.HasPrefix(s, "{") && remembered(maphash.String(seed, s), s) }
	if isObject(s) {
		return s, true
	}
	if s = Repair(s); isObject(s) {
		return s, true
	}
	return "{}", false
}
