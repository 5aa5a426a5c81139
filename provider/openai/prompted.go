package openai

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/textcalls"
	"github.com/reins/reins/provider"
)

// toolForm is how tools reach the model.
type toolForm struct {
	prompted  atomic.Bool
	asked     atomic.Bool // the server, about its chat template
	propsPath string
}

// errNeedsPrompt ends an exchange whose tools the server cannot have handled.
var errNeedsPrompt = errors.New("openai: the chat template has no form for tool calls")

const propsTimeout = 5 * time.Second

// needsPrompt reports whether the server that has just answered req is llama.cpp, with a chat
// template that has no form for calls. It takes the tools all the same, but reads no call
// from a reply and leaves earlier ones out of the prompt, and no error shows that.
func (c *client) needsPrompt(ctx context.Context, req *provider.Request) bool {
	if !c.api.IsLlamaCPP() || !involvesTools(req) {
		return false
	}
	if form := &c.toolForm; !form.asked.Load() {
		if c.templateLacksCalls(ctx) {
			form.prompted.Store(true)
		}
		form.asked.Store(ctx.Err() == nil)
	}
	return c.toolForm.prompted.Load()
}

func involvesTools(req *provider.Request) bool {
	return len(req.Tools) > 0 || slices.ContainsFunc(req.Messages, func(m provider.Message) bool { return len(m.Calls) > 0 })
}

// templateLacksCalls is false if the server does not say, as behind a proxy or in an old build.
func (c *client) templateLacksCalls(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, propsTimeout)
	defer cancel()
	resp, err := c.api.Once().At(c.toolForm.propsPath).Get(ctx, url.Values{"model": {c.model}}) //nolint:bodyclose // ReceiveObject closes it
	if err != nil {
		return false
	}
	var props struct {
		Template struct {
			Calls *bool `json:"supports_tool_calls"`
		} `json:"chat_template_caps"`
		ToolTemplate string `json:"chat_template_tool_use"` // a second one, which the above does not describe
	}
	err = httpapi.ReceiveObject(ctx, c.api, resp, &props)
	return err == nil && props.ToolTemplate == "" && props.Template.Calls != nil && !*props.Template.Calls
}

// generatePrompted sends req with its tools, calls and results written as text.
func generatePrompted(ctx context.Context, req *provider.Request, send textcalls.Sender) (*provider.Response, error) {
	if req.ToolChoice.Mode != provider.ToolsRequired {
		return textcalls.Generate(ctx, req, textcalls.Prompt(req), send)
	}
	forced := *req
	if err := textcalls.Narrow(&forced); err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	forced.OnDelta = nil // bare arguments look like text until they are whole
	wire := textcalls.Prompt(&forced)
	textcalls.Insist(wire, forced.Tools)
	resp, err := textcalls.Generate(ctx, &forced, wire, send)
	if err == nil {
		err = textcalls.RequireCall(resp, forced.Tools, true)
	}
	if err != nil {
		return nil, err
	}
	textcalls.Replay(&resp.Message, req.OnDelta)
	return resp, nil
}
