package rules

import (
	"cmp"
	"strings"
)

// awkEffect reads an awk program for commands and files.
func awkEffect(program string) *outcome {
	worst := awkScan(program, false)
	if strings.Contains(program, ")") { // a slash after one may divide, or begin a regular expression
		if other := awkScan(program, true); other != unknown {
			worst = cmp.Or(worst, other)
		}
	}
	return worst
}

var awkWords = map[string]*outcome{"system": runsCode, "ENVIRON": reveals, "ARGV": unknown, "SYMTAB": unknown, "getline": unknown}

func awkScan(s string, regexAfterParenthesis bool) (found *outcome) {
	depth, printDepth := 0, -1 // of parentheses, and at which the current print began
	afterValue, ok := false, true
	for s != "" && ok {
		c := s[0]
		word := s[:len(s)-len(strings.TrimLeft(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."))]
		wasValue := afterValue
		switch s, afterValue = s[max(len(word), 1):], false; {
		case word == "print" || word == "printf":
			printDepth = depth
		case strings.TrimLeft(word, "0123456789.") == "system", c == '@':
			return runsCode
		case word != "":
			found, afterValue = cmp.Or(found, awkWords[word]), word != "return" && word != "else" && word != "do" && word != "case" && word != "in"
		case c == '"', c == '/' && !wasValue:
			s, ok = pastDelimiter(s, c, c == '/')
			afterValue = true
		case c == '#':
			_, s, _ = strings.Cut(s, "\n")
		case c == '|':
			if s, ok = strings.CutPrefix(s, "|"); !ok {
				return runsCode
			}
		case c == '>' && depth == printDepth && !strings.HasPrefix(strings.TrimSpace(s), `"/dev/stderr"`):
			found = writes
		case c == '(' || c == '[':
			depth++
		case c == ')' || c == ']':
			depth--
			afterValue = c == ']' || !regexAfterParenthesis
		case c == ';' || c == '}':
			printDepth = -1
		case c == ' ' || c == '\t' || c == '\\':
			afterValue = wasValue
		case (c == '+' || c == '-') && strings.HasPrefix(s, string(c)):
			s, afterValue = s[1:], wasValue
		}
	}
	if !ok {
		return cmp.Or(found, unknown)
	}
	return found
}
