package powershell

import "strings"

func (p *parser) command() *Node {
	start, operator := p.at, ""
	var name *Node
	if r := p.second(); p.peek() == '&' && r != '&' || p.peek() == '.' && (endsWord(r) || r == '$' || p.sees(".'") || p.sees(`."`)) {
		operator = p.next()
		p.space()
	}
	switch r := p.peek(); {
	case strings.ContainsRune("]:=", r) || p.startsRedirect() || r == '-' || r == '+' || isDigit(r) && !p.sees("7z") || r == '.' && isDigit(p.second()):
		p.unexpected()
	case operator != "":
		name = p.item()
	default:
		name = p.word()
	}
	if written := p.source[name.Start:name.End]; isBare(written) && strings.ContainsAny(written, "`#$'\"‘’‚‛“”„") {
		p.fail("a command's name has quotes, escapes or expansions inside it")
	}
	kids, end := append(make([]*Node, 0, 4), name), p.at
	for p.space(); !p.endsCommand(); p.space() {
		if p.startsRedirect() {
			kids = p.redirect(kids)
		} else {
			kids = append(kids, p.argument())
		}
		end = p.at
	}
	n := p.node(Command, start, operator, kids...)
	n.End = end
	return n
}

func isBare(written string) bool {
	first := (&parser{source: written}).peek()
	return !strings.ContainsRune(`$('"{@`, first)
}

func (p *parser) endsCommand() bool {
	r := p.peek()
	return r == eof || r == '|' || r == ';' || r == '&' || r == ')' || r == '}' || isNewline(r)
}

func (p *parser) startsRedirect() bool {
	r := p.peek()
	return r == '>' || p.second() == '>' && (r == '*' || '1' <= r && r <= '6')
}

// redirect adds a redirection to kids, unless it only merges streams.
func (p *parser) redirect(kids []*Node) []*Node {
	start, operator := p.at, ">"
	if !p.accept(">") {
		p.at += len("2>")
	}
	if p.accept(">") {
		operator = ">>"
	} else if p.accept("&1") || p.accept("&2") {
		return kids
	}
	if p.space(); p.peek() == '-' {
		p.unexpected()
	}
	target := p.list()
	return append(kids, p.node(Redirect, start, operator, target))
}

func (p *parser) argument() *Node {
	if r := p.second(); p.peek() != '-' || !isNamePart(r) && r != '?' || isDigit(r) {
		return p.list()
	}
	start := p.at
	p.next()
	name := p.takeWhile(func(r rune) bool { return !endsWord(r) && !strings.ContainsRune(":.['\"`$<>", r) })
	switch {
	case p.accept(":"):
		if p.space(); p.peek() == '-' && !isDigit(p.second()) {
			p.unexpected()
		}
		value := p.list()
		return p.node(Parameter, start, name, value)
	case endsWord(p.peek()):
		return p.node(Parameter, start, name)
	}
	// The rest is text to a program. PowerShell neither escapes nor expands in it before a quote.
	rest := p.takeWhile(func(r rune) bool { return !endsWord(r) && r != '\'' && r != '"' })
	if strings.ContainsAny(rest, "`:") || strings.HasSuffix(rest, "$") && endsWord(p.peek()) {
		p.fail("this option could be read in two ways; put it in quotes")
	}
	p.at = start
	return p.list()
}

// list reads an item, or several that commas join.
func (p *parser) list() *Node {
	first := p.item()
	items := []*Node(nil)
	for {
		end := p.at
		if p.space(); !p.accept(",") {
			if p.at = end; items == nil {
				return first
			}
			return p.node(List, first.Start, "", append([]*Node{first}, items...)...)
		}
		if p.lines(); p.peek() == '-' && !isDigit(p.second()) {
			p.unexpected()
		}
		items = append(items, p.item())
	}
}

// item reads one value as a command's argument.
func (p *parser) item() *Node {
	start := p.at
	var n *Node
	switch r, second := p.peek(), p.second(); {
	case r == '@' && (isNamePart(second) || second == '?'):
		p.next()
		if n = p.node(Splat, start, p.variableName()); !endsWord(p.peek()) {
			p.unexpected()
		}
		return n
	case r == '$' && second != '(':
		if !startsVariable(second) {
			return p.word()
		}
		if n = p.primary(); !endsWord(p.peek()) && p.peek() != '.' && p.peek() != '[' && !p.sees("::") {
			if p.sees("?.") || p.sees("?[") {
				p.unexpected()
			}
			p.at = start
			return p.word()
		}
	case r == '$' || r == '(' || r == '@' || r == '{' || r == '\'' || r == '"':
		n = p.primary()
		p.refuseVerbatim(n.Text)
	default:
		return p.word()
	}
	if n = p.postfix(n, true); p.peek() == '(' && n.Kind == Index {
		p.fail("generic methods are not read")
	}
	return n
}

// word reads a bare word, in which quotes and expansions may stand.
func (p *parser) word() *Node {
	start := p.at
	plain := func(r rune) bool {
		return !endsWord(r) && r != '`' && r != '\'' && r != '"' && r != '$' && r != '<' && r != '>' && r >= ' '
	}
	if p.peek() == ']' {
		p.unexpected()
	}
	t := template{}
	run := p.takeWhile(plain)
	if p.refuseVerbatim(run); run != "" && endsWord(p.peek()) && p.peek() != '(' && p.peek() != '{' {
		return p.node(Word, start, run)
	}
	t.text.WriteString(run)
	for !endsWord(p.peek()) {
		switch p.peek() {
		case '`':
			if endsWord(p.second()) && (p.at == start || p.second() != ' ') {
				p.unexpected()
			}
			p.escape(&t)
		case '\'':
			p.singleQuoted(&t)
		case '"':
			p.doubleQuoted(&t)
		case '$':
			p.expansion(&t, false)
		default:
			run := p.takeWhile(plain)
			if t.text.WriteString(run); run == "" {
				p.unexpected()
			}
		}
	}
	// Unless it starts like a name, PowerShell may end it sooner, and see a label, a method or a block.
	written := p.source[start:p.at]
	if written == "" || written[0] == ':' && strings.ContainsAny(written, "$`") || (p.peek() == '(' || p.peek() == '{') && (len(t.kids) > 0 || !isLetter(rune(written[0])) && strings.Contains(written, ".")) {
		p.unexpected()
	}
	p.refuseVerbatim(t.text.String())
	return p.finish(&t, Word, start)
}

func (p *parser) refuseVerbatim(argument string) {
	if dashes, ok := strings.CutSuffix(argument, "%"); ok && len(dashes) > 1 && strings.Trim(dashes, "-–—―") == "" {
		p.fail("--%% passes text that is not read")
	}
}
