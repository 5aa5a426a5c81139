package rules

import "strings"

// sedEffect reads a sed script. What it cannot follow is unknown.
func sedEffect(script string) *outcome {
	for s := script; ; {
		if s = strings.TrimLeft(s, " \t\n;{}0123456789$,~+!IM"); s == "" {
			return nil
		}
		command, ok := s[0], true
		switch s = s[1:]; command {
		case '/':
			s, ok = pastDelimiter(s, '/', true)
		case '\\':
			s, ok = pastSections(s, 1, true)
		case 'y':
			s, ok = pastSections(s, 2, false)
		case 's':
			s, ok = pastSections(s, 2, true)
			s = strings.TrimLeft(s, "gpiImM0123456789 ")
		case 'a', 'i', 'c', '#':
			line, rest, more := strings.Cut(s, "\n")
			s, ok = rest, !more || !strings.HasSuffix(line, `\`)
		case ':', 'b', 't', 'T':
			s = strings.TrimLeft(strings.TrimLeft(s, " "), "abcdefghijklmnopqrstuvwxyz_")
		case 'w', 'W':
			return writes
		case 'e':
			return runsCode
		default:
			ok = strings.IndexByte("pPdDnNgGhHxlqQz=F", command) >= 0
		}
		if !ok {
			return unknown
		}
	}
}

// pastSections skips a delimiter and as many sections as it ends, of which the first may be a regular expression.
func pastSections(s string, sections int, regex bool) (rest string, ok bool) {
	if s == "" {
		return "", false
	}
	rest, ok = pastDelimiter(s[1:], s[0], regex)
	if ok && sections == 2 {
		return pastDelimiter(rest, s[0], false)
	}
	return rest, ok
}

// pastDelimiter skips to after the next delimiter that is neither escaped nor, in a regular expression, in brackets.
func pastDelimiter(s string, delimiter byte, regex bool) (rest string, ok bool) {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == delimiter:
			return s[i+1:], true
		case s[i] == '\\':
			i++
		case s[i] == '[' && regex:
			if i = bracketEnd(s, i); i < 0 {
				return "", false
			}
		}
	}
	return "", false
}

// bracketEnd returns the index of the bracket that closes the one at open, or -1.
func bracketEnd(s string, open int) int {
	i := open + 1
	for _, literal := range []string{"^", "]"} {
		if strings.HasPrefix(s[i:], literal) {
			i++
		}
	}
	for ; i < len(s); i++ {
		switch {
		case s[i] == ']':
			return i
		case strings.HasPrefix(s[i:], "[:"), strings.HasPrefix(s[i:], "[."), strings.HasPrefix(s[i:], "[="):
			end := strings.Index(s[i+2:], s[i+1:i+2]+"]")
			if end < 0 {
				return -1
			}
			i += end + len("[::")
		}
	}
	return -1
}
