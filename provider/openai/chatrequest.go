package openai

import (
	"bytes"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/provider"
)

// chatBody is a chat completions request being written.
type chatBody struct{ body }

// encode appends req to buffer.
func (c *Chat) encode(buffer *httpapi.Body, req *provider.Request, changes change) error {
	b := chatBody{body{Body: buffer, changes: changes}}
	b.string(`{"model":`, c.model)
	b.tools(req.Tools)
	b.raw(`,"messages":[`)
	if req.System != "" {
		b.string(`{"role":"system","content":`, req.System)
		b.raw(`},`)
	}
	for i := range req.Messages {
		b.message(&req.Messages[i], c.owner)
	}
	b.closeList()
	b.options(req, c.dialect)
	b.raw(`}`)
	return b.err
}

func (b *chatBody) tools(tools []provider.Tool) {
	if len(tools) == 0 {
		return
	}
	b.raw(`,"tools":[`)
	for _, t := range tools {
		b.string(`{"type":"function","function":{"name":`, t.Name)
		b.string(`,"description":`, t.Description)
		if len(t.Schema) > 0 {
			b.schema(`,"parameters":`, t.Schema)
		}
		b.raw(`}},`)
	}
	b.closeList()
}

func (b *chatBody) message(m *provider.Message, owner string) {
	switch m.Role {
	case provider.RoleUser:
		b.user(m)
	case provider.RoleAssistant:
		b.assistant(m, owner)
	case provider.RoleTool:
		b.string(`{"role":"tool","tool_call_id":`, m.CallID)
		b.string(`,"content":`, m.Text)
	default:
		b.badRole(m)
	}
	b.raw(`},`)
}

func (b *chatBody) user(m *provider.Message) {
	if len(m.Images) == 0 {
		b.string(`{"role":"user","content":`, m.Text)
		return
	}
	b.raw(`{"role":"user","content":[`)
	if m.Text != "" {
		b.string(`{"type":"text","text":`, m.Text)
		b.raw(`},`)
	}
	for _, image := range m.Images {
		b.image(`{"type":"image_url","image_url":{"url":`, image)
		b.raw(`}},`)
	}
	b.closeList()
}

func (b *chatBody) assistant(m *provider.Message, owner string) {
	// An empty string and not null, on which some chat templates fail.
	b.string(`{"role":"assistant","content":`, m.Text)
	if len(m.Calls) == 0 {
		return
	}
	// A model needs the reasoning behind its own calls, but other servers may reject
	// the field. The state is the name of the field that carried it.
	if m.State.Owner == owner && m.Reasoning != "" {
		b.string(`,`, m.State.Data)
		b.string(`:`, m.Reasoning)
	}
	b.raw(`,"tool_calls":[`)
	for _, call := range m.Calls {
		b.string(`{"id":`, call.ID)
		b.call(`,"type":"function","function":{"name":`, call)
		b.raw(`}},`)
	}
	b.closeList()
}

func (b *chatBody) options(req *provider.Request, dialect Dialect) {
	b.toolChoice(req, `"function":{"name":`, `}}`)
	if members := b.outputSchema(`,"response_format":{"type":"json_schema","json_schema":{`, req, dialect); members != nil {
		if members = bytes.TrimSpace(members); dialect.InlineSchema && b.err == nil && members[0] == '{' {
			if members = bytes.TrimSpace(members[1 : len(members)-1]); len(members) > 0 {
				b.Bytes = append(append(b.Bytes, ','), members...)
			}
		}
		b.raw(`}}`)
	}
	if req.MaxOutputTokens > 0 && dialect.MaxTokens != b.changes.has(otherLimitName) {
		b.int(`,"max_tokens":`, int64(req.MaxOutputTokens))
	} else if req.MaxOutputTokens > 0 {
		b.int(`,"max_completion_tokens":`, int64(req.MaxOutputTokens))
	}
	b.sampling(req.Sampling)
	if req.Sampling.Seed != nil && !b.changes.has(noSeed) {
		b.int(`,"seed":`, *req.Sampling.Seed)
	}
	if effort := b.effort(req.Sampling); effort != "" {
		b.string(`,"reasoning_effort":`, effort)
	}
	if req.OnDelta != nil {
		b.raw(`,"stream":true`)
		if !b.changes.has(noStreamOptions) {
			b.raw(`,"stream_options":{"include_usage":true}`)
		}
	}
}
