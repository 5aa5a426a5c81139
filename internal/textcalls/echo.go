package textcalls

import (
	"strconv"
	"strings"

	"github.com/reins/reins/provider"
)

// echoes is the text of a conversation's tool results. A web page or a log can
// hold what looks like a call, and a model that quotes it has not asked for it.
type echoes struct {
	checks  int
	results string
}

func (e *echoes) has(history []provider.Message, call written) bool {
	if e.checks++; e.checks > MaxCalls+1 {
		return true // bounds the searching; a reply with so many calls is refused anyway
	}
	if e.checks == 1 {
		var all strings.Builder
		botched := map[string]bool{} // their results quote the model itself
		for _, m := range history {
			for _, c := range m.Calls {
				botched[c.ID] = startsCall(c.Arguments)
			}
			if m.Role == provider.RoleTool && !botched[m.CallID] && (strings.Contains(m.Text, "name") || strings.Contains(m.Text, "function=")) {
				all.WriteString(squash(m.Text))
			}
		}
		e.results = all.String()
	}
	return e.results != "" && strings.Contains(e.results, squash(call.source))
}

// squash removes what differs between a text and the same text quoted, encoded
// as JSON any number of times, or laid out anew.
func squash(s string) string {
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		escaped := i > 0 && s[i-1] == '\\'
		switch c := s[i]; {
		case strings.IndexByte(space+`\"',`, c) >= 0, escaped && strings.IndexByte("nrt", c) >= 0:
		case escaped && c == 'u' && i+4 < len(s):
			if r, err := strconv.ParseUint(s[i+1:i+5], 16, 16); err == nil {
				if i += 4; r < 0xD800 || r > 0xDFFF {
					b.WriteString(squash(string(rune(r))))
				}
			}
		case c >= 0xF0: // as with the surrogate pairs that escape it
			i += 3
		default:
			b.WriteByte(c)
		}
	}
	return strings.ReplaceAll(b.String(), "parameters:", "arguments:")
}
