package risk

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/risk/internal/effect"
	"github.com/reins/reins/risk/internal/rules"
)

// MaxCommand is the longest command that is read, in bytes. A longer one is High.
const MaxCommand = 256 << 10

// Classify rates a command by reading it. It runs nothing and looks at no file,
// so the same text always has the same rating.
//
// Low is an allowlist: every part must be a known reader with harmless
// arguments. A program that is not known is Medium, and text that cannot be read
// is High. The findings come worst first, and a Low command has none. An invalid
// shell gives the zero Level, which never runs.
//
// This is a gate and not a sandbox. It trusts the machine: that ls is ls, and that
// no setting, such as a repository's hooks, makes a reader do more than read.
func Classify(shell Shell, command string) Assessment {
	return (*Classifier)(nil).Classify(shell, command)
}

// Rule gives a level to a program of your own, or raises that of a known one.
type Rule struct {
	// Command is the program's name, as it is typed, and any subcommands: "acmectl status".
	// Of the rules that match, the one with most words counts.
	Command string
	// Option, if set, limits the rule to calls that have it, such as "--force". It can only raise their level.
	Option string
	Level  Level
	// Reason is the sentence of the finding.
	Reason string
}

// Classifier is [Classify] with more rules. It is safe for concurrent use, and nil has none.
type Classifier struct{ own []rules.Own }

// NewClassifier checks the rules and returns their classifier.
func NewClassifier(own ...Rule) (*Classifier, error) {
	c := new(Classifier)
	for _, r := range own {
		words := strings.Fields(text.Trim(r.Command))
		switch {
		case len(words) == 0:
			return nil, errors.New("risk: a rule has no Command")
		case !r.Level.Valid():
			return nil, fmt.Errorf("risk: the rule for %q has the level %v, not Low, Medium, High or Critical", r.Command, r.Level)
		}
		reason := cmp.Or(r.Reason, fmt.Sprintf("Your rule rates %s as %v.", strings.TrimSpace(strings.Join(words, " ")+" "+r.Option), r.Level))
		c.own = append(c.own, rules.Own{Words: words, Option: text.Trim(r.Option), Level: rules.Level(r.Level), Reason: reason})
	}
	return c, nil
}

// Classify rates a command as the function [Classify] does.
func (c *Classifier) Classify(shell Shell, command string) Assessment {
	unreadable := func(level Level, why string) Assessment {
		return Assessment{Level: level, Findings: []Finding{{"unreadable", level, Span{0, len(command)}, "The command cannot be read: " + why + "."}}}
	}
	switch {
	case shell != PowerShell && shell != POSIX:
		return unreadable(0, shell.String()+" is not a shell")
	case len(command) > MaxCommand:
		return unreadable(High, fmt.Sprintf("it is over %d KiB", MaxCommand>>10))
	case !utf8.ValidString(command) || strings.ContainsRune(command, 0):
		return unreadable(High, "it is not text")
	}
	var own []rules.Own
	if c != nil {
		own = c.own
	}
	a := Assessment{Level: Low}
	for _, f := range rules.Rate(effect.Shell(shell), command, own) {
		a.Level = max(a.Level, Level(f.Level))
		a.Findings = append(a.Findings, Finding{f.Rule, Level(f.Level), Span(f.Span), f.Reason})
	}
	slices.SortFunc(a.Findings, func(x, y Finding) int {
		return cmp.Or(cmp.Compare(y.Level, x.Level), cmp.Compare(x.Span.Start, y.Span.Start), cmp.Compare(x.Rule, y.Rule), cmp.Compare(x.Span.End, y.Span.End), cmp.Compare(x.Reason, y.Reason))
	})
	a.Findings = slices.CompactFunc(a.Findings, func(x, y Finding) bool { return x.Rule == y.Rule && x.Span == y.Span })
	return a
}
