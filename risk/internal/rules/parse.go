package rules

import (
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

// parse sorts the arguments into subcommands, options and operands. It reports
// false if that has settled the rating.
func (c *call) parse() bool {
	ended := false // by --
	for args := c.Args; len(args) > 0; {
		a, n := args[0], c.node
		switch args = args[1:]; {
		case n.style == cmdlet:
			c.parameter(a, args)
		case a.Text == "--" && !ended:
			ended = true
		case !ended && c.isOption(a.Text):
			if n.global && len(c.given)+len(c.operands)+len(args) == 0 && a.Text == "--help" && n.style < windows {
				return false
			}
			args = c.option(a, args)
		case n.subs != nil && len(c.operands) == 0 && (!n.open || n.subs[strings.ToLower(a.Text)] != nil):
			if !c.descend(a, args) {
				return false
			}
		default:
			c.doubtful = c.doubtful || a.Steerable && !ended && n.wraps != len(c.operands)+1
			if c.operands = append(c.operands, a); len(c.operands) == n.wraps {
				c.operands = append(c.operands, args...)
				return true
			}
		}
	}
	return true
}

func (c *call) descend(a effect.Arg, rest []effect.Arg) bool {
	n := c.node
	sub := n.subs[strings.ToLower(a.Text)]
	// An unknown option may have taken this word as its value, and then the next is the subcommand.
	if last := len(c.given) - 1; last >= 0 && !c.given[last].known && c.given[last].value.Text == "" || sub == nil || c.doubtful {
		c.doesBy(unknown, a.Text)
		if sub == nil && last >= 0 && len(rest) > 0 && n.subs[strings.ToLower(rest[0].Text)] != nil {
			return true
		}
	}
	if sub == nil || !n.global {
		if c.rateOptions(); n.then != nil {
			n.then(c)
		}
		c.given = nil
	}
	if sub == nil {
		c.guess(append([]effect.Arg{a}, rest[:min(len(rest), 3)]...))
		return false
	}
	c.node, c.label = sub, sub.label
	for i, g := range c.given {
		if o, ok := sub.known[g.name]; ok {
			c.given[i].option, c.given[i].known = o, true
		}
	}
	return true
}

func (c *call) isOption(text string) bool {
	if len(text) < 2 {
		return false
	}
	if text[0] != '/' {
		return text[0] == '-'
	}
	_, listed := c.node.known[strings.ToLower(text)]
	return c.node.style == windows || listed && c.at.shell != effect.POSIX
}

// option records the options in a, and returns what is left of rest.
func (c *call) option(a effect.Arg, rest []effect.Arg) []effect.Arg {
	n := c.node
	c.doubtful = c.doubtful || a.Steerable
	switch text := a.Text; {
	case n.style == windows || text[0] == '/':
		for text != "" { // /s/q is two
			end := strings.IndexAny(text[1:], "/:=") + 1
			if end == 0 {
				return c.record(windows.normal(text), a, "", false, rest)
			}
			if text[end] != '/' {
				return c.record(windows.normal(text[:end]), a, text[end+1:], true, rest)
			}
			c.record(windows.normal(text[:end]), a, "", true, nil)
			text = text[end:]
		}
	case n.style == words || text[1] == '-':
		name, value, joined := strings.Cut(text, "=")
		return c.record(n.style.normal(name), a, value, joined, rest)
	default:
		for i := 1; i < len(text); i++ {
			name := "-" + text[i:i+1]
			if last := i == len(text)-1; last || n.known[name].valued || n.known[name].joined || text[i+1] == '=' {
				return c.record(name, a, strings.TrimPrefix(text[i+1:], "="), !last, rest)
			}
			c.record(name, a, "", true, nil)
		}
	}
	return rest
}

func (c *call) record(name string, a effect.Arg, value string, joined bool, rest []effect.Arg) []effect.Arg {
	g := given{name: name, value: a, sure: true}
	g.option, g.known = c.node.known[name]
	if last := len(c.given) - 1; last >= 0 {
		before := c.given[last]
		adjacent := len(c.operands) == 0 || c.operands[len(c.operands)-1].Start <= before.value.Start
		g.sure = before.known || before.value.Text != "" || !adjacent
	}
	if g.value.Text = value; g.valued && !joined && len(rest) > 0 {
		g.value, rest = rest[0], rest[1:]
		c.doubtful = c.doubtful || g.value.Steerable && g.value.Splits
	}
	c.given = append(c.given, g)
	return rest
}

// parameter records one argument of a cmdlet. Nothing is known of which parameters
// take a value, so what follows one counts both as its value and as an operand.
func (c *call) parameter(a effect.Arg, rest []effect.Arg) {
	if !a.Parameter {
		c.operands = append(c.operands, a)
		c.doubtful = c.doubtful || a.Splits && strings.HasPrefix(a.Text, "@") && !strings.HasPrefix(a.Text, "@(")
		return
	}
	g := given{name: strings.ToLower(a.Text), sure: true}
	if len(g.name) > len("-w") && effect.Shortens(g.name, "-whatif") || g.name == "-wi" {
		g.name = "-whatif"
	}
	if g.option, g.known = c.node.known[g.name]; len(rest) > 0 && !rest[0].Parameter && (rest[0].Joined || !g.preview) {
		g.value = rest[0]
	}
	c.given = append(c.given, g)
}
