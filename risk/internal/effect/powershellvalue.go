package effect

import (
	"slices"
	"strings"

	ps "github.com/reins/reins/risk/internal/powershell"
)

// variables is what is known of a script's variables, in whatever order it runs.
type variables struct {
	values   map[string][]*ps.Node // nil stands for anything
	named    map[string]bool       // those that -OutVariable and its like set
	anyNamed bool                  // such a name is computed
	// The answers of isOwn, and of steers reversed, by variable.
	own, plain map[string]bool
	uses       map[string]int // how often each is named, splats aside
	hasFiles   bool           // the script may hold a FileInfo
	splats     int
}

// splitVariable returns the drive, which is empty for an ordinary variable, and the name, in lower case.
func splitVariable(text string) (drive, name string) {
	drive, name, found := strings.Cut(strings.ToLower(text), ":")
	switch {
	case !found:
		return "", drive
	case drive == "global" || drive == "local" || drive == "script" || drive == "private" || drive == "using" || drive == "variable":
		return "", name
	default:
		return drive, name
	}
}

func key(variable *ps.Node) string {
	drive, name := splitVariable(variable.Text)
	return drive + ":" + name
}

func (v *variables) collect(n *ps.Node) {
	if v.values == nil {
		v.values, v.named, v.uses = map[string][]*ps.Node{}, map[string]bool{}, map[string]int{}
		v.own, v.plain = map[string]bool{}, map[string]bool{}
	}
	switch n.Kind {
	case ps.Assign:
		v.note(n.Kids[0], n.Kids[len(n.Kids)-1])
	case ps.Each:
		v.note(n.Kids[0], nil)
	case ps.Variable:
		v.uses[key(n)]++
	case ps.Command:
		for i, kid := range n.Kids {
			name := strings.ToLower(kid.Text)
			if kid.Kind == ps.Parameter && slices.ContainsFunc(variableParameters, func(p string) bool { return Shortens(name, p) }) {
				for _, named := range slices.Concat(kid.Kids, n.Kids[i+1:min(i+2, len(n.Kids))]) {
					_, variable := splitVariable(strings.TrimPrefix(named.Text, "+"))
					v.named[":"+variable] = true
					v.anyNamed = v.anyNamed || named.Kind != ps.Parameter && !constant(named) && len(name) > 1
				}
			}
			v.hasFiles = v.hasFiles || i == 0 && (slices.Contains(fileCommands, name) || strings.Contains(name, "item"))
		}
	case ps.Type, ps.String:
		v.hasFiles = v.hasFiles || strings.Contains(strings.ToLower(n.Text), "io.")
	}
	for _, kid := range n.Kids {
		v.collect(kid)
	}
}

var (
	variableParameters = []string{"outvariable", "ov", "pipelinevariable", "pv", "errorvariable", "ev", "warningvariable", "wv", "informationvariable", "iv", "variable"}
	fileCommands       = []string{"gi", "gp", "gci", "dir", "ls", "new-object"}
)

func (v *variables) note(target, value *ps.Node) {
	switch target.Kind {
	case ps.Variable:
		if value == target { // ++, or a parameter
			value = nil
		}
		v.values[key(target)] = append(v.values[key(target)], value)
	case ps.Member, ps.Index:
	default:
		for _, kid := range target.Kids {
			v.note(kid, nil)
		}
	}
}

// everyValue reports whether the script sets a variable, and only to what passes test.
func (v *variables) everyValue(variable *ps.Node, answers map[string]bool, test func(*ps.Node) bool) bool {
	name := key(variable)
	answer, known := answers[name]
	if !known && answers != nil {
		values := v.values[name]
		answer = len(values) > 0 && !v.named[name] && !v.anyNamed && !isAutomatic(name) &&
			!slices.ContainsFunc(values, func(value *ps.Node) bool { return value == nil || !test(value) })
		answers[name] = answer
	}
	return answer
}

// isAutomatic reports a variable that PowerShell sets from what the script does, or obeys.
func isAutomatic(key string) bool {
	return slices.Contains([]string{":_", ":psitem", ":args", ":input", ":matches", ":this", ":error", ":$", ":^", ":foreach", ":switch"}, key) ||
		strings.HasPrefix(key, ":psdefault") || strings.HasPrefix(key, ":psbound")
}

// isOwn reports whether n is a variable that only ever holds a collection made by the script.
func (v *variables) isOwn(n *ps.Node) bool {
	return n.Kind == ps.Variable && v.everyValue(n, v.own, isNewCollection)
}

func isNewCollection(n *ps.Node) bool {
	isCollection := func(n *ps.Node) bool {
		name := strings.TrimPrefix(strings.ToLower(n.Text), "system.")
		return strings.HasPrefix(name, "collections.") || name == "text.stringbuilder" || name == "ordered" || name == "pscustomobject" || name == "psobject"
	}
	switch n.Kind {
	case ps.Hash:
		return true
	case ps.Group:
		return n.Text == "@(" && len(n.Kids) == 0
	case ps.Cast:
		return isCollection(n.Kids[0]) && isNewCollection(n.Kids[1])
	case ps.Invoke:
		return n.Text == "::" && n.Kids[0].Kind == ps.Type && isCollection(n.Kids[0]) && len(n.Kids) == 2 && strings.EqualFold(n.Kids[1].Text, "new")
	case ps.Command:
		return len(n.Kids) == 2 && strings.EqualFold(n.Kids[0].Text, "new-object") && isCollection(n.Kids[1])
	default:
		return false
	}
}

// isText reports whether n is certainly not a file.
func (r *psReader) isText(n *ps.Node) bool {
	switch n.Kind {
	case ps.String, ps.Template:
		return true
	case ps.Member:
		return namesText(n)
	case ps.Variable:
		return strings.HasPrefix(key(n), "env:") || !r.hasFiles
	case ps.Invoke:
		return r.isText(n.Kids[0]) || strings.EqualFold(n.Kids[1].Text, "tostring")
	default:
		lower := strings.ToLower(r.excerpt(n))
		return !r.hasFiles && r.values != nil || strings.HasPrefix(lower, "(get-content ") && !strings.ContainsAny(lower, "|;")
	}
}

func namesText(member *ps.Node) bool {
	name := strings.ToLower(member.Kids[1].Text)
	return constant(member.Kids[1]) && (strings.HasSuffix(name, "name") || strings.HasSuffix(name, "path") || name == "id" || name == "line" || name == "message" || name == "extension")
}

func (r *psReader) args(nodes []*ps.Node) []Arg {
	args := make([]Arg, 0, len(nodes))
	for _, n := range nodes {
		args = r.appendArg(args, n, false)
	}
	return args
}

func (r *psReader) appendArg(args []Arg, n *ps.Node, joined bool) []Arg {
	switch n.Kind {
	case ps.Redirect:
	case ps.List:
		for i, kid := range n.Kids {
			args = r.appendArg(args, kid, joined && i == 0)
		}
	case ps.Parameter:
		args = r.appendParameter(args, n, n.Text, n.Kids)
	case ps.Splat:
		if table := r.splatted(n); table != nil {
			for pair := range slices.Chunk(table.Kids, 2) {
				args = r.appendParameter(args, n, pair[0].Text, pair[1:])
			}
			break
		}
		fallthrough
	default:
		a := r.arg(n)
		a.Joined = joined
		args = append(args, a)
	}
	return args
}

func (r *psReader) appendParameter(args []Arg, at *ps.Node, name string, value []*ps.Node) []Arg {
	args = append(args, Arg{Span: spanOf(at), Text: "-" + name, Parameter: true})
	if len(value) > 0 {
		return r.appendArg(args, value[0], true)
	}
	return args
}

// splatted returns the hashtable of a variable that is set once and never changed. The
// assignment may not have run, so a table that asks for a preview is not trusted.
func (r *psReader) splatted(n *ps.Node) *ps.Node {
	const maxSplats = 32
	values := r.values[key(n)]
	if r.splats++; r.splats > maxSplats || len(values) != 1 || !r.everyValue(n, r.own, isNewCollection) || values[0].Kind != ps.Hash || r.uses[key(n)] > 1 {
		return nil
	}
	for pair := range slices.Chunk(values[0].Kids, 2) {
		if name := strings.ToLower(pair[0].Text); !constant(pair[0]) || name == "wi" || Shortens(name, "whatif") {
			return nil
		}
	}
	return values[0]
}

func (r *psReader) arg(n *ps.Node) Arg {
	a := Arg{Span: spanOf(n), Text: n.Text}
	switch n.Kind {
	case ps.Word, ps.String:
	case ps.Block:
		a.Text, a.Block = r.excerpt(n), true
		return a
	case ps.Template:
		a.Computed, a.Steerable = true, mayBecomeOption(n.Text) && slices.ContainsFunc(n.Kids, r.steers)
	default:
		a.Text, a.Computed, a.Steerable = r.excerpt(n), true, r.steers(n)
		a.Splits = n.Kind == ps.Variable && key(n) != ":_" || n.Kind == ps.Group || n.Kind == ps.Splat
		a.Many = r.isMany(n)
		return a
	}
	a.Glob = strings.ContainsAny(a.Text, "*?") && a.Text != "/?" && a.Text != "-?" && !strings.Contains(a.Text, "://")
	return a
}

// isMany reports a listing or a program's output, a property of one, or a variable that holds one.
func (r *psReader) isMany(n *ps.Node) bool {
	if n.Kind == ps.Member {
		n = n.Kids[0]
	}
	if values := r.values[key(n)]; n.Kind == ps.Variable && len(values) == 1 && values[0] != nil {
		return listsMany(&ps.Node{Kind: ps.Group, Kids: values})
	}
	return n.Kind == ps.Group && len(n.Kids) > 0 && (listsMany(n) || n.Kids[0].Kind == ps.Command && !strings.Contains(n.Kids[0].Kids[0].Text, "-"))
}

// steers reports whether the script could make a value begin with a dash.
func (r *psReader) steers(n *ps.Node) bool {
	switch n.Kind {
	case ps.Variable:
		name := key(n)
		if r.values[name] == nil && !r.named[name] && !r.anyNamed {
			return isAutomatic(name)
		}
		return !r.everyValue(n, r.plain, func(value *ps.Node) bool {
			return constant(value) && !hasOption(value.Text) && (len(value.Text) > len("/switch") || !strings.HasPrefix(value.Text, "/"))
		})
	case ps.Member:
		return !strings.EqualFold(n.Kids[1].Text, "fullname") && !strings.EqualFold(n.Kids[1].Text, "id")
	case ps.Hash:
		return false
	default:
		return true
	}
}
