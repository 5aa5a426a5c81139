// Command floor measures net/http and encoding/json alone: it appends to one request body,
// decodes only the fields it needs, and neither validates nor retries.
package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/reins/reins/internal/bench/workload"
)

func main() { workload.Main(build) }

type client struct {
	workload.Setup
	opening []byte // a request whose list of messages is still open
}

type call struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content,omitempty"`
	Calls   []call `json:"tool_calls,omitempty"`
	CallID  string `json:"tool_call_id,omitempty"`
}

func build(s workload.Setup) (workload.Agent, error) {
	var tools []string
	for _, name := range s.ToolNames {
		tools = append(tools, fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}}`, name, workload.Description, workload.Schema))
	}
	return &client{s, fmt.Appendf(nil, `{"model":%q,"tools":[%s],"messages":[{"role":"system","content":%q},{"role":"user","content":%q}`,
		workload.Model, strings.Join(tools, ","), workload.System, workload.Prompt)}, nil
}

func (c *client) post(ctx context.Context, body []byte) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.BaseURL+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+workload.APIKey)
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, errors.Join(errors.New(response.Status), response.Body.Close())
	}
	return response.Body, nil
}

func (c *client) ask(ctx context.Context, open []byte) (message, error) {
	body, err := c.post(ctx, append(open, "]}"...))
	if err != nil {
		return message{}, err
	}
	data, err := io.ReadAll(body)
	var reply struct{ Choices [1]struct{ Message message } }
	err = errors.Join(err, body.Close(), json.Unmarshal(data, &reply))
	return reply.Choices[0].Message, err
}

func (c *client) Run(ctx context.Context) (string, error) {
	open := bytes.NewBuffer(bytes.Clone(c.opening))
	add := func(m message) error {
		open.WriteByte(',')
		return json.NewEncoder(open).Encode(m)
	}
	for {
		reply, err := c.ask(ctx, open.Bytes())
		if err != nil || len(reply.Calls) == 0 {
			return reply.Content, err
		}
		call := reply.Calls[0]
		var args workload.Args
		if err := json.Unmarshal([]byte(call.Function.Arguments), &args); err != nil {
			return "", err
		}
		result, err := c.Tool(ctx, args)
		if err := errors.Join(err, add(reply), add(message{Role: "tool", Content: result, CallID: call.ID})); err != nil {
			return "", err
		}
	}
}

func (c *client) Stream(ctx context.Context, onDelta func(string)) (string, error) {
	body, err := c.post(ctx, append(bytes.Clone(c.opening), `],"stream":true}`...))
	if err != nil {
		return "", err
	}
	defer func() { _ = body.Close() }()
	var answer strings.Builder
	lines := bufio.NewScanner(body)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data: "))
		if !ok || string(data) == "[DONE]" {
			continue
		}
		var chunk struct {
			Choices [1]struct{ Delta struct{ Content string } }
		}
		if err := json.Unmarshal(data, &chunk); err != nil {
			return "", err
		}
		onDelta(chunk.Choices[0].Delta.Content)
		answer.WriteString(chunk.Choices[0].Delta.Content)
	}
	return answer.String(), lines.Err()
}
