// Command fantasy measures fantasy's agent on its openaicompat provider.
package main

import (
	"context"

	"charm.land/fantasy"
	"charm.land/fantasy/providers/openaicompat"

	"github.com/reins/reins/internal/bench/workload"
)

func main() { workload.Main(build) }

type client struct{ agent fantasy.Agent }

func build(s workload.Setup) (workload.Agent, error) {
	provider, err := openaicompat.New(openaicompat.WithBaseURL(s.BaseURL), openaicompat.WithAPIKey(workload.APIKey), openaicompat.WithHTTPClient(s.HTTP))
	if err != nil {
		return nil, err
	}
	model, err := provider.LanguageModel(context.Background(), workload.Model)
	if err != nil {
		return nil, err
	}
	var tools []fantasy.AgentTool
	for _, name := range s.ToolNames {
		tools = append(tools, fantasy.NewAgentTool(name, workload.Description,
			func(ctx context.Context, args workload.Args, _ fantasy.ToolCall) (fantasy.ToolResponse, error) {
				result, err := s.Tool(ctx, args)
				return fantasy.NewTextResponse(result), err
			}))
	}
	return client{fantasy.NewAgent(model, fantasy.WithSystemPrompt(workload.System), fantasy.WithTools(tools...))}, nil
}

func (c client) Run(ctx context.Context) (string, error) {
	return answer(c.agent.Generate(ctx, fantasy.AgentCall{Prompt: workload.Prompt}))
}

func (c client) Stream(ctx context.Context, onDelta func(string)) (string, error) {
	return answer(c.agent.Stream(ctx, fantasy.AgentStreamCall{Prompt: workload.Prompt, OnTextDelta: func(_, text string) error {
		onDelta(text)
		return nil
	}}))
}

func answer(result *fantasy.AgentResult, err error) (string, error) {
	if err != nil {
		return "", err
	}
	return result.Response.Content.Text(), nil
}
