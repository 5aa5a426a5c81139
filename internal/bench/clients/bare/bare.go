// Package bare is the least that an agent can do: it appends to one request body, and
// decodes only the fields it needs with encoding/json.
package bare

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

// Parts are what differs between bare clients.
type Parts struct {
	Post  func(ctx context.Context, body []byte) (*http.Response, error)
	Check func(arguments []byte) error // may be nil
}

type client struct {
	workload.Setup
	Parts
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

// New returns an agent made of these parts.
func New(s workload.Setup, parts Parts) workload.Agent {
	var tools []string
	for _, name := range s.ToolNames {
		tools = append(tools, fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,"parameters":%s}}`, name, workload.Description, workload.Schema))
	}
	return &client{s, parts, fmt.Appendf(nil, `{"model":%q,"tools":[%s],"messages":[{"role":"system","content":%q},{"role":"user","content":%q}`,
		workload.Model, strings.Join(tools, ","), workload.System, workload.Prompt)}
}

func (c *client) post(ctx context.Context, body []byte) (io.ReadCloser, error) {
	response, err := c.Post(ctx, body)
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

func (c *client) decode(arguments []byte) (args workload.Args, err error) {
	if err = json.Unmarshal(arguments, &args); err == nil && c.Check != nil {
		err = c.Check(arguments)
	}
	return args, err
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
		args, err := c.decode([]byte(call.Function.Arguments))
		if err != nil {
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
