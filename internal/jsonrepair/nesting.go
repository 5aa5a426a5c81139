package jsonrepair

// Nesting follows JSON that arrives in pieces, or may be malformed, to tell when
// its outermost object or array closes.
type Nesting struct {
	Closed bool

	depth             int
	inString, escaped bool
}

// Scan reads s up to the closing bracket, or up to markup outside a string, and
// returns how many bytes it read.
func (n *Nesting) Scan(s string) int {
	i := 0
	for ; i < len(s) && !n.Closed; i++ {
		switch c := s[i]; {
		case n.escaped:
			n.escaped = false
		case n.inString:
			n.escaped, n.inString = c == '\\', c != '"'
		case c == '"':
			n.inString = true
		case c == '{' || c == '[':
			n.depth++
		case c == '}' || c == ']':
			n.depth--
			n.Closed = n.depth == 0
		case c == '<':
			return i
		}
	}
	return i
}
