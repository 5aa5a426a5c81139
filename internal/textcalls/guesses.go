package textcalls

import (
	"iter"
	"strings"
	"unicode"

	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/provider"
)

// beforeGuess returns the first call, and those after it up to one with a value that neither
// the user nor a result has given. Asked for one call at a time, a small model still writes
// the next one too, and makes up what the first has yet to return. It asks again once it knows.
func beforeGuess(calls []provider.ToolCall, history []provider.Message) []provider.ToolCall {
	if len(calls) < 2 {
		return calls
	}
	given := map[word]bool{}
	for _, m := range history {
		if m.Role != provider.RoleAssistant {
			for w := range words(m.Text) {
				given[w], given[word{text: w.text}] = true, true
			}
		}
	}
	for i, call := range calls[1:] {
		if guesses(call.Arguments, given) {
			return calls[: i+1 : i+1]
		}
	}
	return calls
}

// guesses reports whether a string or number in arguments has a word that is not given.
func guesses(arguments string, given map[word]bool) bool {
	decoder := jsontext.NewDecoder(strings.NewReader(arguments))
	for {
		token, err := decoder.ReadToken()
		if err != nil { // the end, or a fault that the gate will report
			return false
		}
		within, read := decoder.StackIndex(decoder.StackDepth())
		if isKey := within == '{' && read%2 == 1; isKey || token.Kind() != '"' && token.Kind() != '0' {
			continue
		}
		for w := range words(token.String()) {
			if !given[w] {
				return true
			}
		}
	}
}

// word is a run of letters and digits. Within a path or an address it has the word before it,
// so that a new one made of known parts is no known one.
type word struct{ after, text string }

func words(s string) iter.Seq[word] {
	separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return func(yield func(word) bool) {
		for unbroken := range strings.FieldsSeq(strings.ToLower(s)) {
			var w word
			for text := range strings.FieldsFuncSeq(unbroken, separates) {
				if w = (word{w.text, text}); !yield(w) {
					return
				}
			}
		}
	}
}
