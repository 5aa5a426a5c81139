// Package rules rates what a script would do. Its knowledge is in tables, a file
// for each family of programs, which serve every shell.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/risk/internal/effect"
)

// Finding is something above Low.
type Finding struct {
	Rule   string
	Level  Level
	Span   effect.Span
	Reason string
}

// maxWrapping is how many commands may stand one inside another, as in sudo sh -c.
const maxWrapping = 16

type rater struct {
	knowledge
	own      []Own
	findings []Finding
	depth    int
	filter   effect.Span // see isFilterTerm

	// Some harm takes two commands.
	secretNamed, downloads bool
	blindPrints, localRuns []Finding
	// An inner shell may inherit a variable that an outer one sets.
	sets       set
	innerReads map[string]Finding
}

// site is where an effect stands.
type site struct {
	shell    effect.Shell
	repeated bool
	// holder is the argument that holds the script, if it is not the outermost.
	holder *effect.Span
}

func (s site) span(inner effect.Span) effect.Span {
	if s.holder != nil {
		return *s.holder
	}
	return inner
}

// Rate returns the findings of a script.
func Rate(shell effect.Shell, source string, own []Own) []Finding {
	r := rater{knowledge: known(), own: own}
	r.script(source, site{shell: shell})
	if r.secretNamed {
		r.findings = append(r.findings, r.blindPrints...)
	}
	if r.downloads {
		r.findings = append(r.findings, r.localRuns...)
	}
	for name, f := range r.innerReads {
		if r.sets[name] {
			r.findings = append(r.findings, f)
		}
	}
	return r.findings
}

func finding(o *outcome, subject string, span effect.Span) Finding {
	return Finding{o.rule, o.level, span, text.Visible(text.Excerpt(subject, 80)) + " " + o.says + "."}
}

func (r *rater) report(o *outcome, subject string, span effect.Span) {
	if o != nil {
		r.findings, r.downloads = append(r.findings, finding(o, subject, span)), r.downloads || o == connects
	}
}

func (r *rater) unreadable(why string, span effect.Span) {
	r.findings = append(r.findings, Finding{"unreadable", High, span, fmt.Sprintf("The command cannot be read, so it could do anything: %s.", text.Visible(text.Excerpt(why, 200)))})
}

func (r *rater) script(source string, at site) {
	for _, e := range effect.Read(at.shell, source) {
		e.Repeated = e.Repeated || at.repeated
		r.effect(e, at)
	}
}

func (r *rater) effect(e effect.Effect, at site) {
	span := at.span(e.Span)
	for _, a := range e.Args {
		r.secretNamed = r.secretNamed || namesSecret(a)
		if e.Kind == effect.Set && strings.HasPrefix(a.Text, "/dev/tcp") {
			r.report(connects, a.Text, span)
		}
		if at.shell == effect.PowerShell && namesEnvironment(a) && !strings.EqualFold(e.Name, "Test-Path") {
			r.report(reveals, a.Text, span)
		}
	}
	switch e.Kind {
	case effect.Run:
		if len(e.Args) > 0 && changesFolder[strings.ToLower(e.Name)] && namesSecret(e.Args[len(e.Args)-1]) {
			r.report(reveals, "Working in a folder of secrets, any later command", span)
		}
		if !r.isFilterTerm(e, at) {
			r.run(e, at)
		}
	case effect.Write, effect.Truncate, effect.Append:
		r.report(writingTo(e.Name, e.Kind), "The redirection to "+e.Name, span)
	case effect.Input:
		if strings.HasPrefix(e.Name, "/dev/tcp/") || strings.HasPrefix(e.Name, "/dev/udp/") {
			r.report(connects, e.Name, span)
		}
		if strings.HasPrefix(strings.ToLower(e.Name), "function:") {
			r.report(runsCode, e.Name, span)
		}
		r.prints("Reading "+e.Name, effect.Arg{Text: e.Name, Computed: e.Computed, Glob: e.Computed}, span)
	case effect.Getenv:
		if isSecretVariable(e.Name) {
			r.report(reveals, "Reading the variable "+e.Name, span)
		} else if at.holder != nil {
			r.innerReads = with(r.innerReads, e.Name, finding(steered, "With $"+e.Name+", the inner script", span))
		}
	case effect.Set, effect.Setenv:
		r.sets = with(r.sets, e.Name, true)
		r.report(setting(e), "Setting "+e.Name, span)
	case effect.Method:
		r.method(e, span)
	case effect.Construct:
		if o := constructing(e.Name, e.Computed); o != nil {
			r.report(o, "Making a ["+e.Name+"]", span)
		}
	case effect.Property:
		if isSecretProperty(e.Name) {
			r.report(reveals, "The property "+e.Name, span)
		} else if strings.HasSuffix(strings.ToLower(e.Name), "scriptblock") { // whatever takes a block would run it
			r.report(runsCode, "The property "+e.Name, span)
		}
	case effect.Mutate:
		r.report(mutating(e.Name), "Setting "+e.Name, span)
	case effect.Define:
		r.report(changes, "Defining the function "+e.Name, span)
	default:
		r.unreadable(e.Name, span)
	}
}

var changesFolder = setOf("cd chdir pushd sl Set-Location Push-Location")

// with adds to a map that may be nil.
func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}

// prints rates the printing of a file, whose name may be known only when the script runs.
func (r *rater) prints(subject string, file effect.Arg, span effect.Span) {
	if namesSecret(file) {
		r.report(reveals, subject, span)
	} else if (file.Computed || file.Glob) && len(r.blindPrints) == 0 {
		r.blindPrints = append(r.blindPrints, finding(reveals, subject, span))
	}
}

func (r *rater) run(e effect.Effect, at site) {
	c := &call{Effect: e, rater: r, at: at, label: e.Name, manyNamed: slices.ContainsFunc(e.Args, namesMany)}
	if r.depth++; r.depth > maxWrapping {
		r.unreadable(fmt.Sprintf("it has over %d commands one inside another", maxWrapping), at.span(e.Span))
	} else if e.Computed {
		c.does(runsCode)
	} else {
		c.resolve()
	}
	r.depth--
}
