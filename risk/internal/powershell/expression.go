package powershell

import "strings"

func (p *parser) startsExpression() bool {
	switch r := p.peek(); r {
	case '$', '(', '@', '[', '{', '"', '\'', ',', '!', '+', '-':
		return true
	default:
		return p.startsNumber()
	}
}

func (p *parser) startsNumber() bool {
	defer func(start int) { p.at = start }(p.at)
	return p.number() != nil
}

// number returns nil if what comes next is a word, such as 7z.
func (p *parser) number() *Node {
	start := p.at
	switch {
	case p.accept("0x") || p.accept("0X") || p.accept("0b"):
		if p.takeWhile(func(r rune) bool { return isDigit(r) || 'a' <= r|0x20 && r|0x20 <= 'f' }) == "" {
			return nil
		}
	case isDigit(p.peek()) || p.peek() == '.' && isDigit(p.second()):
		if p.takeWhile(isDigit); p.peek() == '.' && isDigit(p.second()) {
			p.next()
			p.takeWhile(isDigit)
		}
		if p.peek()|0x20 == 'e' && isDigit(p.second()) {
			p.next()
			p.takeWhile(isDigit)
		}
	default:
		return nil
	}
	suffix := strings.ToLower(p.takeWhile(isLetter))
	if r := p.peek(); !numberSuffixes[suffix] || !endsWord(r) && !strings.ContainsRune("+-*/%]=>", r) && !p.sees("..") {
		return nil
	}
	return p.node(Word, start, p.source[start:p.at])
}

var numberSuffixes = map[string]bool{"": true, "l": true, "d": true, "kb": true, "mb": true, "gb": true, "tb": true, "pb": true}

// expression reads operands and the operators between them. Precedence does not
// change what runs, so they stay in one list. With commas, a comma is an operator.
func (p *parser) expression(commas bool) *Node {
	first := p.unary()
	var kids []*Node
	kind, name := List, ""
	for {
		end := p.at
		p.space()
		operator := p.binaryOperator(commas)
		if operator == "" {
			if kids == nil {
				return first
			}
			n := p.node(kind, first.Start, name, kids...)
			n.End = end
			return n
		}
		if kids == nil {
			kids = append(kids, first)
		}
		if operator != "," && kind == List {
			kind, name = Operator, operator
		}
		p.lines()
		operand := p.unary()
		if operator == "-as" || operator == "-is" || operator == "-isnot" {
			operand = p.node(Operator, operand.Start, operator, operand)
		}
		kids = append(kids, operand)
	}
}

// binaryOperator consumes and returns the next operator, if there is one.
func (p *parser) binaryOperator(commas bool) string {
	switch r, second := p.peek(), p.second(); {
	case r == '-' && isLetter(second):
		p.next()
		return "-" + strings.ToLower(p.takeWhile(isLetter))
	case p.accept(".."):
		return ".."
	case p.sees("??=") || second == '=' && r != ',' || r == '*' && second == '>':
		return ""
	case p.accept("??"):
		return "??"
	case r == '+' || r == '-' || r == '*' || r == '/' || r == '%' || r == ',' && commas, (r == '?' || r == ':') && endsWord(second):
		p.next()
		return string(r)
	default:
		return ""
	}
}

func (p *parser) unary() *Node {
	defer p.ascend(p.descend())
	start := p.at
	switch r, second := p.peek(), p.second(); {
	case (r == '+' || r == '-') && second == r:
		p.next()
		p.next()
		p.space()
		target := p.unary()
		return p.node(Assign, start, "", target)
	case r == '-' && isLetter(second):
		p.next()
		if word := strings.ToLower(p.takeWhile(isLetter)); !unaryWords[word] || p.peek() == '-' || isNamePart(p.peek()) {
			p.fail("-%s is not an operator here", word)
		}
	case r == '+' || r == '-' || r == '!' && !isDigit(second) || r == ',':
		p.next()
	case r == '[':
		return p.typed()
	default:
		return p.postfix(p.primary(), false)
	}
	p.lines()
	operand := p.unary()
	return p.node(Operator, start, "", operand)
}

var unaryWords = map[string]bool{"not": true, "bnot": true, "join": true, "split": true, "isplit": true, "csplit": true}

// typed reads a type, and what it converts if anything follows.
func (p *parser) typed() *Node {
	t := p.typeName()
	if p.peek() == '.' || p.sees("::") {
		return p.postfix(t, false)
	}
	p.space()
	if r := p.peek(); r == ',' || r == '-' && !isDigit(p.second()) && p.second() != '$' || r == '+' || !p.startsExpression() {
		return t
	}
	operand := p.unary()
	return p.node(Cast, t.Start, "", t, operand)
}

func (p *parser) typeName() *Node {
	start, open := p.at, 0
	name := p.takeWhile(func(r rune) bool {
		switch {
		case r == '[':
			open++
		case r == ']' && open > 1:
			open--
		default:
			return isNamePart(r) || r == '.' || r == '+' || r == ',' || r == ' ' || r == '`' && isDigit(p.second())
		}
		return true
	})
	var kids []*Node
	if p.accept("(") { // an attribute, or a type that could not be told from one
		kids = append(p.commaList(p.attributeArgument), p.node(Word, p.at, ""))
	}
	if p.expect("]"); open != 1 || len(name) < 2 {
		p.unexpected()
	}
	return p.node(Type, start, strings.ReplaceAll(name[1:], " ", ""), kids...)
}

func (p *parser) attributeArgument() *Node {
	if isLetter(p.peek()) {
		start := p.at
		name := p.takeWhile(isNamePart)
		if p.space(); !p.accept("=") {
			return p.node(Word, start, name)
		}
		p.lines()
	}
	return p.expression(false)
}

func (p *parser) primary() *Node {
	start := p.at
	var t template
	switch r, second := p.peek(), p.second(); {
	case p.accept("$(") || p.accept("@("):
		group := p.body(Group, start, ')')
		group.Text = p.source[start : start+2]
		return group
	case p.accept("@{"):
		return p.hash(start)
	case p.accept("("):
		return p.parenthesised(start)
	case p.accept("{"):
		return p.body(Block, start, '}')
	case r == '$':
		return p.variable()
	case r == '\'':
		p.singleQuoted(&t)
	case r == '"':
		p.doubleQuoted(&t)
	case r == '@' && (second == '\'' || second == '"'):
		p.next()
		p.hereString(&t)
	default:
		n := p.number()
		if n == nil {
			p.at = start
			p.unexpected()
		}
		return n
	}
	return p.finish(&t, String, start)
}

func (p *parser) hash(start int) *Node {
	defer p.ascend(p.descend())
	var kids []*Node
	for p.lines(); !p.accept("}"); p.lines() {
		if p.accept(";") {
			continue
		}
		key := p.name()
		p.space()
		p.expect("=")
		p.lines()
		value, _ := p.statement()
		if p.space(); p.peek() != ';' && p.peek() != '}' && !isNewline(p.peek()) {
			p.unexpected()
		}
		kids = append(kids, key, value)
	}
	return p.node(Hash, start, "", kids...)
}

// name reads a key or a member's name.
func (p *parser) name() *Node {
	if start := p.at; isNamePart(p.peek()) {
		return p.node(Word, start, p.takeWhile(isNamePart))
	}
	return p.primary()
}

// postfix reads the members, calls and indexes that follow n with no space between.
func (p *parser) postfix(n *Node, inCommand bool) *Node {
	defer p.ascend(p.depth)
	for ; ; p.descend() {
		if p.sees("?.") || p.sees("?[") {
			p.next()
		}
		switch r, second := p.peek(), p.second(); {
		case r == '.' && second != '.' || p.sees("::"):
			if inCommand && r == '.' && (isSpace(second) || isNewline(second) || second == eof) {
				return n
			}
			n = p.member(n, inCommand)
		case p.accept("["):
			p.lines()
			index := p.expression(true)
			p.lines()
			p.expect("]")
			n = p.node(Index, n.Start, "", n, index)
		case !inCommand && (p.accept("++") || p.accept("--")):
			return p.node(Assign, n.Start, "", n)
		default:
			return n
		}
	}
}

func (p *parser) member(target *Node, inCommand bool) *Node {
	operator := "::"
	if !p.accept(operator) {
		operator = p.next()
	}
	if !inCommand {
		p.lines()
	}
	if isDigit(p.peek()) || target.Kind == Word {
		p.unexpected()
	}
	kind, kids := Member, []*Node{target, p.name()}
	switch {
	case p.accept("("):
		kind, kids = Invoke, append(kids, p.commaList(func() *Node { return p.expression(false) })...)
	case p.peek() == '{':
		kind, kids = Invoke, append(kids, p.primary())
	}
	return p.node(kind, target.Start, operator, kids...)
}
