package rules

import (
	"slices"
	"strings"

	"github.com/reins/reins/risk/internal/effect"
)

// Own is a user's rule. It matches a call that begins with Words and, unless Option is empty, has that option.
type Own struct {
	Words  []string
	Option string
	Level  Level
	Reason string
}

// rateOwn applies the longest rule that matches, and every rule for an option. It reports whether there was a longest.
func (c *call) rateOwn() bool {
	var longest *Own
	careful := false
	for i := range c.rater.own {
		own := &c.rater.own[i]
		careful = careful || c.same(own.Words[0], c.Name) && (own.Option != "" || len(own.Words) > 1) && own.Level > Low
		switch {
		case !c.same(own.Words[0], c.Name) || !c.beginsWith(own):
		case own.Option == "":
			if longest == nil || len(own.Words) > len(longest.Words) || len(own.Words) == len(longest.Words) && own.Level > longest.Level {
				longest = own
			}
		case slices.ContainsFunc(c.Args, func(a effect.Arg) bool { return c.spells(a.Text, own.Option) }):
			c.obey(own)
		}
	}
	if longest == nil {
		return false
	}
	if c.obey(longest); careful && slices.ContainsFunc(c.Args, func(a effect.Arg) bool { return a.Steerable }) {
		c.does(steered)
	}
	return true
}

func (c *call) same(a, b string) bool {
	if c.at.shell == effect.POSIX {
		return a == b
	}
	return strings.EqualFold(a, strings.TrimSuffix(strings.ToLower(b), ".exe")) || strings.EqualFold(a, b)
}

// beginsWith wants the words of a low rule first. Those of any other may follow options.
func (c *call) beginsWith(own *Own) bool {
	wanted := own.Words[1:]
	for _, a := range c.Args {
		if len(wanted) > 0 && c.same(wanted[0], a.Text) {
			wanted = wanted[1:]
		} else if own.Level == Low {
			break
		}
	}
	return len(wanted) == 0
}

// spells errs towards a match, since an option only raises: it takes values, shortenings and clusters.
func (c *call) spells(arg, option string) bool {
	name, _, _ := strings.Cut(strings.ReplaceAll(arg, ":", "="), "=")
	if c.at.shell != effect.POSIX {
		name, option = strings.ToLower(name), strings.ToLower(option)
	}
	if len(option) == 2 && option[0] == '-' {
		return len(name) > 1 && name[0] == '-' && name[1] != '-' && strings.Contains(name, option[1:])
	}
	return strings.Trim(name, "-/") != "" && strings.HasPrefix(option, name)
}

func (c *call) obey(own *Own) {
	if own.Level > Low {
		c.rater.findings = append(c.rater.findings, Finding{"own", own.Level, c.at.span(c.Span), own.Reason})
	}
}
