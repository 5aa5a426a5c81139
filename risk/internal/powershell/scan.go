package powershell

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

const eof = -1

// runeAt returns a character and its size. PowerShell takes typographic quotes and dashes for plain ones.
func (p *parser) runeAt(at int) (rune, int) {
	if at >= len(p.source) {
		return eof, 0
	}
	if c := p.source[at]; c < utf8.RuneSelf {
		return rune(c), 1
	}
	r, size := utf8.DecodeRuneInString(p.source[at:])
	switch {
	case '\u2018' <= r && r <= '\u201B':
		r = '\''
	case '\u201C' <= r && r <= '\u201E':
		r = '"'
	case '\u2013' <= r && r <= '\u2015':
		r = '-'
	}
	return r, size
}

func (p *parser) peek() rune {
	r, _ := p.runeAt(p.at)
	return r
}

// second returns the character after the next.
func (p *parser) second() rune {
	_, size := p.runeAt(p.at)
	r, _ := p.runeAt(p.at + size)
	return r
}

// next consumes a character and returns it as it was written.
func (p *parser) next() string {
	_, size := p.runeAt(p.at)
	if size == 0 {
		p.unexpected()
	}
	p.at += size
	return p.source[p.at-size : p.at]
}

func (p *parser) sees(s string) bool { return strings.HasPrefix(p.source[p.at:], s) }

func (p *parser) accept(s string) bool {
	seen := p.sees(s)
	if seen {
		p.at += len(s)
	}
	return seen
}

func (p *parser) expect(s string) {
	if !p.accept(s) {
		p.unexpected()
	}
}

func (p *parser) takeWhile(wanted func(rune) bool) string {
	start := p.at
	for r, size := p.runeAt(p.at); r != eof && wanted(r); r, size = p.runeAt(p.at) {
		p.at += size
	}
	return p.source[start:p.at]
}

func isNewline(r rune) bool { return r == '\n' || r == '\r' }
func isDigit(r rune) bool   { return '0' <= r && r <= '9' }
func isLetter(r rune) bool  { return 'a' <= r|0x20 && r|0x20 <= 'z' }

func isSpace(r rune) bool {
	return r == ' ' || r == '\t' || r == '\f' || r == '\v' || r > unicode.MaxASCII && (r == '\u0085' || unicode.Is(unicode.Z, r))
}

// isNamePart leaves out what .NET sees as two halves.
func isNamePart(r rune) bool {
	return isLetter(r) || isDigit(r) || r == '_' || r > unicode.MaxASCII && r <= 0xFFFF && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// endsWord reports whether r ends a bare word.
func endsWord(r rune) bool {
	switch r {
	case eof, '&', '(', ')', ',', ';', '{', '|', '}', '\n', '\r':
		return true
	default:
		return isSpace(r)
	}
}

// space skips blanks, comments and continued lines.
func (p *parser) space() {
	for {
		switch r := p.peek(); {
		case isSpace(r):
			p.next()
		case r == '`' && isNewline(p.second()):
			if p.next(); !p.accept("\r\n") {
				p.next()
			}
		case r == '#' || p.sees("<#"):
			p.comment()
		default:
			return
		}
	}
}

func (p *parser) comment() {
	if before, _ := utf8.DecodeLastRuneInString(p.source[:p.at]); p.at > 0 && !endsWord(before) {
		p.fail("a comment needs a space before it")
	}
	if p.accept("<#") {
		end := strings.Index(p.source[p.at:], "#>")
		if end < 0 {
			p.fail("a comment is not closed")
		}
		p.at += end + len("#>")
		return
	}
	const requires = "#requires"
	if line := p.takeWhile(func(r rune) bool { return !isNewline(r) }); len(line) >= len(requires) && strings.EqualFold(line[:len(requires)], requires) {
		p.fail("#requires loads modules")
	}
}

// lines also skips line ends.
func (p *parser) lines() {
	for p.space(); isNewline(p.peek()); p.space() {
		p.at++
	}
}

// keyword returns the next word in lower case, if it is only letters. It consumes nothing.
func (p *parser) keyword() string {
	start := p.at
	word := p.takeWhile(isLetter)
	whole := endsWord(p.peek())
	if p.at = start; !whole {
		return ""
	}
	return strings.ToLower(word)
}

// acceptKeyword looks for word past any line ends.
func (p *parser) acceptKeyword(word string) bool {
	start := p.at
	if p.lines(); p.keyword() != word {
		p.at = start
		return false
	}
	p.at += len(word)
	return true
}
