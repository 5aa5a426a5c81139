// Command tasks does a task with this library's default settings.
package main

import (
	"context"
	"slices"

	"github.com/reins/reins/foundrylocal"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/bench/workload/tasks"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

func main() { tasks.Main(solve) }

func solve(ctx context.Context, s tasks.Setup) (string, error) {
	model, err := open(ctx, s)
	if err != nil {
		return "", err
	}
	k := s.Kit
	registry, err := tools.NewRegistry(slices.Concat(offer(k.Weather), offer(k.Convert), offer(k.Read), offer(k.User), offer(k.Tickets), offer(k.Ticket), offer(k.Mail),
		offer(k.Hosts), offer(k.Host), offer(k.Restart), offer(k.Tag), offer(k.App), offer(k.Scale), offer(k.Alerts))...)
	if err != nil {
		return "", err
	}
	// No other library asks before a change.
	agent := &harness.Agent{Provider: model, System: tasks.System, Tools: registry, Policy: risk.Policy{Run: risk.Medium}}
	if s.Task.Typed {
		answer, _, err := harness.Ask[tasks.Answer](ctx, agent, memory.New(), provider.User(s.Task.Prompt))
		return answer.String(), err
	}
	result, err := agent.Run(ctx, memory.New(), provider.User(s.Task.Prompt))
	return result.Text, err
}

func open(ctx context.Context, s tasks.Setup) (provider.Provider, error) {
	if s.Foundry {
		return foundrylocal.Open(ctx, s.Model, &foundrylocal.Options{URL: s.BaseURL})
	}
	return openai.NewChat(openai.Config{BaseURL: s.BaseURL, Model: s.Model})
}

func offer[Args any](t tasks.Tool[Args]) []tools.Tool {
	level := risk.Low
	if t.Changes {
		level = risk.Medium
	}
	return tasks.IfOffered(t, tools.Func(t.Name, t.Description, level, t.Call))
}
