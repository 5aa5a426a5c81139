// Command tasks does a task with a plain loop on the typed API of OpenAI's SDK.
package main

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/reins/reins/internal/bench/clients/untyped"
	"github.com/reins/reins/internal/bench/workload"
	"github.com/reins/reins/internal/bench/workload/tasks"
)

func main() { tasks.Main(solve) }

func solve(ctx context.Context, s tasks.Setup) (string, error) {
	sdk, tools := openai.NewClient(option.WithBaseURL(s.BaseURL), option.WithAPIKey(workload.APIKey)), untyped.Tools(s.Kit)
	params := openai.ChatCompletionNewParams{Model: s.Model, Messages: []openai.ChatCompletionMessageParamUnion{
		openai.SystemMessage(tasks.System), openai.UserMessage(s.Task.Prompt),
	}}
	for _, t := range tools {
		function := openai.FunctionDefinitionParam{Name: t.Name, Description: openai.String(t.Description)}
		if err := json.Unmarshal(t.Schema, &function.Parameters); err != nil {
			return "", err
		}
		params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(function))
	}
	for {
		reply, err := sdk.Chat.Completions.New(ctx, params)
		if err != nil {
			return "", err
		}
		message := reply.Choices[0].Message
		if len(message.ToolCalls) == 0 {
			return message.Content, nil
		}
		params.Messages = append(params.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			result := "error: there is no such tool"
			if i := slices.IndexFunc(tools, func(t untyped.Tool) bool { return t.Name == call.Function.Name }); i >= 0 {
				if result, err = tools[i].Call(ctx, call.Function.Arguments); err != nil {
					return "", err
				}
			}
			params.Messages = append(params.Messages, openai.ToolMessage(result, call.ID))
		}
	}
}
