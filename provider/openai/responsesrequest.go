package openai

import (
	"strconv"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/provider"
)

// responsesBody is a Responses request being written.
type responsesBody struct{ body }

// encode appends req to buffer.
func (r *Responses) encode(buffer *httpapi.Body, req *provider.Request, changes change) error {
	b := responsesBody{body{Body: buffer, changes: changes}}
	b.string(`{"model":`, r.model)
	b.tools(req.Tools)
	if req.System != "" {
		b.string(`,"instructions":`, req.System)
	}
	b.raw(`,"input":[`)
	for i := range req.Messages {
		switch m := &req.Messages[i]; m.Role {
		case provider.RoleUser:
			b.user(m)
		case provider.RoleAssistant:
			if items := r.keptItems(m); items != nil && !changes.has(noPastReasoning) && !r.lessons.rejects(m) {
				b.replay(m, items)
			} else {
				b.assistant(m)
			}
		case provider.RoleTool:
			b.string(`{"type":"function_call_output","call_id":`, m.CallID)
			b.string(`,"output":`, m.Text)
			b.raw(`},`)
		default:
			b.badRole(m)
		}
	}
	b.closeList()
	b.raw(`,"store":` + strconv.FormatBool(r.store))
	b.options(req, r.dialect)
	b.raw(`}`)
	return b.err
}

func (b *responsesBody) tools(tools []provider.Tool) {
	if len(tools) == 0 {
		return
	}
	b.raw(`,"tools":[`)
	for _, t := range tools {
		// Left out, strict would mean true, and optional arguments would be demanded.
		b.string(`{"type":"function","strict":false,"name":`, t.Name)
		b.string(`,"description":`, t.Description)
		if len(t.Schema) > 0 {
			b.schema(`,"parameters":`, t.Schema)
		} else {
			b.raw(`,"parameters":{"type":"object","properties":{}}`)
		}
		b.raw(`},`)
	}
	b.closeList()
}

func (b *responsesBody) user(m *provider.Message) {
	b.raw(`{"type":"message","role":"user","content":[`)
	if m.Text != "" || len(m.Images) == 0 {
		b.string(`{"type":"input_text","text":`, m.Text)
		b.raw(`},`)
	}
	for _, image := range m.Images {
		b.image(`{"type":"input_image","detail":"auto","image_url":`, image)
		b.raw(`},`)
	}
	b.closeList()
	b.raw(`},`)
}

// assistant writes a message with no ids, which would send the server looking for stored items.
func (b *responsesBody) assistant(m *provider.Message) {
	if m.Text != "" || len(m.Calls) == 0 {
		b.string(`{"type":"message","role":"assistant","content":`, m.Text)
		b.raw(`},`)
	}
	for _, call := range m.Calls {
		b.functionCall(`{"type":"function_call"`, call)
	}
}

// replay writes a message as the items that it came in.
func (b *responsesBody) replay(m *provider.Message, items []keptItem) {
	calls := m.Calls
	for _, item := range items {
		b.string(`{"type":`, item.Type)
		b.string(`,"id":`, item.ID)
		switch item.Type {
		case "function_call":
			b.functionCall("", calls[0])
			calls = calls[1:]
		case "message":
			if item.Phase != "" {
				b.string(`,"phase":`, item.Phase)
			}
			b.string(`,"role":"assistant","status":"completed","content":[{"type":"output_text","annotations":[],"logprobs":[],"text":`, item.Commentary+m.Text[item.Start:item.End])
			b.raw(`}]},`)
		default:
			b.string(`,"summary":[],"encrypted_content":`, item.Encrypted)
			b.raw(`},`)
		}
	}
}

func (b *responsesBody) functionCall(prefix string, call provider.ToolCall) {
	b.raw(prefix)
	b.string(`,"call_id":`, call.ID)
	b.call(`,"name":`, call)
	b.raw(`},`)
}

func (b *responsesBody) options(req *provider.Request, dialect Dialect) {
	if !b.changes.has(noEncryptedReasoning) {
		b.raw(`,"include":["reasoning.encrypted_content"]`)
	}
	b.toolChoice(req, `"name":`, `}`)
	if b.outputSchema(`,"text":{"format":{"type":"json_schema",`, req, dialect) != nil {
		b.raw(`}}`)
	}
	if req.MaxOutputTokens > 0 {
		b.int(`,"max_output_tokens":`, int64(req.MaxOutputTokens))
	}
	b.sampling(req.Sampling)
	if effort := b.effort(req.Sampling); effort != "" {
		if b.string(`,"reasoning":{"effort":`, effort); effort != "none" && !b.changes.has(noSummary) {
			b.raw(`,"summary":"auto"`)
		}
		b.raw(`}`)
	}
	if req.OnDelta != nil {
		b.raw(`,"stream":true`)
	}
}
