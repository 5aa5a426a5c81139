// Command langchaingo measures langchaingo's OpenAI functions agent. That agent declares
// one string argument for every tool, so it sends less than the other clients.
package main

import (
	"context"
	"encoding/json"

	"github.com/tmc/langchaingo/agents"
	"github.com/tmc/langchaingo/chains"
	"github.com/tmc/langchaingo/llms/openai"
	"github.com/tmc/langchaingo/tools"

	"github.com/reins/reins/internal/bench/workload"
)

func main() { workload.Main(build) }

type client struct{ executor *agents.Executor }

func build(s workload.Setup) (workload.Agent, error) {
	model, err := openai.New(openai.WithBaseURL(s.BaseURL), openai.WithToken(workload.APIKey), openai.WithModel(workload.Model), openai.WithHTTPClient(s.HTTP))
	if err != nil {
		return nil, err
	}
	var list []tools.Tool
	for _, name := range s.ToolNames {
		list = append(list, tool{name, s.Tool})
	}
	agent := agents.NewOpenAIFunctionsAgent(model, list, agents.NewOpenAIOption().WithSystemMessage(workload.System))
	return client{agents.NewExecutor(agent, agents.WithMaxIterations(workload.MaxSteps))}, nil
}

func (c client) Run(ctx context.Context) (string, error) {
	return chains.Run(ctx, c.executor, workload.Prompt)
}

func (c client) Stream(ctx context.Context, onDelta func(string)) (string, error) {
	return chains.Run(ctx, c.executor, workload.Prompt, chains.WithStreamingFunc(func(_ context.Context, chunk []byte) error {
		onDelta(string(chunk))
		return nil
	}))
}

type tool struct {
	name string
	call func(context.Context, workload.Args) (string, error)
}

func (t tool) Name() string      { return t.name }
func (tool) Description() string { return workload.Description }

func (t tool) Call(ctx context.Context, input string) (string, error) {
	var args workload.Args
	if err := json.Unmarshal([]byte(input), &args); err != nil {
		return "", err
	}
	return t.call(ctx, args)
}
