package effect

import (
	"slices"
	"strings"

	ps "github.com/reins/reins/risk/internal/powershell"
)

type psReader struct {
	source  string
	effects []Effect
	variables
}

func readPowerShell(source string) []Effect {
	tree, err := ps.Parse(source)
	if err != nil {
		return []Effect{unreadable(Span{err.Offset, len(source)}, err.Problem)}
	}
	r := psReader{source: source}
	if strings.ContainsAny(source, "$@") {
		r.collect(tree)
	}
	r.walk(tree, place{})
	return r.effects
}

func spanOf(n *ps.Node) Span { return Span{n.Start, n.End} }

func constant(n *ps.Node) bool { return n.Kind == ps.Word || n.Kind == ps.String }

func (r *psReader) add(n *ps.Node, e Effect, at place) {
	e.Span, e.Piped, e.Repeated = spanOf(n), at.piped, at.repeated
	r.effects = append(r.effects, e)
}

func (r *psReader) walk(n *ps.Node, at place) {
	kids, inner := n.Kids, place{repeated: at.repeated}
	switch n.Kind {
	case ps.Loop:
		inner.repeated = true
	case ps.Each:
		r.assign(n.Kids[0], n.Kids[1], inner)
		r.walk(n.Kids[1], inner)
		kids, inner.repeated = kids[2:], true
	case ps.Function:
		r.add(n, Effect{Kind: Define, Name: n.Text}, at)
	case ps.Pipeline:
		if source := n.Kids[0]; source.Kind == ps.String { // it is as good as an argument of the next stage
			r.add(source, Effect{Kind: Set, Name: "$_", Args: []Arg{r.arg(source)}}, at)
		}
		r.walk(n.Kids[0], inner)
		kids, inner.piped = kids[1:], true
	case ps.Command:
		r.command(n, at)
		return
	case ps.Redirect:
		r.redirect(n, Write, at)
	case ps.Sequence:
		if len(kids) == 2 && kids[1].Kind == ps.Redirect && (kids[0].Kind == ps.String && kids[0].Text == "" || isNull(kids[0])) {
			r.redirect(kids[1], Truncate, at)
		}
	case ps.Variable:
		r.read(n, at)
	case ps.Type:
		r.add(n, Effect{Kind: Construct, Name: n.Text}, at)
	case ps.Operator:
		if len(kids) == 1 && strings.HasPrefix(n.Text, "-is") && kids[0].Kind == ps.Type && len(kids[0].Kids) == 0 {
			return
		}
		if len(kids) == 1 && n.Text == "-as" && kids[0].Kind != ps.Type {
			r.add(n, Effect{Kind: Construct, Name: kids[0].Text, Computed: !constant(kids[0])}, at)
		}
	case ps.Member, ps.Invoke:
		r.member(n, at)
		return
	case ps.Assign:
		var value *ps.Node
		if kids = kids[1:]; len(kids) > 0 {
			value = kids[0]
		}
		r.assign(n.Kids[0], value, inner)
	}
	for _, kid := range kids {
		r.walk(kid, inner)
	}
}

func isNull(n *ps.Node) bool { return n.Kind == ps.Variable && strings.EqualFold(n.Text, "null") }

func (r *psReader) redirect(n *ps.Node, kind Kind, at place) {
	if n.Text == ">>" {
		kind = Append
	}
	if !isNull(n.Kids[0]) {
		target := r.arg(n.Kids[0])
		r.add(n, Effect{Kind: kind, Name: target.Text, Computed: target.Computed}, at)
	}
}

func (r *psReader) command(n *ps.Node, at place) {
	if name := n.Kids[0]; name.Kind != ps.Block {
		written := r.arg(name)
		// A path under a variable that the script does not set still ends in a name.
		known := !written.Computed || name.Kind == ps.Template && !written.Steerable && strings.ContainsAny(name.Text, `/\`) && len(name.Kids) == 1
		r.add(n, Effect{Kind: Run, Name: written.Text, Computed: !known, Args: r.args(n.Kids[1:])}, at)
	}
	// After a pipe, a block may run once for each input.
	for _, kid := range n.Kids {
		perInput := kid.Kind == ps.Block || kid.Kind == ps.Hash || kid.Kind == ps.List || kid.Kind == ps.Parameter
		r.walk(kid, place{repeated: at.repeated || at.piped && perInput})
	}
}

func (r *psReader) member(n *ps.Node, at place) {
	target, name := n.Kids[0], n.Kids[1]
	e := Effect{Kind: Property, Name: name.Text, Computed: !constant(name)}
	if n.Kind == ps.Invoke {
		e.Kind, e.Args = Method, r.args(n.Kids[2:])
		e.OnText, e.OnOwn = r.isText(target), r.isOwn(target)
		at.repeated = at.repeated || listsMany(target) || target.Kind == ps.Variable && r.isMany(target)
	}
	kids := n.Kids
	if n.Text == "::" {
		if e.Type = "?"; target.Kind == ps.Type && len(target.Kids) == 0 {
			e.Type, kids = target.Text, kids[1:]
		}
		if strings.EqualFold(strings.TrimPrefix(e.Type, "System."), "enum") && len(kids) > 1 && kids[1].Kind == ps.Type && len(kids[1].Kids) == 0 {
			kids = slices.Delete(slices.Clone(kids), 1, 2) // it is only named
		}
	}
	r.add(n, e, at)
	for _, kid := range kids {
		r.walk(kid, place{repeated: at.repeated || kid != target && kid.Kind == ps.Block})
	}
}

// listsMany reports a target such as (Get-Process a*) or (a | b), on each of whose items a method is called.
func listsMany(target *ps.Node) bool {
	if target.Kind != ps.Group || len(target.Kids) != 1 {
		return false
	}
	inner := target.Kids[0]
	if inner.Kind == ps.Command {
		for _, kid := range inner.Kids[:min(len(inner.Kids), 16)] {
			if text := strings.ToLower(kid.Text); strings.Contains(text, "*") || text == "get-childitem" || text == "gci" || text == "dir" {
				return true
			}
		}
	}
	return inner.Kind == ps.Pipeline
}

func (r *psReader) read(n *ps.Node, at place) {
	switch drive, name := splitVariable(n.Text); drive {
	case "env":
		r.add(n, Effect{Kind: Getenv, Name: name}, at)
	case "":
	default:
		r.add(n, Effect{Kind: Input, Name: n.Text}, at)
	}
}

// assign records the setting of target. value may be nil.
func (r *psReader) assign(target, value *ps.Node, at place) {
	switch target.Kind {
	case ps.Variable:
		e := Effect{Kind: Set}
		if value != nil {
			e.Args = []Arg{r.arg(value)}
		}
		switch drive, name := splitVariable(target.Text); drive {
		case "":
			e.Name = "$" + name
		case "env":
			e.Kind, e.Name = Setenv, strings.ToUpper(name)
		default:
			e.Kind, e.Name = Write, target.Text
		}
		r.add(target, e, at)
	case ps.Cast:
		r.walk(target.Kids[0], at)
		r.assign(target.Kids[1], value, at)
	case ps.List, ps.Group:
		for _, kid := range target.Kids {
			r.assign(kid, value, at)
		}
	default:
		r.walk(target, at)
		if len(target.Kids) == 0 || !r.isOwn(target.Kids[0]) || target.Text == "::" {
			r.add(target, Effect{Kind: Mutate, Name: r.excerpt(target)}, at)
		}
	}
}

func (r *psReader) excerpt(n *ps.Node) string {
	return r.source[n.Start:min(n.End, n.Start+maxExcerpt)]
}
