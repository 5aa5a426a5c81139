package powershell

// body reads statements up to end, which it consumes.
func (p *parser) body(kind Kind, start int, end rune) *Node {
	defer p.ascend(p.descend())
	var statements []*Node
	if kind != Group && p.acceptKeyword("param") {
		statements = p.parameters()
	}
	for {
		for p.lines(); p.accept(";"); {
			p.lines()
		}
		if p.peek() == end {
			if end != eof {
				p.at++
			}
			return p.node(kind, start, "", statements...)
		}
		statement, closed := p.statement()
		statements = append(statements, statement)
		if p.space(); !closed && p.peek() != end && p.peek() != ';' && !isNewline(p.peek()) && !p.accept("&") {
			p.unexpected()
		}
	}
}

// braces reads the body of a keyword.
func (p *parser) braces() *Node {
	p.lines()
	p.expect("{")
	return p.body(Sequence, p.at-1, '}')
}

func (p *parser) condition() *Node {
	p.lines()
	p.expect("(")
	return p.parenthesised(p.at - 1)
}

// statement also reports whether it ended in a way that needs no separator.
func (p *parser) statement() (_ *Node, closed bool) {
	defer p.ascend(p.descend())
	start, word := p.at, p.keyword()
	p.at += len(word)
	kind, kids := Sequence, []*Node(nil)
	switch word {
	case "if":
		for more := true; more; more = p.acceptKeyword("elseif") {
			kids = append(kids, p.condition(), p.braces())
		}
		if p.acceptKeyword("else") {
			kids = append(kids, p.braces())
		}
	case "foreach":
		kind, kids = Each, p.foreach()
	case "for":
		kind, kids = Loop, p.forLoop()
	case "while":
		kind, kids = Loop, []*Node{p.condition(), p.braces()}
	case "do":
		if kind, kids = Loop, append(kids, p.braces()); !p.acceptKeyword("while") && !p.acceptKeyword("until") {
			p.unexpected()
		}
		kids = append(kids, p.condition())
	case "switch":
		kind, kids = Loop, p.switchBody()
	case "try":
		kids = p.try()
	case "begin", "end", "clean":
		kids = append(kids, p.braces())
	case "process":
		kind, kids = Loop, append(kids, p.braces())
	case "function", "filter":
		return p.function(start), true
	case "return", "throw", "exit", "break", "continue":
		if p.space(); !p.endsCommand() || p.peek() == '&' {
			kids = append(kids, p.chain())
		}
		return p.node(Sequence, start, "", kids...), false
	case "class", "enum", "using", "data", "trap", "workflow", "configuration", "dynamicparam", "parallel", "sequence", "inlinescript":
		p.fail("the keyword %s is not read", word)
	case "param", "else", "elseif", "catch", "finally", "until", "from", "define", "var":
		p.fail("%s is not expected there", word)
	default:
		p.at = start
		return p.chain(), false
	}
	return p.node(kind, start, "", kids...), true
}

func (p *parser) foreach() []*Node {
	p.lines()
	p.expect("(")
	if p.lines(); p.peek() != '$' {
		p.unexpected()
	}
	variable := p.primary()
	if !p.acceptKeyword("in") {
		p.unexpected()
	}
	source := p.parenthesised(p.at)
	return []*Node{variable, source, p.braces()}
}

func (p *parser) forLoop() []*Node {
	p.lines()
	p.expect("(")
	var kids []*Node
	for p.lines(); !p.accept(")"); p.lines() {
		if !p.accept(";") {
			kids = append(kids, p.chain())
		}
	}
	return append(kids, p.braces())
}

func (p *parser) switchBody() []*Node {
	for p.lines(); p.peek() == '-'; p.lines() {
		if p.next(); p.peek()|0x20 == 'f' || p.takeWhile(isLetter) == "" {
			p.fail("switch takes only -Regex, -Wildcard, -Exact and -CaseSensitive here")
		}
	}
	kids := []*Node{p.condition()}
	p.lines()
	p.expect("{")
	for p.lines(); !p.accept("}"); p.lines() {
		if !p.accept(";") {
			kids = append(kids, p.item(), p.braces())
		}
	}
	return kids
}

func (p *parser) try() []*Node {
	kids := []*Node{p.braces()}
	for p.acceptKeyword("catch") {
		for p.lines(); p.peek() == '[' || p.peek() == ','; p.lines() {
			if !p.accept(",") && len(p.typeName().Kids) > 0 {
				p.unexpected()
			}
		}
		kids = append(kids, p.braces())
	}
	if p.acceptKeyword("finally") {
		kids = append(kids, p.braces())
	}
	return kids
}

func (p *parser) function(start int) *Node {
	p.lines()
	name := p.takeWhile(func(r rune) bool { return isNamePart(r) || r == '-' || r == ':' })
	var kids []*Node
	if p.lines(); p.peek() == '(' {
		kids = p.parameters()
	}
	kids = append(kids, p.braces())
	return p.node(Function, start, name, kids...)
}

// parameters reads each parameter as an assignment, and its types as casts.
func (p *parser) parameters() []*Node {
	p.lines()
	p.expect("(")
	return p.commaList(func() *Node {
		start := p.at
		var kids []*Node
		for ; p.peek() == '['; p.lines() {
			kids = append(kids, p.typeName())
		}
		if p.peek() != '$' {
			p.unexpected()
		}
		kids = append(kids, p.node(Assign, start, "", p.primary()))
		if p.lines(); p.accept("=") {
			p.lines()
			kids = append(kids, p.expression(false))
		}
		return p.node(Sequence, start, "", kids...)
	})
}

// commaList reads items up to a closing parenthesis.
func (p *parser) commaList(item func() *Node) (items []*Node) {
	for p.lines(); !p.accept(")"); p.lines() {
		if len(items) > 0 {
			p.expect(",")
			p.lines()
		}
		items = append(items, item())
	}
	return items
}

// parenthesised reads what follows an opening parenthesis.
func (p *parser) parenthesised(start int) *Node {
	defer p.ascend(p.descend())
	p.lines()
	inner := p.chain()
	p.lines()
	p.expect(")")
	return p.node(Group, start, "(", inner)
}

// chain reads pipelines that && or || join.
func (p *parser) chain() *Node {
	first := p.pipeline()
	if p.space(); !p.sees("&&") && !p.sees("||") {
		return first
	}
	kids := []*Node{first}
	for ; p.accept("&&") || p.accept("||"); p.space() {
		p.lines()
		kids = append(kids, p.pipeline())
	}
	return p.node(Sequence, first.Start, "", kids...)
}

func (p *parser) pipeline() *Node {
	var first *Node
	if p.startsExpression() && !p.startsRedirect() {
		first = p.expression(true)
		if p.assignmentOperator() {
			p.lines()
			value, _ := p.statement()
			return p.node(Assign, first.Start, "", first, value)
		}
		for p.startsRedirect() {
			first = p.node(Sequence, first.Start, "", p.redirect([]*Node{first})...)
			p.descend()
			p.space()
		}
	} else {
		first = p.command()
	}
	if !p.pipe() {
		return first
	}
	stages := []*Node{first}
	for more := true; more; more = p.pipe() {
		if p.lines(); p.startsExpression() {
			p.fail("only the first stage of a pipeline can be an expression")
		}
		stages = append(stages, p.command())
	}
	return p.node(Pipeline, first.Start, "", stages...)
}

// pipe consumes a pipe, which may begin the next line.
func (p *parser) pipe() bool {
	start := p.at
	if p.lines(); !p.sees("||") && p.accept("|") {
		return true
	}
	p.at = start
	return false
}

func (p *parser) assignmentOperator() bool {
	p.space()
	if p.peek() == '-' && p.second() == '=' {
		p.next()
	}
	return p.accept("=") || p.accept("+=") || p.accept("*=") || p.accept("/=") || p.accept("%=") || p.accept("??=")
}
