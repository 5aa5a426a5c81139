// Command tasks does a task with langchaingo's OpenAI functions agent.
package main

import (
	"context"

	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms/openai"
	"github.com/tmc/langchaingo/tools"

	"github.com/reins/reins/internal/bench/clients/untyped"
	"github.com/reins/reins/internal/bench/workload"
	"github.com/reins/reins/internal/bench/workload/tasks"
)

func main() { tasks.Main(solve) }

func solve(ctx context.Context, s tasks.Setup) (string, error) {
	model, err := openai.New(openai.WithBaseURL(s.BaseURL), openai.WithToken(workload.APIKey), openai.WithModel(s.Model))
	if err != nil {
		return "", err
	}
	var list []tools.Tool
	for _, t := range untyped.Tools(s.Kit) {
		list = append(list, tool{t})
	}
	agent := agents.NewOpenAIFunctionsAgent(model, list, agents.NewOpenAIOption().WithSystemMessage(tasks.System))
	return chains.Run(ctx, agents.NewExecutor(agent), s.Task.Prompt)
}

type tool struct{ inner untyped.Tool }

func (t tool) Name() string { return t.inner.Name }

// Description has the schema, since the agent declares one string argument for every tool.
func (t tool) Description() string {
	return t.inner.Description + " The input is JSON that fits this schema: " + string(t.inner.Schema)
}

func (t tool) Call(ctx context.Context, input string) (string, error) {
	return t.inner.Call(ctx, input)
}
