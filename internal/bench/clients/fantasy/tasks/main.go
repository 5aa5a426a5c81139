// Command tasks does a task with fantasy's agent on its openaicompat provider.
package main

import (
	"context"
	"slices"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openaicompat"

	"github.com/reins/reins/internal/bench/workload"
	"github.com/reins/reins/internal/bench/workload/tasks"
)

func main() { tasks.Main(solve) }

func solve(ctx context.Context, s tasks.Setup) (string, error) {
	provider, err := openaicompat.New(openaicompat.WithBaseURL(s.BaseURL), openaicompat.WithAPIKey(workload.APIKey))
	if err != nil {
		return "", err
	}
	model, err := provider.LanguageModel(ctx, s.Model)
	if err != nil {
		return "", err
	}
	k := s.Kit
	tools := slices.Concat(offer(k.Weather), offer(k.Convert), offer(k.Read), offer(k.User), offer(k.Tickets), offer(k.Ticket), offer(k.Mail),
		offer(k.Hosts), offer(k.Host), offer(k.Restart), offer(k.Tag), offer(k.App), offer(k.Scale), offer(k.Alerts))
	agent := fantasy.NewAgent(model, fantasy.WithSystemPrompt(tasks.System), fantasy.WithTools(tools...))
	result, err := agent.Generate(ctx, fantasy.AgentCall{Prompt: s.Task.Prompt})
	if err != nil {
		return "", err
	}
	return result.Response.Content.Text(), nil
}

func offer[Args any](t tasks.Tool[Args]) []fantasy.AgentTool {
	return tasks.IfOffered(t, fantasy.NewAgentTool(t.Name, t.Description, func(ctx context.Context, args Args, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
		result, err := t.Call(ctx, args)
		return fantasy.NewTextResponse(result), err
	}))
}
