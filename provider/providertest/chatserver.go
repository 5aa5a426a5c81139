package providertest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// ChatHandler serves backend as a chat completions server, at any path that ends
// in "/chat/completions". Use it with [net/http/httptest.NewServer].
//
// It answers 400 to what the strictest of OpenAI, Azure and Foundry Local would:
// unknown fields, calls and results that do not pair up, repeated or long call
// ids, arguments that are not an object, empty messages, and strict schemas that
// are not. A [provider.Error] from backend is sent as a real server sends that kind.
func ChatHandler(backend provider.Provider) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/chat/completions") {
			http.NotFound(w, r)
			return
		}
		out := chatWriter{writer: writer{w: w}}
		req, err := out.read(r)
		if err != nil {
			out.sendError(rejected(err))
			return
		}
		if out.request.Stream {
			req.OnDelta = func(d provider.Delta) {
				out.chunk(chatMessage{Content: quote(d.Text), Reasoning: d.Reasoning}, "")
			}
		}
		resp, err := backend.Generate(r.Context(), req)
		if err != nil {
			out.fail(asFailure(err))
		} else if m := resp.Message; len(m.Calls) > 0 {
			out.reply(m, "", "tool_calls", resp.Usage)
		} else {
			out.reply(m, "", "stop", resp.Usage)
		}
	})
}

type chatWriter struct {
	writer
	request chatRequest
}

type chatResponse struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Created int          `json:"created"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage,omitempty"`
}

type chatChoice struct {
	Index        int          `json:"index"`
	Message      *chatMessage `json:"message,omitempty"`
	Delta        *chatMessage `json:"delta,omitempty"`
	FinishReason *string      `json:"finish_reason"`
}

type chatUsage struct {
	Input  int `json:"prompt_tokens"`
	Output int `json:"completion_tokens"`
	Total  int `json:"total_tokens"`
}

func (c *chatWriter) read(r *http.Request) (*provider.Request, error) {
	if err := readBody(r, &c.request); err != nil {
		return nil, err
	}
	return c.request.request()
}

func (c *chatWriter) reply(m provider.Message, refusal, finish string, u provider.Usage) {
	usage := &chatUsage{u.Input, u.Output, u.Total()}
	if !c.request.Stream {
		whole := chatMessage{Role: "assistant", Content: quote(m.Text), Reasoning: m.Reasoning, Refusal: refusal}
		for _, call := range m.Calls {
			whole.ToolCalls = append(whole.ToolCalls, chatCall{ID: call.ID, Type: "function", Function: chatFunction{call.Name, call.Arguments}})
		}
		c.send(http.StatusOK, c.envelope("chat.completion", usage, chatChoice{Message: &whole, FinishReason: &finish}))
		return
	}
	for i, call := range m.Calls {
		half := text.Head(call.Arguments, len(call.Arguments)/2)
		for _, fragment := range []chatCall{
			{Index: &i, ID: call.ID, Type: "function", Function: chatFunction{Name: call.Name}},
			{Index: &i, Function: chatFunction{Arguments: half}},
			{Index: &i, Function: chatFunction{Arguments: call.Arguments[len(half):]}},
		} {
			c.chunk(chatMessage{ToolCalls: []chatCall{fragment}}, "")
		}
	}
	c.chunk(chatMessage{Refusal: refusal}, finish)
	if options := c.request.StreamOptions; options != nil && options.IncludeUsage {
		c.event("", c.envelope("chat.completion.chunk", usage))
	}
	c.event("", []byte("[DONE]"))
}

func (c *chatWriter) chunk(delta chatMessage, finish string) {
	choice := chatChoice{Delta: &delta}
	if finish != "" {
		choice.FinishReason = &finish
	}
	if !c.streaming {
		delta.Role = "assistant"
	}
	c.event("", c.envelope("chat.completion.chunk", nil, choice))
}

func (c *chatWriter) envelope(object string, usage *chatUsage, choices ...chatChoice) []byte {
	data, _ := json.Marshal(chatResponse{"chatcmpl-test", object, 1, c.request.Model, append([]chatChoice{}, choices...), usage})
	return data
}

func (c *chatWriter) fail(failed *provider.Error) {
	switch partial := provider.Assistant(failed.Partial); {
	case failed.Is(provider.ErrCutOff):
		c.reply(partial, "", "length", failed.Usage)
	case failed.Is(provider.ErrFiltered):
		c.reply(partial, "", "content_filter", failed.Usage)
	case failed.Is(provider.ErrRefused):
		c.reply(partial, cmp.Or(failed.Message, stockRefusal), "stop", failed.Usage)
	case failed.Is(provider.ErrBadReply):
		c.reply(provider.Message{}, "", "stop", failed.Usage)
	default:
		c.sendError(failed)
	}
}
