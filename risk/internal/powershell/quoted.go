package powershell

import "strings"

// template is a word or string being read.
type template struct {
	text strings.Builder
	kids []*Node
}

func (p *parser) finish(t *template, constant Kind, start int) *Node {
	if len(t.kids) > 0 {
		constant = Template
	}
	return p.node(constant, start, t.text.String(), t.kids...)
}

func (p *parser) singleQuoted(t *template) {
	for p.next(); ; t.text.WriteString(p.next()) {
		t.text.WriteString(p.takeWhile(func(r rune) bool { return r != '\'' }))
		if p.next(); p.peek() != '\'' {
			return
		}
	}
}

func (p *parser) doubleQuoted(t *template) {
	for p.next(); ; {
		t.text.WriteString(p.takeWhile(func(r rune) bool { return r != '"' && r != '`' && r != '$' }))
		switch p.peek() {
		case '`':
			p.escape(t)
		case '$':
			p.expansion(t, false)
		default:
			if p.next(); p.peek() != '"' {
				return
			}
			t.text.WriteString(p.next())
		}
	}
}

// hereString reads from the quote after the at sign.
func (p *parser) hereString(t *template) {
	quote := p.peek()
	p.next()
	if p.takeWhile(isSpace); !isNewline(p.peek()) {
		p.unexpected()
	}
	for first := true; ; first = false {
		lineEnd := "\r\n"
		if !p.accept(lineEnd) {
			lineEnd = p.next()
		}
		if p.peek() == quote && p.second() == '@' {
			p.next()
			p.next()
			return
		}
		if !first {
			t.text.WriteString(lineEnd)
		}
		for !isNewline(p.peek()) {
			switch r := p.peek(); {
			case quote == '"' && r == '`' && isNewline(p.second()):
				p.unexpected()
			case quote == '"' && r == '`':
				p.escape(t)
			case quote == '"' && r == '$':
				p.expansion(t, true)
			default:
				t.text.WriteString(p.next())
			}
		}
	}
}

var escapes = map[string]string{"0": "\x00", "a": "\a", "b": "\b", "e": "\x1b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}

func (p *parser) escape(t *template) {
	p.next()
	if p.sees("u{") || p.peek() == 0 {
		p.fail("this escape is not read")
	}
	written := p.next()
	if special, ok := escapes[written]; ok {
		written = special
	}
	t.text.WriteString(written)
}

// expansion reads from a dollar sign inside a word or string.
func (p *parser) expansion(t *template, here bool) {
	start := p.at
	switch r := p.second(); {
	case r == '(':
		t.kids = append(t.kids, p.embedded(here))
	case startsVariable(r):
		t.kids = append(t.kids, p.variable())
	default:
		p.next()
	}
	t.text.WriteString(p.source[start:p.at])
}

// embedded reads $( ) inside a word or string. PowerShell finds its end by counting
// parentheses, quoted or not, and undoubles quotes in it before it parses it.
func (p *parser) embedded(here bool) *Node {
	start, whole := p.at, p.source
	p.at += len("$(")
	for open := 1; open > 0; p.next() {
		switch r := p.peek(); {
		case r == '(':
			open++
		case r == ')':
			open--
		case !here && (r == '"' || r == '`') && p.second() == '"':
			p.fail("doubled or escaped quotes inside \"$( )\" are not read")
		}
	}
	p.source, p.at = whole[:p.at], start+len("$(")
	group := p.body(Group, start, ')')
	if p.peek() != eof {
		p.unexpected()
	}
	p.source, group.Text = whole, "$("
	return group
}

func startsVariable(r rune) bool {
	return isNamePart(r) || r == '{' || r == '$' || r == '?' || r == '^' || r == ':'
}

func (p *parser) variable() *Node {
	start := p.at
	p.next()
	var name string
	switch r := p.peek(); {
	case p.accept("{"):
		name = p.takeWhile(func(r rune) bool { return r != '}' && r != '`' && r != '{' })
		p.expect("}")
	case r == '$' || r == '?' || r == '^':
		name = p.next()
	default:
		name = p.variableName()
	}
	if name == "" {
		p.unexpected()
	}
	return p.node(Variable, start, name)
}

func (p *parser) variableName() string {
	return p.takeWhile(func(r rune) bool { return isNamePart(r) || r == '?' || r == ':' && !p.sees("::") })
}
