package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

// call is one command being rated.
type call struct {
	effect.Effect
	rater *rater
	at    site
	label string

	node      *node
	given     []given
	operands  []effect.Arg
	doubtful  bool // an argument could turn out to be an option
	preview   bool
	manyNamed bool // an argument is a wildcard, or a command's output
}

// given is an option of a call.
type given struct {
	option
	name  string
	value effect.Arg
	known bool
	// sure means that no unknown option before it can have taken it as a value.
	sure bool
}

// does reports an outcome of the call.
func (c *call) does(o *outcome) { c.doesBy(o, "") }

func (c *call) doesBy(o *outcome, option string) {
	if o == nil || c.preview && o.previewable {
		return
	}
	if o.many != nil && (c.Repeated || c.manyNamed || c.Piped && c.node != nil && c.node.style == cmdlet) {
		o = o.many
	}
	c.rater.report(o, strings.TrimSpace(c.label+" "+option), c.at.span(c.Span))
}

func namesMany(a effect.Arg) bool {
	return a.Glob && !strings.Contains(a.Text, "://") || strings.HasSuffix(a.Text, "*") && !a.Block || a.Many && !strings.HasPrefix(a.Text, "$(cat ")
}

// apply rates the call by a command's rules.
func (c *call) apply(n *node) {
	c.node, c.label = n, n.label
	if len(c.Args) == 1 && asksForHelp(c.Args[0].Text, n) {
		return
	}
	if n.raw {
		n.then(c)
		return
	}
	if !c.parse() {
		return
	}
	n = c.node
	is := n.is
	for _, g := range c.given {
		if g.reads && g.sure && g.value.Text != "false" {
			is = nil
		}
		c.preview = c.preview || g.preview && g.sure && previewValues[strings.ToLower(g.value.Text)]
	}
	c.preview = c.preview && !c.doubtful && !c.has("--no-dry-run --no-simulate --no-n --no-just-print") && !slices.ContainsFunc(c.given, func(g given) bool {
		return g.preview && !previewValues[strings.ToLower(g.value.Text)]
	})
	c.preview = c.preview && (n.style != cmdlet || !c.mentions(ignoresWhatIf))
	c.does(is)
	c.rateOptions()
	if n.beyond != nil && len(c.operands) > n.most && (n.reads == "" || !c.has(n.reads) || n.is != nil) {
		c.does(n.beyond)
	}
	if c.doubtful && (n.raisers != nil || n.only || n.beyond != nil || n.reads != "" || n.then != nil && !n.lenient) {
		c.does(steered)
	}
	if n.subs != nil && is == nil && c.lacksSubcommand() {
		c.does(unknown)
	}
	if (is == nil || c.preview) && strings.Contains(n.label, " ") && !n.local {
		fetches(c)
	}
	if n.style == cmdlet && is == nil && c.namesAddress() {
		fetches(c)
	}
	if n.shows {
		c.showsFiles(c.operands)
	}
	if n.then != nil {
		n.then(c)
	}
	if n.wraps > 0 && n.then == nil {
		c.runs(c.wrapped())
	}
}

// lacksSubcommand reports a call whose options or input may stand in for one.
func (c *call) lacksSubcommand() bool {
	implied := c.node.names == "" && !strings.Contains(c.node.label, " ")
	return implied || !c.node.open && (c.Piped || slices.ContainsFunc(c.given, func(g given) bool { return !g.known }))
}

// namesAddress reports a cmdlet's parameter for where it gets something from.
func (c *call) namesAddress() bool {
	return slices.ContainsFunc(c.given, func(g given) bool { return addressParameters.end(g.name) })
}

var addressParameters = fragmentsOf("uri url -source -schema -proxy")

// fetches rates a reader that is given a URL to read.
func fetches(c *call) {
	if c.mentions(fragments{"://"}) {
		c.does(connects)
	}
}

// After -- a parameter is text, and the WSMan provider does not honour -WhatIf.
var ignoresWhatIf = fragments{"wsman", "--"}

var previewValues = set{"": true, "true": true, "$true": true, "client": true, "server": true}

func asksForHelp(arg string, n *node) bool {
	return (arg == "--help" || arg == "--version") && n.style < windows || arg == "/?" && n.style == windows || arg == "-?" && n.style == cmdlet
}

func (c *call) rateOptions() {
	n := c.node
	for _, g := range c.given {
		if n.style == cmdlet && strings.EqualFold(g.value.Text, "$false") && g.value.Joined {
			continue
		}
		if c.doesBy(g.outcome, g.name); g.known {
			continue
		}
		if n.only || n.wraps > 0 {
			c.doesBy(unknown, g.name)
		}
		if shortened := n.style == cmdlet || n.style == gnu && strings.HasPrefix(g.name, "--"); shortened {
			for _, name := range n.raisers {
				if strings.HasPrefix(name, g.name) {
					c.doesBy(n.known[name].outcome, name)
				}
			}
		}
	}
}

func (c *call) showsFiles(files []effect.Arg) {
	span := c.at.span(c.Span)
	for _, file := range files {
		c.rater.prints(c.label, file, span)
	}
	for _, g := range c.given {
		if !g.valued && g.value.Text != "" {
			c.rater.prints(c.label, g.value, span)
		}
	}
	if c.Piped && c.node.style == cmdlet {
		c.rater.prints(c.label, effect.Arg{Computed: true}, span)
	}
}

// quotesFile rates an option whose file's lines show up in error messages.
func (c *call) quotesFile(option string) {
	if file, ok := c.value(option); ok && namesSecret(file) {
		c.does(reveals)
	}
}

// has reports whether any of the options was given.
func (c *call) has(names string) bool {
	_, found := c.value(names)
	return found
}

// value returns that of the last of the options that was given.
func (c *call) value(names string) (effect.Arg, bool) {
	for _, g := range slices.Backward(c.given) {
		if c.is(g, names) {
			return g.value, true
		}
	}
	return effect.Arg{}, false
}

func (c *call) is(g given, names string) bool {
	shortened := !g.known && (c.node.style == cmdlet || c.node.style == gnu && strings.HasPrefix(g.name, "--"))
	for name := range strings.FieldsSeq(names) {
		if name == g.name || shortened && strings.HasPrefix(name, g.name) {
			return true
		}
	}
	return false
}

// operand returns one in lower case, or "".
func (c *call) operand(i int) string {
	if i < 0 || i >= len(c.operands) {
		return ""
	}
	return strings.ToLower(c.operands[i].Text)
}

// mentions reports whether an argument holds any of parts.
func (c *call) mentions(parts fragments) bool {
	return slices.ContainsFunc(c.Args, func(a effect.Arg) bool { return parts.within(strings.ToLower(a.Text)) })
}

func (c *call) wrapped() []effect.Arg { return c.operands[min(c.node.wraps-1, len(c.operands)):] }

// runs rates args as a command of its own.
func (c *call) runs(args []effect.Arg) {
	if len(args) == 0 {
		return
	}
	e, at := c.Effect, c.at
	e.Name, e.Computed, e.Args, e.Start = args[0].Text, args[0].Computed || args[0].Glob && args[0].Text != "[", args[1:], args[0].Start
	e.End = max(e.End, e.Start)
	if at.shell != effect.POSIX && c.node.style < windows {
		at.shell = effect.POSIX
	}
	c.rater.run(e, at)
}

// runsScript rates args, joined by spaces, as a script.
func (c *call) runsScript(shell effect.Shell, args ...effect.Arg) {
	if len(args) == 0 {
		return
	}
	texts := make([]string, len(args))
	for i, a := range args {
		// What is put into a script is code, whatever it holds.
		switch texts[i] = a.Text; {
		case a.Computed && (a.Steerable || i == 0 && strings.HasPrefix(a.Text, "$")):
			c.does(runsCode)
		case a.Computed:
			c.does(steered)
		}
	}
	holder := c.at.span(effect.Span{Start: args[0].Start, End: max(args[0].Start, args[len(args)-1].End)})
	c.rater.script(strings.Join(texts, " "), site{shell: shell, repeated: c.Repeated, holder: &holder})
}

// hasExactly is has for programs that have too many options for a shortening to mean one of these.
func (c *call) hasExactly(names string) bool {
	return slices.ContainsFunc(c.given, func(g given) bool { return slices.Contains(strings.Fields(names), g.name) })
}

func (c *call) mentionsExactly(text string) bool {
	return slices.ContainsFunc(c.Args, func(a effect.Arg) bool { return strings.EqualFold(a.Text, text) })
}

func (c *call) runsPOSIX(args ...effect.Arg) { c.runsScript(effect.POSIX, args...) }
