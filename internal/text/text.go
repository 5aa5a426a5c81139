// Package text makes text from models, servers and users fit for its next use.
package text

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Trim removes the spaces, line ends and byte order marks that surround pasted or saved text.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool { return r == '\uFEFF' || unicode.IsSpace(r) })
}

// Head returns the longest start of s that has at most n bytes and splits no character.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// Excerpt returns s, or its first n bytes and an ellipsis.
func Excerpt(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Head(s, n) + "…"
}

// Cut joins the start and the end of a text of the given size, and says what is missing between.
func Cut(head, tail string, size int) string {
	return fmt.Sprintf("%s\n[output truncated: %d of %d bytes were cut here]\n%s", head, size-len(head)-len(tail), size, tail)
}

// Cap keeps about n bytes of s and says what it left out. It keeps the end as
// well as the start, because that is where a log puts its conclusion.
func Cap(s string, n int) string {
	if len(s) <= n {
		return s
	}
	head := Head(s, n-n/4)
	tail := s[len(Head(s, len(s)-n/4)):]
	return Cut(head, tail, len(s))
}

// Printable replaces the characters that would drive a terminal or reorder its
// text. Newlines and tabs stay, and carriage returns are dropped.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return -1
		case r == '\n' || r == '\t':
			return r
		case unicode.IsControl(r), '\u202A' <= r && r <= '\u202E', '\u2066' <= r && r <= '\u2069':
			return unicode.ReplacementChar
		default:
			return r
		}
	}, s)
}

// Visible writes as an escape each character that a terminal would hide, obey or
// show as another, so that what a person reads is all there is. Newlines and tabs stay.
func Visible(s string) string {
	if !strings.ContainsFunc(s, hidden) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if hidden(r) {
			fmt.Fprintf(&b, `\u{%X}`, r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

func hidden(r rune) bool {
	return r != '\n' && r != '\t' && (!unicode.IsPrint(r) || r > unicode.MaxASCII &&
		(r == utf8.RuneError || unicode.In(r, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)))
}

// Line returns about the first n bytes of s as one printable line.
func Line(s string, n int) string {
	return Printable(strings.Join(strings.Fields(Excerpt(s, n)), " "))
}

// The longest tool name and call id that every supported server accepts.
const (
	MaxToolName = 64
	MaxCallID   = 40
)

// IsName reports whether s is 1 to limit ASCII letters, digits, '_' and '-'.
func IsName(s string, limit int) bool {
	return s != "" && len(s) <= limit && !strings.ContainsFunc(s, outsideName)
}

// ToName returns s changed as little as needed to satisfy [IsName].
func ToName(s string, limit int) string {
	if s == "" {
		return "_"
	}
	return Head(strings.Map(func(r rune) rune {
		if outsideName(r) {
			return '_'
		}
		return r
	}, s), limit)
}

func outsideName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}
