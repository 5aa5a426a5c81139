// Command openai-go measures a hand-written loop on the typed API of OpenAI's SDK.
package main

import (
	"context"
	"encoding/json"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/reins/reins/internal/bench/workload"
)

func main() { workload.Main(build) }

type client struct {
	sdk   openai.Client
	tools []openai.ChatCompletionToolUnionParam
	call  func(context.Context, workload.Args) (string, error)
}

func build(s workload.Setup) (workload.Agent, error) {
	var schema openai.FunctionParameters
	if err := json.Unmarshal([]byte(workload.Schema), &schema); err != nil {
		return nil, err
	}
	c := &client{call: s.Tool, sdk: openai.NewClient(option.WithBaseURL(s.BaseURL), option.WithAPIKey(workload.APIKey), option.WithHTTPClient(s.HTTP))}
	for _, name := range s.ToolNames {
		c.tools = append(c.tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
			Name: name, Description: openai.String(workload.Description), Parameters: schema,
		}))
	}
	return c, nil
}

func (c *client) params() openai.ChatCompletionNewParams {
	return openai.ChatCompletionNewParams{Model: workload.Model, Tools: c.tools, Messages: []openai.ChatCompletionMessageParamUnion{
		openai.SystemMessage(workload.System), openai.UserMessage(workload.Prompt),
	}}
}

func (c *client) Run(ctx context.Context) (string, error) {
	params := c.params()
	for {
		reply, err := c.sdk.Chat.Completions.New(ctx, params)
		if err != nil {
			return "", err
		}
		message := reply.Choices[0].Message
		if len(message.ToolCalls) == 0 {
			return message.Content, nil
		}
		params.Messages = append(params.Messages, message.ToParam())
		for _, call := range message.ToolCalls {
			var args workload.Args
			if err := json.Unmarshal([]byte(call.Function.Arguments), &args); err != nil {
				return "", err
			}
			result, err := c.call(ctx, args)
			if err != nil {
				return "", err
			}
			params.Messages = append(params.Messages, openai.ToolMessage(result, call.ID))
		}
	}
}

func (c *client) Stream(ctx context.Context, onDelta func(string)) (string, error) {
	stream := c.sdk.Chat.Completions.NewStreaming(ctx, c.params())
	defer func() { _ = stream.Close() }()
	var reply openai.ChatCompletionAccumulator
	for stream.Next() {
		chunk := stream.Current()
		reply.AddChunk(chunk)
		if len(chunk.Choices) > 0 {
			onDelta(chunk.Choices[0].Delta.Content)
		}
	}
	if err := stream.Err(); err != nil {
		return "", err
	}
	return reply.Choices[0].Message.Content, nil
}
