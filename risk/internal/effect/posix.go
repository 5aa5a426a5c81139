package effect

import (
	"errors"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

const maxDepth = 200

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.Variant(syntax.LangBash)) }}

type posixReader struct {
	source  string
	effects []Effect
	values  map[string][]*syntax.Word // what the script gives each variable; nil stands for anything
	steered map[string]bool           // the answers of steerable
	depth   int
}

// place is where a statement stands.
type place struct {
	piped, repeated bool
	function        string
}

func readPOSIX(source string) []Effect {
	whole := Span{0, len(source)}
	// To the parser a carriage return is a space, and to bash it is a letter. That is
	// harmless at the end of a line, unless the line's end has a meaning.
	if crlf := strings.Count(source, "\r\n"); crlf != strings.Count(source, "\r") ||
		crlf > 0 && crlf != strings.Count(source, "\n") && strings.Contains(source, "<<") {
		return []Effect{unreadable(whole, "it has a stray carriage return")}
	}
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	file, err := parser.Parse(strings.NewReader(source), "")
	if failed, ok := errors.AsType[syntax.ParseError](err); ok {
		return []Effect{unreadable(Span{min(int(failed.Pos.Offset()), len(source)), len(source)}, failed.Text)}
	} else if err != nil {
		return []Effect{unreadable(whole, err.Error())}
	}
	r := posixReader{source: source}
	if strings.ContainsRune(source, '$') {
		r.collectValues(file)
	}
	r.statements(file.Stmts, place{})
	if strings.Contains(source, "\\\r\n") { // bash does not join these lines, so both readings count
		r.effects = append(r.effects, readPOSIX(strings.ReplaceAll(source, "\\\r\n", "\\ \n"))...)
	}
	return r.effects
}

func (r *posixReader) span(n syntax.Node) Span {
	end := min(int(n.End().Offset()), len(r.source))
	return Span{min(int(n.Pos().Offset()), end), end}
}

func (r *posixReader) add(e Effect, at place) {
	e.Piped, e.Repeated = e.Piped || at.piped, at.repeated
	r.effects = append(r.effects, e)
}

func (r *posixReader) statements(all []*syntax.Stmt, at place) {
	for _, s := range all {
		r.statement(s, at)
	}
}

func (r *posixReader) statement(s *syntax.Stmt, at place) {
	if r.depth++; r.depth > maxDepth {
		r.add(unreadable(Span{0, len(r.source)}, "it is nested over "+strconv.Itoa(maxDepth)+" levels deep"), at)
		r.depth--
		return
	}
	for s != nil { // a chain leans left, and is as deep as it is long
		for _, redirect := range s.Redirs {
			at.piped = r.redirect(s, redirect, at) || at.piped
		}
		chain, ok := s.Cmd.(*syntax.BinaryCmd)
		if !ok {
			r.command(s.Cmd, at)
			break
		}
		right := at
		right.piped = at.piped || chain.Op == syntax.Pipe || chain.Op == syntax.PipeAll
		r.statement(chain.Y, right)
		s = chain.X
	}
	r.depth--
}

func (r *posixReader) command(command syntax.Command, at place) {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		r.call(c, at)
	case *syntax.DeclClause:
		r.declare(c, at)
	case *syntax.FuncDecl:
		if c.Name != nil {
			at.function = c.Name.Value
		}
		r.add(Effect{Kind: Define, Span: r.span(c), Name: at.function}, at)
		r.statement(c.Body, at)
	case *syntax.ForClause:
		r.inside(c.Loop, at)
		if each, ok := c.Loop.(*syntax.WordIter); ok {
			r.add(Effect{Kind: Set, Span: r.span(each), Name: each.Name.Value, Args: r.args(each.Items)}, at)
		}
		at.repeated = true
		r.statements(c.Do, at)
	case *syntax.WhileClause:
		at.repeated = true
		r.inside(c, at)
	default:
		r.inside(c, at)
	}
}

// inside finds what runs or is expanded anywhere in n.
func (r *posixReader) inside(n syntax.Node, at place) {
	syntax.Walk(n, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Stmt:
			r.statement(n, at)
			return false
		case *syntax.ParamExp:
			r.parameter(n, at)
		case *syntax.ExtGlob:
			r.refuseHidden(n, n.Pattern.Value, at)
		case *syntax.SglQuoted:
			r.refuseSubscript(n, n.Value, at)
		case *syntax.Lit:
			r.refuseSubscript(n, n.Value, at)
		case *syntax.BinaryArithm:
			if word, ok := n.X.(*syntax.Word); ok && n.Op == syntax.Assgn {
				r.add(Effect{Kind: Set, Span: r.span(n), Name: word.Lit()}, at)
			}
		}
		return true
	})
}

func (r *posixReader) parameter(p *syntax.ParamExp, at place) {
	if p.Param == nil || p.Excl && p.Index == nil || p.Exp != nil && p.Exp.Op == syntax.OtherParamOps && p.Exp.Word.Lit() == "P" {
		r.add(unreadable(r.span(p), "a variable's text is used as a name or as code"), at)
		return
	}
	name := p.Param.Value
	if _, set := r.values[name]; (!set || name == strings.ToUpper(name)) && !p.Length {
		r.add(Effect{Kind: Getenv, Span: r.span(p), Name: name}, at)
	}
	if p.Exp != nil && (p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull) {
		r.add(Effect{Kind: Set, Span: r.span(p), Name: name}, at)
	}
}

func (r *posixReader) refuseHidden(n syntax.Node, text string, at place) {
	if strings.Contains(text, "$(") || strings.Contains(text, "`") {
		r.add(unreadable(r.span(n), "quoted text holds a command that the shell may expand later"), at)
	}
}

// refuseSubscript looks for a[$(command)], which bash runs wherever it wants a number or a name.
func (r *posixReader) refuseSubscript(n syntax.Node, text string, at place) {
	if open := strings.IndexByte(text, '['); open > 0 && isNamePart(text[open-1]) {
		r.refuseHidden(n, text[open:], at)
	}
}

func isNamePart(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func (r *posixReader) call(c *syntax.CallExpr, at place) {
	for _, a := range c.Assigns {
		r.assign(a, len(c.Args) > 0, at)
	}
	if len(c.Args) == 0 {
		return
	}
	for _, word := range c.Args {
		r.inside(word, place{repeated: at.repeated, function: at.function})
	}
	args := r.args(c.Args)
	name := args[0]
	if at.function != "" && name.Text == at.function {
		r.add(unreadable(r.span(c), "a function calls itself"), at)
	}
	// A path under a variable that the script does not set still ends in a name.
	computed := name.Glob && name.Text != "[" || name.Computed && (name.Steerable || !strings.Contains(name.Text, "/"))
	r.add(Effect{Kind: Run, Span: r.span(c), Name: name.Text, Computed: computed, Args: args[1:]}, at)
}

func (r *posixReader) assign(a *syntax.Assign, exported bool, at place) {
	r.inside(a, at)
	e := Effect{Kind: Set, Span: r.span(a), Name: a.Name.Value}
	if exported {
		e.Kind = Setenv
	}
	if a.Value != nil {
		e.Args = r.args([]*syntax.Word{a.Value})
		r.refuseHidden(a, literalText(a.Value), at)
	}
	r.add(e, at)
}

func (r *posixReader) declare(c *syntax.DeclClause, at place) {
	named, exported := false, c.Variant.Value == "export"
	for _, a := range c.Args {
		switch {
		case a.Name != nil && !a.Naked:
			r.assign(a, exported, at)
		case a.Name != nil:
			r.add(Effect{Kind: Getenv, Span: r.span(a), Name: a.Name.Value}, at)
			r.assign(a, exported, at)
		case strings.HasPrefix(a.Value.Lit(), "-") && strings.Trim(a.Value.Lit(), "-aAfFilprux") == "":
			exported = exported || strings.Contains(a.Value.Lit(), "x")
		default:
			r.inside(a, at)
			r.add(Effect{Kind: Setenv, Span: r.span(a), Name: r.args([]*syntax.Word{a.Value})[0].Text, Computed: true}, at)
		}
		named = named || a.Name != nil
	}
	if !named {
		r.add(Effect{Kind: Getenv, Span: r.span(c), Name: "*"}, at)
	}
}

// redirect reports whether it gives the command its input.
func (r *posixReader) redirect(s *syntax.Stmt, d *syntax.Redirect, at place) bool {
	r.inside(d, at)
	target := r.args([]*syntax.Word{d.Word})[0]
	e := Effect{Kind: Write, Span: r.span(d), Name: target.Text, Computed: target.Computed || target.Glob}
	switch d.Op {
	case syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		return true
	case syntax.RdrIn, syntax.DplIn:
		e.Kind = Input
	case syntax.AppOut, syntax.AppAll, syntax.RdrInOut:
		e.Kind = Append
	case syntax.DplOut:
		if strings.Trim(target.Text, "0123456789-") == "" {
			return false
		}
	default:
		if r.printsNothing(s.Cmd) || d == s.Redirs[0] && readsLast(s.Cmd, target.Text) {
			e.Kind = Truncate
		}
	}
	if _, toProcess := d.Word.Parts[0].(*syntax.ProcSubst); !toProcess || len(d.Word.Parts) > 1 {
		r.add(e, at)
	}
	return e.Kind == Input
}

func (r *posixReader) printsNothing(command syntax.Command) bool {
	call, ok := command.(*syntax.CallExpr)
	if !ok || len(call.Args) > 3 {
		return command == nil
	}
	var words strings.Builder
	for _, arg := range r.args(call.Args) {
		words.WriteString(arg.Text)
	}
	return silentCommands[words.String()]
}

// readsLast is for sort a > a, in which the file is emptied before it is read.
func readsLast(command syntax.Command, file string) bool {
	call, ok := command.(*syntax.CallExpr)
	return ok && len(call.Args) > 1 && call.Args[len(call.Args)-1].Lit() == file && call.Args[0].Lit() != "echo"
}

var silentCommands = map[string]bool{":": true, "true": true, "echo": true, "echo-n": true, "printf": true, "cat/dev/null": true}
