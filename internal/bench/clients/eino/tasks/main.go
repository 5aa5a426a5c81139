// Command tasks does a task with eino's ReAct agent on the OpenAI model of eino-ext.
package main

import (
	"context"
	"log"
	"slices"

	"github.com/cloudwego/eino-ext/components/model/openai"
	"github.com/cloudwego/eino/components/tool"
	"github.com/cloudwego/eino/components/tool/utils"
	"github.com/cloudwego/eino/flow/agent/react"
	"github.com/cloudwego/eino/schema"

	"github.com/reins/reins/internal/bench/workload"
	"github.com/reins/reins/internal/bench/workload/tasks"
)

func main() { tasks.Main(solve) }

func solve(ctx context.Context, s tasks.Setup) (string, error) {
	model, err := openai.NewChatModel(ctx, &openai.ChatModelConfig{BaseURL: s.BaseURL, APIKey: workload.APIKey, Model: s.Model})
	if err != nil {
		return "", err
	}
	k, config := s.Kit, &react.AgentConfig{ToolCallingModel: model}
	config.ToolsConfig.Tools = slices.Concat(offer(k.Weather), offer(k.Convert), offer(k.Read), offer(k.User), offer(k.Tickets), offer(k.Ticket), offer(k.Mail),
		offer(k.Hosts), offer(k.Host), offer(k.Restart), offer(k.Tag), offer(k.App), offer(k.Scale), offer(k.Alerts))
	agent, err := react.NewAgent(ctx, config)
	if err != nil {
		return "", err
	}
	message, err := agent.Generate(ctx, []*schema.Message{schema.SystemMessage(tasks.System), schema.UserMessage(s.Task.Prompt)})
	if err != nil {
		return "", err
	}
	return message.Content, nil
}

func offer[Args any](t tasks.Tool[Args]) []tool.BaseTool {
	inferred, err := utils.InferTool(t.Name, t.Description, t.Call)
	if err != nil {
		log.Fatal(err)
	}
	return tasks.IfOffered[Args, tool.BaseTool](t, inferred)
}
