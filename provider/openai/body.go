package openai

import (
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/jsonrepair"
	"github.com/reins/reins/internal/schema"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

// body is a request being written. The whole history is sent at every step, so
// it is appended by hand, at close to the speed of a copy. The same history
// always gives the same bytes.
type body struct {
	*httpapi.Body
	changes change
	err     error
}

func (b *body) raw(s string) { b.Bytes = append(b.Bytes, s...) }

// string writes prefix, then s as a JSON string.
func (b *body) string(prefix, s string) {
	b.raw(prefix)
	b.Quote(s)
}

func (b *body) int(prefix string, n int64) {
	b.Bytes = strconv.AppendInt(append(b.Bytes, prefix...), n, 10)
}

func (b *body) float(prefix string, f *float64) {
	if f == nil {
		return
	}
	if math.IsNaN(*f) || math.IsInf(*f, 0) {
		b.err = fmt.Errorf("a sampling value is %v", *f)
	}
	b.Bytes = strconv.AppendFloat(append(b.Bytes, prefix...), *f, 'g', -1, 64)
}

func (b *body) schema(prefix string, source []byte) {
	if !jsonrepair.Valid(source) {
		b.err = fmt.Errorf("a schema is not JSON: %s", text.Line(string(source), 100))
	}
	b.Bytes = append(append(b.Bytes, prefix...), source...)
}

// closeList ends an array whose items were each followed by a comma.
func (b *body) closeList() { b.Bytes[len(b.Bytes)-1] = ']' }

// image writes an image's URL, or its data as one.
func (b *body) image(prefix string, image provider.Image) {
	if err := image.Validate(); err != nil {
		b.err = err
	}
	b.string(prefix, image.AsURL())
}

// call writes a past call's name and arguments. Servers parse the history, so a
// model's garbage, sent back as it came, would fail every later request. The
// call's result quotes it instead.
func (b *body) call(prefix string, call provider.ToolCall) {
	arguments, _ := jsonrepair.Object(call.Arguments)
	b.string(prefix, text.ToName(call.Name, text.MaxToolName))
	b.string(`,"arguments":`, arguments)
}

func (b *body) badRole(m *provider.Message) {
	b.err = fmt.Errorf("a message has the role %q, not user, assistant or tool", m.Role)
}

// toolChoice writes a forced tool's name between before and after.
func (b *body) toolChoice(req *provider.Request, before, after string) {
	switch choice := req.ToolChoice; {
	case choice.Mode == provider.ToolsRequired && len(req.Tools) == 0:
		b.err = errors.New("the request requires a tool call but has no tools")
	case choice.Mode == provider.ToolsRequired && choice.Name != "":
		b.string(`,"tool_choice":{"type":"function",`+before, choice.Name)
		b.raw(after)
	case choice.Mode == provider.ToolsRequired:
		b.raw(`,"tool_choice":"required"`)
	case choice.Mode == provider.ToolsNone && len(req.Tools) > 0:
		b.raw(`,"tool_choice":"none"`)
	}
}

// outputSchema writes prefix and the members that name and hold the schema. It
// returns the schema, or nil if there is none to write.
func (b *body) outputSchema(prefix string, req *provider.Request, dialect Dialect) []byte {
	source, strict := req.OutputSchema, false
	if len(source) == 0 && dialect.StrictOutput {
		source = req.OutputHint
	}
	if len(source) == 0 || b.changes.has(noSchema|badSchema) {
		return nil
	}
	if dialect.StrictOutput && !b.changes.has(looseSchema) {
		if rewritten, ok := schema.Strict(source); ok {
			source, strict = rewritten, true
		}
	}
	b.schema(prefix+`"name":"answer","strict":`+strconv.FormatBool(strict)+`,"schema":`, source)
	return source
}

func (b *body) sampling(s provider.Sampling) {
	if !b.changes.has(noTemperature) {
		b.float(`,"temperature":`, s.Temperature)
	}
	if !b.changes.has(noTopP) {
		b.float(`,"top_p":`, s.TopP)
	}
}

// effort returns the reasoning effort to send, or "".
func (b *body) effort(s provider.Sampling) string {
	switch {
	case b.changes.has(noEffort):
		return ""
	case b.changes.has(effortNone):
		return "none"
	default:
		return s.ReasoningEffort
	}
}
