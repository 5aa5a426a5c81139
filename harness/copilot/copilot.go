// Package copilot turns a request in plain language into a shell command with a risk level.
//
// The model rates its own command, but its word can only raise the level that
// [risk.Classify] finds by reading it.
package copilot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
	"github.com/reins/reins/tools/shell"
)

// Copilot suggests and runs commands. Provider and Shell are required. If it is to
// run them, call Shell.Warm before the first request.
type Copilot struct {
	Provider provider.Provider
	Shell    *shell.Shell
	Sampling provider.Sampling

	// Policy and Approve are as in [tools.Options]: by default a low command runs, and the rest are refused.
	Policy  risk.Policy
	Approve tools.Approver
}

// Suggestion is a command for a request. Its text comes from the model, so escape it before showing it.
type Suggestion struct {
	Command     string `json:"command"`
	Explanation string `json:"explanation"`
	// Risk is the higher of the model's level and ours, and RiskReason is from whoever gave that.
	Risk         risk.Level    `json:"risk"`
	RiskReason   string        `json:"riskReason"`
	Alternatives []Alternative `json:"alternatives"`

	ModelRisk risk.Level     `json:"modelRisk"`
	Findings  []risk.Finding `json:"findings"`
	// Warnings are those of [harness.Result].
	Warnings []string `json:"-"`
}

// Alternative is another command for the same request, with our level for it.
type Alternative struct {
	Command  string         `json:"command"`
	Risk     risk.Level     `json:"risk"`
	Findings []risk.Finding `json:"findings"`
}

// answer is what the model writes.
type answer struct {
	Command      string   `json:"command"`
	Explanation  string   `json:"explanation"`
	Risk         string   `json:"risk" jsonschema:"enum=low,enum=medium,enum=high,enum=critical"`
	RiskReason   string   `json:"riskReason"`
	Alternatives []string `json:"alternatives"`
}

func (a *answer) Validate() error {
	if command := text.Trim(a.Command); command == "" || command[0] == '`' {
		return errors.New("command must be the command itself, with no backticks around it")
	}
	return nil
}

var instructions = map[risk.Shell]string{
	risk.PowerShell: "PowerShell command. Prefer cmdlets to other programs, and use the Az module for Azure",
	risk.POSIX:      "bash command. Prefer standard utilities, and use az for Azure",
}

const prompt = `Turn the user's request into one %s. The machine runs %s.
Keep to one line, joining steps with pipes or semicolons, and leave out options that are not needed.
risk is "low" if the command only reads, "medium" if it creates or changes something, "high" if it deletes, stops or changes permissions, and "critical" if it destroys many things at once.
explanation and riskReason are one sentence each. alternatives has up to two other commands, or none.`

// Suggest asks the model for a command, and rates it. It runs nothing.
func (c *Copilot) Suggest(ctx context.Context, request string) (*Suggestion, error) {
	if c.Shell == nil {
		return nil, errNoShell
	}
	if request = text.Trim(request); request == "" {
		return nil, errors.New("copilot: the request is empty")
	}
	agent := &harness.Agent{Provider: c.Provider, Sampling: c.Sampling, System: fmt.Sprintf(prompt, instructions[c.Shell.Language()], runtime.GOOS)}
	said, result, err := harness.Ask[answer](ctx, agent, memory.New(), provider.User(request))
	if err != nil {
		return nil, err
	}
	s := &Suggestion{Command: text.Trim(said.Command), Explanation: said.Explanation, RiskReason: said.RiskReason, Warnings: result.Warnings}
	if err := s.ModelRisk.UnmarshalText([]byte(said.Risk)); err != nil {
		return nil, err
	}
	ours := c.Shell.Assess(s.Command)
	if s.Risk, s.Findings = max(s.ModelRisk, ours.Level), ours.Findings; ours.Level > s.ModelRisk {
		s.RiskReason = ours.Findings[0].Reason
	}
	for _, command := range said.Alternatives {
		if command = text.Trim(command); command != "" && command != s.Command {
			rated := c.Shell.Assess(command)
			s.Alternatives = append(s.Alternatives, Alternative{command, rated.Level, rated.Findings})
		}
	}
	return s, nil
}

var errNoShell = errors.New("copilot: the Copilot has no Shell")

// Execute rates s.Command again, at no less than s.Risk, and takes it through the
// gate. The result's Status says whether it ran; the error is as for [tools.Registry.Dispatch].
func (c *Copilot) Execute(ctx context.Context, s *Suggestion) (tools.Result, error) {
	switch {
	case c.Shell == nil:
		return tools.Result{}, errNoShell
	case s == nil:
		return tools.Result{}, errors.New("copilot: there is no suggestion")
	}
	tool := tools.Rate(c.Shell.Tool(), func(json.RawMessage) risk.Assessment {
		level := cmp.Or(s.Risk, risk.Low)
		if level == risk.Low || level == c.Shell.Assess(s.Command).Level {
			return risk.Assessment{Level: level}
		}
		return risk.Assessment{Level: level, Findings: []risk.Finding{{Rule: "model", Level: level, Reason: strings.TrimSpace("The model says: " + text.Line(s.RiskReason, 300))}}}
	})
	registry, err := tools.NewRegistry(tool)
	if err != nil {
		return tools.Result{}, err
	}
	arguments, _ := json.Marshal(map[string]string{"command": s.Command})
	results, err := registry.Dispatch(ctx, []provider.ToolCall{{ID: "call", Name: shell.ToolName, Arguments: string(arguments)}}, &tools.Options{Policy: c.Policy, Approve: c.Approve})
	return results[0], err
}
