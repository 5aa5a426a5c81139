// Command eino measures eino's ReAct agent on the OpenAI model of eino-ext.
package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/reins/reins/internal/bench/workload"
)

func main() { workload.Main(build) }

type client struct{ agent *react.Agent }

func build(s workload.Setup) (workload.Agent, error) {
	ctx := context.Background()
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{BaseURL: s.BaseURL, APIKey: workload.APIKey, Model: workload.Model, HTTPClient: s.HTTP})
	if err != nil {
		return nil, err
	}
	// The model and the tools count as a step each.
	config := &react.AgentConfig{ToolCallingModel: model, MaxStep: 2 * workload.MaxSteps}
	for _, name := range s.ToolNames {
		tool, err := utils.InferTool(name, workload.Description, s.Tool)
		if err != nil {
			return nil, err
		}
		config.ToolsConfig.Tools = append(config.ToolsConfig.Tools, tool)
	}
	agent, err := react.NewAgent(ctx, config)
	return client{agent}, err
}

func input() []*schema.Message {
	return []*schema.Message{schema.SystemMessage(workload.System), schema.UserMessage(workload.Prompt)}
}

func (c client) Run(ctx context.Context) (string, error) {
	message, err := c.agent.Generate(ctx, input())
	if err != nil {
		return "", err
	}
	return message.Content, nil
}

func (c client) Stream(ctx context.Context, onDelta func(string)) (string, error) {
	stream, err := c.agent.Stream(ctx, input())
	if err != nil {
		return "", err
	}
	defer stream.Close()
	var answer strings.Builder
	for {
		message, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return answer.String(), nil
		}
		if err != nil {
			return "", err
		}
		onDelta(message.Content)
		answer.WriteString(message.Content)
	}
}
