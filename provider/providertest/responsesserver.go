package providertest

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"github.com/reins/reins/provider"
)

// ResponsesHandler is [ChatHandler] for the Responses API, at any path that ends
// in "/responses". It stores nothing, so a reasoning item must come back with its
// encrypted content; backend then sees it as the message's Reasoning.
func ResponsesHandler(backend provider.Provider) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, "/responses") {
			http.NotFound(w, r)
			return
		}
		out := responsesWriter{writer: writer{w: w}}
		if err := readBody(r, &out.request); err != nil {
			out.sendError(rejected(err))
			return
		}
		req, err := out.request.request()
		if err != nil {
			out.sendError(rejected(err))
			return
		}
		if out.request.Stream {
			req.OnDelta = out.delta
		}
		if resp, err := backend.Generate(r.Context(), req); err != nil {
			out.fail(asFailure(err))
		} else {
			out.reply(resp.Message, "", "", resp.Usage)
		}
	})
}

type responsesWriter struct {
	writer
	request responsesRequest
}

type response struct {
	ID         string      `json:"id"`
	Object     string      `json:"object"`
	Status     string      `json:"status"`
	Output     []item      `json:"output"`
	Incomplete *incomplete `json:"incomplete_details"`
	Usage      struct {
		Input  int `json:"input_tokens"`
		Output int `json:"output_tokens"`
	} `json:"usage"`
}

type incomplete struct {
	Reason string `json:"reason"`
}

type responsesEvent struct {
	Type     string    `json:"type"`
	Delta    string    `json:"delta,omitempty"`
	Item     *item     `json:"item,omitempty"`
	Response *response `json:"response,omitempty"`
}

func (c *responsesWriter) emit(e responsesEvent) {
	data, _ := json.Marshal(e)
	c.event(e.Type, data)
}

func (c *responsesWriter) delta(d provider.Delta) {
	if d.Text != "" {
		c.emit(responsesEvent{Type: "response.output_text.delta", Delta: d.Text})
	} else {
		c.emit(responsesEvent{Type: "response.reasoning_summary_text.delta", Delta: d.Reasoning})
	}
}

func (c *responsesWriter) output(m provider.Message, refusal string) []item {
	output := []item{}
	if m.Reasoning != "" {
		output = append(output, item{Type: "reasoning", ID: "rs_" + rand.Text(), Summary: []part{{Type: "summary_text", Text: m.Reasoning}}})
		if slices.Contains(c.request.Include, "reasoning.encrypted_content") {
			output[0].Encrypted = encrypt(m.Reasoning)
		}
	}
	said := part{Type: "output_text", Text: m.Text, Annotations: []json.RawMessage{}}
	if refusal != "" {
		said = part{Type: "refusal", Refusal: refusal}
	}
	if content, _ := json.Marshal([]part{said}); m.Text != "" || refusal != "" {
		output = append(output, item{Type: "message", ID: "msg_" + rand.Text(), Status: "completed", Role: "assistant", Content: content})
	}
	for _, call := range m.Calls {
		output = append(output, item{Type: "function_call", ID: "fc_" + rand.Text(), Status: "completed", CallID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return output
}

func (c *responsesWriter) reply(m provider.Message, refusal, whyIncomplete string, u provider.Usage) {
	whole := response{ID: "resp_" + rand.Text(), Object: "response", Status: "completed", Output: c.output(m, refusal)}
	if whole.Usage.Input, whole.Usage.Output = u.Input, u.Output; whyIncomplete != "" {
		whole.Status, whole.Incomplete = "incomplete", &incomplete{whyIncomplete}
	}
	if !c.request.Stream {
		data, _ := json.Marshal(whole)
		c.send(http.StatusOK, data)
		return
	}
	for _, done := range whole.Output {
		c.emit(responsesEvent{Type: "response.output_item.done", Item: &done})
	}
	c.emit(responsesEvent{Type: "response." + whole.Status, Response: &whole})
}

func (c *responsesWriter) fail(failed *provider.Error) {
	switch partial := provider.Assistant(failed.Partial); {
	case failed.Is(provider.ErrCutOff):
		c.reply(partial, "", "max_output_tokens", failed.Usage)
	case failed.Is(provider.ErrFiltered):
		c.reply(partial, "", "content_filter", failed.Usage)
	case failed.Is(provider.ErrRefused):
		c.reply(partial, cmp.Or(failed.Message, stockRefusal), "", failed.Usage)
	case failed.Is(provider.ErrBadReply):
		c.reply(provider.Message{}, "", "", failed.Usage)
	default:
		c.sendError(failed)
	}
}

func encrypt(reasoning string) string { return hex.EncodeToString([]byte(reasoning)) }

func decrypt(encrypted string) (string, bool) {
	reasoning, err := hex.DecodeString(encrypted)
	return string(reasoning), err == nil && encrypted != ""
}
