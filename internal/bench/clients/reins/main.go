// Command reins measures this library with its default settings.
package main

import (
	"context"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/bench/workload"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

func main() { workload.Main(build) }

type client struct{ agent *harness.Agent }

func build(s workload.Setup) (workload.Agent, error) {
	model, err := openai.NewChat(openai.Config{BaseURL: s.BaseURL, APIKey: workload.APIKey, Model: workload.Model, HTTPClient: s.HTTP})
	if err != nil {
		return nil, err
	}
	var list []tools.Tool
	for _, name := range s.ToolNames {
		list = append(list, tools.Func(name, workload.Description, risk.Low, s.Tool))
	}
	registry, err := tools.NewRegistry(list...)
	return client{&harness.Agent{Provider: model, System: workload.System, Tools: registry}}, err
}

func (c client) Run(ctx context.Context) (string, error) {
	result, err := c.agent.Run(ctx, memory.New(), provider.User(workload.Prompt))
	return result.Text, err
}

func (c client) Stream(ctx context.Context, onDelta func(string)) (answer string, _ error) {
	for event, err := range c.agent.Stream(ctx, memory.New(), provider.User(workload.Prompt)) {
		if err != nil {
			return "", err
		}
		switch event := event.(type) {
		case harness.TextDelta:
			onDelta(event.Text)
		case harness.Done:
			answer = event.Result.Text
		}
	}
	return answer, nil
}
