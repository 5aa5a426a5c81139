package effect

import (
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

func (r *posixReader) args(words []*syntax.Word) []Arg {
	args := make([]Arg, len(words))
	for i, word := range words {
		a := &args[i]
		a.Span = r.span(word)
		if lit, ok := word.Parts[0].(*syntax.Lit); ok && len(word.Parts) == 1 && !strings.ContainsAny(lit.Value, `\*?[{`) {
			a.Text = lit.Value
			continue
		}
		var text strings.Builder
		r.parts(a, &text, word.Parts, false)
		a.Text = text.String()
		if name, _, _ := strings.Cut(a.Text, "="); a.Glob && strings.HasPrefix(name, "-") && strings.ContainsAny(name, "*?[{(") {
			a.Steerable = true
		}
	}
	return args
}

func (r *posixReader) parts(a *Arg, text *strings.Builder, parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			literal(a, text, p.Value, quoted)
		case *syntax.SglQuoted:
			text.WriteString(singleQuoted(p))
		case *syntax.DblQuoted:
			r.parts(a, text, p.Parts, true)
		case *syntax.ExtGlob:
			a.Glob = true
			text.WriteString("*")
		default:
			a.Computed = true
			param, _ := p.(*syntax.ParamExp)
			_, output := p.(*syntax.CmdSubst)
			splits := !quoted && (param != nil || output) || param != nil && (param.Index != nil || param.Param != nil && param.Param.Value == "@")
			// After a literal start it can be an option only by splitting, or by finishing an option's name.
			exposed := splits || text.Len() == 0 || mayBecomeOption(text.String())
			a.Steerable = a.Steerable || exposed && r.steers(p)
			a.Splits, a.Many = a.Splits || splits, a.Many || output && !quoted
			span := r.span(p)
			text.WriteString(r.source[span.Start:min(span.End, span.Start+maxExcerpt)])
		}
	}
}

// maxExcerpt keeps nested expansions from being copied once for each level.
const maxExcerpt = 200

func mayBecomeOption(text string) bool {
	return text[0] == '$' || text[0] == '-' && !strings.Contains(text[:min(len(text), maxExcerpt)], "=")
}

// literal writes text without its backslashes.
func literal(a *Arg, text *strings.Builder, value string, quoted bool) {
	for i := 0; i < len(value); i++ {
		switch c := value[i]; {
		case c == '\\' && i+1 < len(value) && (!quoted || strings.IndexByte("$`\"\\", value[i+1]) >= 0):
			i++
		case quoted:
		case c == '*' || c == '?' || c == '[':
			a.Glob = true
		case c == '{' && !strings.HasPrefix(value[i:], "{}"):
			rest := value[i:min(len(value), i+maxExcerpt)]
			if closes := strings.Contains(rest, "}"); !closes || strings.Contains(rest, ",") || strings.Contains(rest, "..") {
				a.Glob, a.Splits = true, true
				a.Steerable = a.Steerable || text.Len() == 0 && (!closes || strings.Contains(value, "-") || strings.Contains(rest, ".."))
			}
		}
		text.WriteByte(value[i])
	}
}

func singleQuoted(q *syntax.SglQuoted) string {
	if !q.Dollar {
		return q.Value
	}
	value, _ := expand.Literal(nil, &syntax.Word{Parts: []syntax.WordPart{q}}) // it only undoes escapes
	return value
}

// literalText returns what word has outside its expansions.
func literalText(word *syntax.Word) string {
	var text strings.Builder
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Lit:
			literal(new(Arg), &text, n.Value, false)
		case *syntax.SglQuoted:
			text.WriteString(singleQuoted(n))
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst:
			return false
		}
		return true
	})
	return text.String()
}

// collectValues notes every value that the script may give a variable, in whatever order.
func (r *posixReader) collectValues(file *syntax.File) {
	r.values, r.steered = map[string][]*syntax.Word{}, map[string]bool{}
	note := func(name string, values ...*syntax.Word) { r.values[name] = append(r.values[name], values...) }
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Assign:
			if n.Name != nil && !n.Naked {
				note(n.Name.Value, n.Value)
			}
		case *syntax.WordIter:
			if note(n.Name.Value, n.Items...); len(n.Items) == 0 {
				note(n.Name.Value, nil)
			}
		case *syntax.ParamExp:
			if n.Exp != nil && n.Param != nil && (n.Exp.Op == syntax.AssignUnset || n.Exp.Op == syntax.AssignUnsetOrNull) {
				note(n.Param.Value, nil)
			}
		case *syntax.CallExpr:
			for i := 1; i < len(n.Args) && settingCommands[literalText(n.Args[0])]; i++ {
				note(strings.TrimPrefix(literalText(n.Args[i]), "-v"), nil)
			}
		}
		return true
	})
}

var settingCommands = map[string]bool{"read": true, "printf": true, "mapfile": true, "readarray": true, "getopts": true, "builtin": true, "command": true}

// steers reports whether the script could make an expansion begin with a dash.
func (r *posixReader) steers(part syntax.WordPart) bool {
	switch p := part.(type) {
	case *syntax.ParamExp:
		if p.Param == nil || p.Repl != nil || p.Slice != nil {
			return true
		}
		fallback := p.Exp != nil && p.Exp.Word != nil && p.Exp.Op != syntax.RemSmallSuffix && p.Exp.Op != syntax.RemLargeSuffix
		return !p.Length && (fallback && (p.Exp.Op != syntax.DefaultUnsetOrNull || r.steersWord(p.Exp.Word)) || r.steerable(p.Param.Value))
	case *syntax.CmdSubst:
		if len(p.Stmts) != 1 {
			return true
		}
		call, ok := p.Stmts[0].Cmd.(*syntax.CallExpr)
		return !ok || len(call.Args) == 0 || !namesOnly[call.Args[0].Lit()] && !namesOnly[r.source[r.span(call).Start:r.span(call).End]]
	default:
		return false
	}
}

// namesOnly are the commands whose output cannot be chosen.
var namesOnly = map[string]bool{
	"pwd": true, "whoami": true, "hostname": true, "nproc": true, "id": true, "uname": true, "pidof": true, "which": true, "tty": true,
	"git rev-parse HEAD": true, "git rev-parse --show-toplevel": true, "git branch --show-current": true, "git describe --tags --abbrev=0": true,
	"docker ps -q": true, "docker ps -aq": true, "docker images -q": true,
}

func (r *posixReader) steerable(name string) bool {
	if answer, known := r.steered[name]; known {
		return answer
	}
	// The shell sets these from what the script does.
	answer := !isNamePart(name[0]) && name != "$" && name != "?" && name != "!" && name != "#" || name[0] <= '9' && name[0] >= '0' ||
		name == "_" || name == "REPLY" || name == "OPTARG" || name == "MAPFILE" || strings.HasPrefix(name, "BASH_")
	r.steered[name] = true // while it is being worked out
	if r.depth++; r.depth <= maxDepth {
		for _, value := range r.values[name] {
			answer = answer || value == nil || r.steersWord(value)
		}
		r.steered[name] = answer
	}
	r.depth--
	return r.steered[name]
}

func (r *posixReader) steersWord(word *syntax.Word) bool {
	steers := hasOption(literalText(word))
	syntax.Walk(word, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst:
			steers = steers || r.steers(n.(syntax.WordPart))
			return false
		case *syntax.Lit:
			steers = steers || strings.HasPrefix(n.Value, "{") && strings.Contains(n.Value, "-")
		}
		return true
	})
	return steers
}
