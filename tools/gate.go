package tools

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
)

// ruling is what the gate says of one call.
type ruling struct {
	Request
	tool *Tool
	act  action

	// A call that must not run has a status and its cause. Any other runs, at
	// once or when a person agrees.
	status Status
	cause  error
	ask    bool

	decision *Decision // a person's, if there is one
	resumes  bool      // it is an agent that has started before
}

// rule takes a call through the allowlist, schema, rating, journal and policy.
func (b *batch) rule(ctx context.Context, call provider.ToolCall) (ruling, error) {
	r := b.registry.check(call)
	var past History
	if b.Journal != nil {
		var err error
		if past, err = b.Journal.Recall(ctx, r.Request); err != nil {
			return r, err
		}
	}
	level := r.Assessment.Level
	r.resumes = past.Started != 0 && r.tool != nil && r.tool.isAgent
	switch verdict := b.Policy.Decide(level); {
	case past.Started != 0 && !r.resumes && (past.Started != risk.Low || level > risk.Low):
		r.status, r.cause = Unknown, errors.New("the call was interrupted")
	case r.status != "": // check has ruled
	case verdict == risk.Refuse:
		r.status, r.cause = Refused, fmt.Errorf("the policy does not allow a call of %v risk%s", level, reasons(r.Assessment))
	case r.resumes:
	case past.Decision != nil:
		r.obey(*past.Decision)
	case past.Repeats:
		r.ask = true
		r.Assessment.Findings = append(r.Assessment.Findings, risk.Finding{
			Rule: "unknown-outcome", Level: level,
			Reason: "The same call was interrupted before, and may already have taken effect.",
		})
	case verdict == risk.Ask:
		r.ask = true
	}
	if r.ask && b.Approve == nil && b.Journal == nil {
		r.ask, r.status, r.cause = false, Refused, fmt.Errorf("a call of %v risk needs approval, and nobody can be asked", level)
	}
	return r, nil
}

func (r *ruling) sequential() bool { return r.tool != nil && (r.tool.Sequential || r.tool.isAgent) }

func (r *ruling) obey(d Decision) {
	r.ask, r.decision = false, &d
	if d.Allow {
		return
	}
	r.status, r.cause = Refused, errors.New("the user denied this call")
	if d.Reason != "" {
		r.cause = fmt.Errorf("%w: %s", r.cause, d.Reason)
	}
}

func reasons(a risk.Assessment) string {
	for _, finding := range a.Findings {
		if finding.Level == a.Level && finding.Reason != "" {
			return " (" + finding.Reason + ")"
		}
	}
	return ""
}

// check finds the tool, checks the arguments and rates the call.
func (reg *Registry) check(call provider.ToolCall) (r ruling) {
	r.Call = call
	defer func() { // decoding and rating run the user's code
		if value := recover(); value != nil {
			r.status, r.cause = Failed, &panicError{fmt.Sprint(value), debug.Stack()}
		}
	}()
	if r.tool, r.cause = reg.find(call.Name); r.cause != nil {
		r.status = Invalid
	} else if err := r.bind(); err != nil {
		r.status, r.cause = Invalid, fmt.Errorf("invalid arguments for %s: %w", call.Name, err)
	}
	return r
}

func (r *ruling) bind() error {
	written := text.Trim(r.Call.Arguments)
	if written == "" || written == "null" || written == `""` {
		written = "{}"
	}
	checked, err := r.tool.schema.Check(written)
	if err != nil {
		return err
	}
	if r.act, err = r.tool.bind(checked); err != nil {
		return err
	}
	r.Call.Arguments = string(checked)
	r.Assessment, err = r.tool.assess(checked)
	return err
}
