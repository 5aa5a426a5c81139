// Package harness is the loop between a model and the world. An [Agent] sends a
// transcript to a provider, takes the model's calls through the gate of package
// tools, records what happens, and goes on until the model answers.
//
// [Agent.Run] returns the answer, [Agent.Stream] yields events on the way, and
// [Ask] returns a checked Go value. All three are the same loop.
package harness

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// ErrNeedsApproval means that the run is suspended until a person decides. Answer
// each call in [Result].Pending with [memory.Transcript.Decide], then run again
// with no input.
var ErrNeedsApproval = tools.ErrNeedsApproval

// Agent is a model with its instructions, tools and rules. Only Provider is
// required. An Agent holds no conversation: as long as its fields are left
// alone, it serves any number of transcripts at once.
type Agent struct {
	Provider provider.Provider
	System   string // the system prompt
	Tools    *tools.Registry

	// Policy says which calls run, which need a person, and which are refused.
	Policy risk.Policy
	// Approve asks that person. If it is nil, the run suspends with [ErrNeedsApproval].
	Approve tools.Approver

	Limits Limits
	Window Window

	// ToolChoice, if it forces a call, binds only the first reply to an input.
	ToolChoice provider.ToolChoice
	Sampling   provider.Sampling
	// MaxOutputTokens limits each reply. Zero leaves it to the provider, or
	// to a quarter of a window that is known to be at most 16,384 tokens.
	MaxOutputTokens int

	// Logger receives each step at debug level and each failed call or dropped
	// setting as a warning, with the error but not the conversation. Nil is silent.
	Logger *slog.Logger
	// Observer, if set, is told of each run, request and call. Name is what it calls the agent.
	Observer Observer
	Name     string
}

// Result is the outcome of one run. It is never nil, also beside an error.
type Result struct {
	Text    string           // the model's answer; empty beside an error
	Usage   provider.Usage   // summed over this run's requests
	Steps   int              // how many requests this run made
	Pending []memory.Pending // the calls that wait, beside ErrNeedsApproval
	Dropped int              // how many messages this run moved out of the model's window

	// Warnings name each setting that the model did not take, and each summary that failed.
	Warnings []string
}

// Run adds input to the transcript and goes on until the model answers.
//
// The next step is always read from the transcript, so Run with no input resumes
// after an approval, an error or a cancel; on a finished transcript it returns
// the last answer again. The same input again after a failed run resumes too,
// and is not added twice.
//
// New input while approvals are pending returns [ErrNeedsApproval] and adds
// nothing. New input straight after a decision waits for the decided calls to
// run. After a cancel, it drops the calls that had not run.
func (a *Agent) Run(ctx context.Context, t *memory.Transcript, input ...provider.Message) (*Result, error) {
	return (&run{agent: a}).do(ctx, t, input)
}

var errNoProvider = errors.New("harness: the Agent has no Provider")

// validateWithProvider is for all but [Agent.Answer], which asks no model.
func (a *Agent) validateWithProvider() error {
	if err := a.validate(); err != nil || a.Provider != nil {
		return err
	}
	return errNoProvider
}

func (a *Agent) validate() error {
	if a == nil {
		return errNoProvider
	}
	if l := a.Limits; min(l.Steps, l.Tokens, l.Repeats, l.Attempts, a.MaxOutputTokens, a.Window.Tokens) < 0 {
		return errors.New("harness: a limit is negative")
	}
	listed, choice := a.Tools.List(), a.ToolChoice
	if choice.Mode == provider.ToolsRequired && len(listed) == 0 {
		return errors.New("harness: ToolChoice requires a call, but the Agent has no Tools")
	}
	if choice.Name != "" && choice.Mode != provider.ToolsRequired {
		return errors.New("harness: ToolChoice names a tool but does not require it; use provider.Force")
	}
	if choice.Name != "" && !slices.ContainsFunc(listed, func(t provider.Tool) bool { return t.Name == choice.Name }) {
		return fmt.Errorf("harness: ToolChoice names %q, which is not in Tools", choice.Name)
	}
	return (&tools.Options{Policy: a.Policy, Limits: a.Limits.Tools}).Validate()
}
