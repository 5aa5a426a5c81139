package openai

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/internal/jsonrepair"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// body is a request being written. The whole history is sent at every step, so
// it is appended by hand, at close to the speed of a copy. The same history
// always gives the same bytes.
type body struct {
	bytes []byte
	err   error
}

func (b *body) raw(s string) { b.bytes = append(b.bytes, s...) }

// string writes prefix, then s as a JSON string.
func (b *body) string(prefix, s string) {
	b.bytes, _ = jsontext.AppendQuote(append(b.bytes, prefix...), s) // invalid UTF-8 becomes U+FFFD
}

func (b *body) int(prefix string, n int64) {
	b.bytes = strconv.AppendInt(append(b.bytes, prefix...), n, 10)
}

func (b *body) float(prefix string, f *float64) {
	if f == nil {
		return
	}
	if math.IsNaN(*f) || math.IsInf(*f, 0) {
		b.err = fmt.Errorf("a sampling value is %v", *f)
	}
	b.bytes = strconv.AppendFloat(append(b.bytes, prefix...), *f, 'g', -1, 64)
}

func (b *body) schema(prefix string, schema []byte) {
	if !jsontext.Value(schema).IsValid() {
		b.err = fmt.Errorf("a schema is not JSON: %s", text.Line(string(schema), 100))
	}
	b.bytes = append(append(b.bytes, prefix...), schema...)
}

// closeList ends an array whose items were each followed by a comma.
func (b *body) closeList() { b.bytes[len(b.bytes)-1] = ']' }

// encode appends req to buffer.
func (c *Chat) encode(buffer []byte, req *provider.Request) ([]byte, error) {
	if req == nil || len(req.Messages) == 0 {
		return nil, errors.New("the request has no messages")
	}
	b := body{bytes: buffer}
	b.string(`{"model":`, c.model)
	b.tools(req.Tools)
	b.raw(`,"messages":[`)
	if req.System != "" {
		b.string(`{"role":"system","content":`, req.System)
		b.raw(`},`)
	}
	owner := c.stateOwner()
	for i := range req.Messages {
		b.message(&req.Messages[i], owner)
	}
	b.closeList()
	b.options(req, c.dialect)
	b.raw(`}`)
	return b.bytes, b.err
}

func (b *body) tools(tools []provider.Tool) {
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

func (b *body) message(m *provider.Message, owner string) {
	switch m.Role {
	case provider.RoleUser:
		b.user(m)
	case provider.RoleAssistant:
		b.assistant(m, owner)
	case provider.RoleTool:
		b.string(`{"role":"tool","tool_call_id":`, m.CallID)
		b.string(`,"content":`, m.Text)
	default:
		b.err = fmt.Errorf("a message has the role %q, not user, assistant or tool", m.Role)
	}
	b.raw(`},`)
}

func (b *body) user(m *provider.Message) {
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
		if err := image.Validate(); err != nil {
			b.err = err
		}
		url := image.URL
		if url == "" {
			url = "data:" + image.Type() + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		}
		b.string(`{"type":"image_url","image_url":{"url":`, url)
		b.raw(`}},`)
	}
	b.closeList()
}

func (b *body) assistant(m *provider.Message, owner string) {
	// An empty string and not null, on which some chat templates fail.
	b.string(`{"role":"assistant","content":`, m.Text)
	if len(m.Calls) == 0 {
		return
	}
	// A model needs the reasoning behind its own calls, but other servers may reject the field.
	if m.State.Owner == owner && m.Reasoning != "" {
		b.string(`,`, m.State.Data)
		b.string(`:`, m.Reasoning)
	}
	b.raw(`,"tool_calls":[`)
	for _, call := range m.Calls {
		// Servers parse the history, so a model's garbage, sent back as it came,
		// would fail every later request. The call's result quotes it instead.
		arguments, _ := jsonrepair.Object(call.Arguments)
		b.string(`{"id":`, call.ID)
		b.string(`,"type":"function","function":{"name":`, text.ToName(call.Name, text.MaxToolName))
		b.string(`,"arguments":`, arguments)
		b.raw(`}},`)
	}
	b.closeList()
}

func (b *body) options(req *provider.Request, dialect Dialect) {
	switch choice := req.ToolChoice; {
	case choice.Mode == provider.ToolsRequired && len(req.Tools) == 0:
		b.err = errors.New("the request requires a tool call but has no tools")
	case choice.Mode == provider.ToolsRequired && choice.Name != "":
		b.string(`,"tool_choice":{"type":"function","function":{"name":`, choice.Name)
		b.raw(`}}`)
	case choice.Mode == provider.ToolsRequired:
		b.raw(`,"tool_choice":"required"`)
	case choice.Mode == provider.ToolsNone && len(req.Tools) > 0:
		b.raw(`,"tool_choice":"none"`)
	}
	if len(req.OutputSchema) > 0 {
		b.schema(`,"response_format":{"type":"json_schema","json_schema":{"name":"answer","strict":false,"schema":`, req.OutputSchema)
		if members := bytes.TrimSpace(req.OutputSchema); dialect.InlineSchema && b.err == nil && members[0] == '{' {
			if members = bytes.TrimSpace(members[1 : len(members)-1]); len(members) > 0 {
				b.bytes = append(append(b.bytes, ','), members...)
			}
		}
		b.raw(`}}`)
	}
	if req.MaxOutputTokens > 0 && dialect.MaxTokens {
		b.int(`,"max_tokens":`, int64(req.MaxOutputTokens))
	} else if req.MaxOutputTokens > 0 {
		b.int(`,"max_completion_tokens":`, int64(req.MaxOutputTokens))
	}
	b.float(`,"temperature":`, req.Sampling.Temperature)
	b.float(`,"top_p":`, req.Sampling.TopP)
	if req.Sampling.Seed != nil {
		b.int(`,"seed":`, *req.Sampling.Seed)
	}
	if req.Sampling.ReasoningEffort != "" {
		b.string(`,"reasoning_effort":`, req.Sampling.ReasoningEffort)
	}
	if req.OnDelta != nil {
		b.raw(`,"stream":true,"stream_options":{"include_usage":true}`)
	}
}

// stateOwner marks the messages whose reasoning came from this model. Their
// state is the name of the field that carried it.
func (c *Chat) stateOwner() string { return "chat/" + c.model }
