package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/internal/text"
)

const (
	maxDepth = 100
	// maxDigits bounds a number's length and its exponent, since the validator
	// does exact arithmetic. Every float64 fits.
	maxDigits = 400
)

type parser struct {
	source  strings.Reader
	decoder jsontext.Decoder
}

var (
	parsers      = sync.Pool{New: func() any { return new(parser) }}
	parseOptions = []jsontext.Options{jsontext.AllowDuplicateNames(true)} // object gives the better message
)

// parse reads exactly one JSON value that stands depth levels down. It rejects
// whatever two readers could read differently.
func parse(input string, depth int) (any, error) {
	p := parsers.Get().(*parser)
	defer parsers.Put(p)
	p.source.Reset(input)
	p.decoder.Reset(&p.source, parseOptions...)

	value, err := p.value(depth)
	if err != nil {
		return nil, err
	}
	if _, err := p.decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("not valid JSON: more text follows the value")
	}
	return value, nil
}

func (p *parser) token() (jsontext.Token, error) {
	token, err := p.decoder.ReadToken()
	if err == nil {
		return token, nil
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = syntax.Err
	}
	return token, fmt.Errorf("not valid JSON: %w", err)
}

func (p *parser) value(depth int) (any, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("JSON nested more than %d levels deep", maxDepth)
	}
	token, err := p.token()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return p.object(depth)
	case '[':
		return p.array(depth)
	case '"':
		return token.String(), nil
	case '0':
		return number(token.String())
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, nil
	}
}

func (p *parser) object(depth int) (map[string]any, error) {
	object, folded := map[string]any{}, map[string]string{}
	for {
		token, err := p.token()
		if err != nil || token.Kind() == '}' {
			return object, err
		}
		key := token.String()
		fold := strings.ToLower(key)
		if strings.ContainsFunc(key, func(r rune) bool { return r > 0x7F }) {
			fold = strings.ToLower(strings.ToUpper(key)) // 'ſ' is an 's' to encoding/json
		}
		if first, seen := folded[fold]; seen {
			return nil, fmt.Errorf("duplicate keys %q and %q", text.Excerpt(first, 100), text.Excerpt(key, 100))
		}
		folded[fold] = key
		if object[key], err = p.value(depth + 1); err != nil {
			return nil, err
		}
	}
}

func (p *parser) array(depth int) ([]any, error) {
	array := []any{}
	for p.decoder.PeekKind() != ']' {
		item, err := p.value(depth + 1)
		if err != nil {
			return nil, err
		}
		array = append(array, item)
	}
	_, err := p.token()
	return array, err
}

func number(literal string) (json.Number, error) {
	fits := len(literal) <= maxDigits
	if e := strings.IndexAny(literal, "eE"); e >= 0 {
		exponent, err := strconv.Atoi(literal[e+1:])
		fits = fits && err == nil && -maxDigits <= exponent && exponent <= maxDigits
	}
	if !fits {
		return "", fmt.Errorf("the number %s has over %d digits", text.Excerpt(literal, 40), maxDigits)
	}
	return json.Number(literal), nil
}

func appendCanonical(out []byte, value any) []byte {
	switch value := value.(type) {
	case map[string]any:
		keys := make([]string, 0, 8) // on the stack
		for key := range value {
			keys = append(keys, key)
		}
		slices.Sort(keys)
		out = append(out, '{')
		for i, key := range keys {
			if i > 0 {
				out = append(out, ',')
			}
			out, _ = jsontext.AppendQuote(out, key) // parse let only valid UTF-8 through
			out = appendCanonical(append(out, ':'), value[key])
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendCanonical(out, item)
		}
		return append(out, ']')
	case string:
		out, _ = jsontext.AppendQuote(out, value)
		return out
	case json.Number:
		return append(out, value...)
	case bool:
		return strconv.AppendBool(out, value)
	default:
		return append(out, "null"...)
	}
}
