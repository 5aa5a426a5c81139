package rules

import (
	"maps"
	"slices"
	"strings"
	"sync"
)

// rule is one row of a table. Its lists are words with spaces between.
type rule struct {
	// under is the path of the parent command, in which a step may be "a|b". Each of names gets the rule.
	under, names string

	is   *outcome // with no subcommand; nil only reads
	with options  // raise it

	valued, switches string // other options, with and without a value
	joined           string // options whose value, if any, is in the same argument
	reads            string // options that turn the command into a reader
	preview          string // options that make it a dry run
	only             bool   // an option that is not listed is unknown

	// More than most operands have the outcome beyond.
	most   int
	beyond *outcome

	style   style
	global  bool // its options and style also hold after a subcommand
	open    bool // an operand need not be a subcommand
	local   bool // a URL among its arguments is only text
	shows   bool // it prints what the files that it names hold
	raw     bool // then reads the arguments itself
	lenient bool // no option that a computed argument could give does harm
	// wraps is the position, from 1, of the operand at which another command begins.
	wraps int
	then  func(*call)
}

// options maps lists of options to their outcomes.
type options map[string]*outcome

// style is how a program spells its options.
type style uint8

const (
	gnu     style = iota // -abc is three options, and --name may be shortened
	words                // -name and --name are the same
	windows              // /name:value or -name, in any case
	cmdlet               // -Name, which may be shortened, in any case
)

// node is a command or subcommand, ready for looking up.
type node struct {
	rule
	label   string
	known   map[string]option
	raisers []string // the known options that have an outcome, sorted
	subs    map[string]*node
}

type option struct {
	outcome                        *outcome
	valued, joined, reads, preview bool
}

// knowledge is the tables, as trees.
type knowledge struct{ programs, cmdBuiltins, cmdlets *node }

var known = sync.OnceValue(func() knowledge {
	return knowledge{
		programs: build(gnu, fileRules, textRules, systemRules, networkRules, wrapperRules, packageRules,
			gitRules, containerRules, kubernetesRules, cloudRules, dataRules, windowsRules),
		cmdBuiltins: build(windows, cmdRules),
		cmdlets:     build(cmdlet, cmdletRules, moduleRules),
	}
})

func build(defaultStyle style, tables ...[]rule) *node {
	root := &node{rule: rule{style: defaultStyle, global: true}}
	for _, r := range slices.Concat(tables...) {
		parents := []*node{root}
		for step := range strings.FieldsSeq(r.under) {
			var next []*node
			for name := range strings.SplitSeq(step, "|") {
				for _, parent := range parents {
					next = append(next, parent.child(name))
				}
			}
			parents = next
		}
		for _, parent := range parents {
			var first *node
			for name := range strings.FieldsSeq(r.names) {
				if n := parent.child(name); first == nil {
					first = n.define(parent, r)
				} else {
					n.rule, n.known, n.raisers = first.rule, first.known, first.raisers
				}
			}
		}
	}
	return root
}

// child makes a missing subcommand as a group, which has no effect of its own.
func (n *node) child(name string) *node {
	key := strings.ToLower(name)
	if n.subs[key] == nil {
		if n.subs == nil {
			n.subs = map[string]*node{}
		}
		n.subs[key] = (&node{label: strings.TrimSpace(n.label + " " + name)}).define(n, rule{})
	}
	return n.subs[key]
}

func (n *node) define(parent *node, r rule) *node {
	if n.names != "" {
		panic("rules: two rules for " + n.label)
	}
	n.rule, n.known, n.raisers = r, nil, nil
	if n.style = max(r.style, parent.style); parent.global && parent.label != "" {
		n.global, n.known = true, maps.Clone(parent.known)
	}
	mark := func(list string, change func(*option)) {
		for name := range strings.FieldsSeq(list) {
			if name = n.style.normal(name); n.known == nil {
				n.known = map[string]option{}
			}
			o := n.known[name]
			change(&o)
			n.known[name] = o
		}
	}
	mark(r.switches, func(o *option) { *o = option{} })
	mark(r.valued, func(o *option) { o.valued = true })
	mark(r.joined, func(o *option) { o.joined = true })
	mark(r.reads, func(o *option) { o.reads = true })
	mark(r.preview, func(o *option) { o.preview = true })
	for list, outcome := range r.with {
		mark(list, func(o *option) { o.outcome = outcome })
	}
	for name, o := range n.known {
		if o.outcome != nil {
			n.raisers = append(n.raisers, name)
		}
	}
	slices.Sort(n.raisers)
	return n
}

// normal returns the one spelling of an option's name.
func (s style) normal(name string) string {
	switch {
	case s == words && strings.HasPrefix(name, "--"):
		return name[1:]
	case s == windows:
		return "/" + strings.ToLower(strings.TrimLeft(name, "/-"))
	case s == cmdlet:
		return strings.ToLower(name)
	default:
		return name
	}
}

// set is a list of words, in lower case.
type set map[string]bool

func setOf(list string) set {
	s := set{}
	for word := range strings.FieldsSeq(strings.ToLower(list)) {
		s[word] = true
	}
	return s
}

// outcomesOf maps each word of each list to its outcome.
func outcomesOf(lists options) map[string]*outcome {
	byWord := map[string]*outcome{}
	for list, outcome := range lists {
		for word := range setOf(list) {
			byWord[word] = outcome
		}
	}
	return byWord
}

// fragments is a list of parts of words, in lower case.
type fragments []string

func fragmentsOf(list string) fragments { return strings.Fields(strings.ToLower(list)) }

func (f fragments) within(s string) bool {
	return slices.ContainsFunc(f, func(part string) bool { return strings.Contains(s, part) })
}

func (f fragments) begin(s string) bool {
	return slices.ContainsFunc(f, func(part string) bool { return strings.HasPrefix(s, part) })
}

func (f fragments) end(s string) bool {
	return slices.ContainsFunc(f, func(part string) bool { return strings.HasSuffix(s, part) })
}
